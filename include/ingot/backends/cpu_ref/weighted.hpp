// The arithmetic of CpuRef's layers with weights. Each kind has `multiply_add`, and `finish` for a channel's
// sum.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"

namespace ingot::inline INGOT_ISA::detail::ref {

template <class W>
struct FloatArithmetic {
  using Sum = float;
  const float* bias = nullptr;
  Bounds bounds{};
  const WeightScale* scales = nullptr;  // of 8-bit weights

  [[nodiscard]] Sum multiply_add(Sum sum, float input, W weight) const {
    if constexpr (sizeof(W) == 1)
      return sum + input * static_cast<float>(weight - scales->zero_point);
    else
      return sum + input * weight;
  }
  [[nodiscard]] float finish(Sum sum, int channel) const {
    if constexpr (sizeof(W) == 1) sum *= scales[channel].scale;
    return bounds(bias != nullptr ? sum + bias[channel] : sum);
  }
};

// Sums have the bias's width.
template <class T, class Bias, bool RoundsOnce = false>
struct IntegerArithmetic : ProductEdges<T> {
  using Sum = std::make_unsigned_t<Bias>;  // wraps, as the vector units do
  const Bias* bias = nullptr;
  const Rescale* rescales = nullptr;

  [[nodiscard]] Sum multiply_add(Sum sum, std::int32_t input, std::int32_t weight) const {
    return sum + static_cast<Sum>(Bias{input - this->input_zero_point} * (weight - this->weight_zero_point));
  }
  [[nodiscard]] T finish(Sum sum, int channel) const {
    if (bias != nullptr) sum += static_cast<Sum>(bias[channel]);
    if constexpr (sizeof(Bias) == 8)
      return this->range(rescales[channel].wide(static_cast<Bias>(sum)));
    else if constexpr (RoundsOnce)
      return this->range(Rescale::once(static_cast<Bias>(sum), rescales[channel].as_float()));
    else
      return this->range(rescales[channel](static_cast<Bias>(sum)));
  }
};

// For one range of a QuantizeDynamically.
struct DynamicArithmetic : FloatArithmetic<std::int8_t> {
  using Sum = std::uint32_t;
  const float* range = nullptr;

  [[nodiscard]] Sum multiply_add(Sum sum, std::int32_t input, std::int32_t weight) const {
    return sum +
           static_cast<Sum>((input - static_cast<std::int32_t>(range[1])) * (weight - scales->zero_point));
  }
  [[nodiscard]] float finish(Sum sum, int channel) const {
    return bounds(static_cast<float>(static_cast<std::int32_t>(sum)) *
                      product(range[0], scales[channel].scale) +
                  bias[channel]);
  }
};

template <class S>
struct Weighted : Reference<S> {
  static constexpr WeightedLayer layer{S::template Layer<0>::options, &view_of<S>};

  static auto arithmetic(const auto& arguments) {
    auto result = [&] {
      if constexpr (is_quantized(S::input().type)) {
        using T = Storage<S::input().type>;
        using Sum = std::conditional_t<layer.is_wide(), std::int64_t, std::int32_t>;
        return IntegerArithmetic<T, Sum, layer.rounds_once()>{*table<"edges", ProductEdges<T>>(arguments),
                                                              nullptr, table<"rescales", Rescale>(arguments)};
      } else {
        constexpr Bounds bounds = bounds_of(layer.options.activation);
        FloatArithmetic<Storage<S::input(1).type>> floats{nullptr, bounds};
        if constexpr (is_quantized(S::input(1).type))
          floats.scales = table<"weight_scales", WeightScale>(arguments);
        return floats;
      }
    }();
    if constexpr (layer.has_bias()) result.bias = arguments.template input<2>();
    return result;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::ref

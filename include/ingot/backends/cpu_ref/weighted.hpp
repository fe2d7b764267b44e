// The arithmetic of CpuRef's layers with weights. Each kind has `multiply_add`, and `finish` for a channel's
// sum.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/backends/weighted_step.hpp"

namespace ingot::inline INGOT_ISA::detail::ref {

// What reading quantized weights needs, for one output channel.
struct WeightScale {
  float scale = 1;
  std::int32_t zero_point = 0;
};

template <class S, int Index>
constexpr WeightScale weight_scale(const OperandNumbers& numbers, int channel) {
  if (!is_quantized(S::input(Index).type)) return {};
  return {numbers.input(Index).scale_of(channel), numbers.input(Index).zero_point};
}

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
struct IntegerArithmetic {
  using Sum = std::make_unsigned_t<Bias>;  // wraps, as the vector units do
  std::int32_t input_zero_point = 0;
  std::int32_t weight_zero_point = 0;
  OutputRange<T> range{};
  const Bias* bias = nullptr;
  const Rescale* rescales = nullptr;

  [[nodiscard]] Sum multiply_add(Sum sum, std::int32_t input, std::int32_t weight) const {
    return sum + static_cast<Sum>(Bias{input - input_zero_point} * (weight - weight_zero_point));
  }
  [[nodiscard]] T finish(Sum sum, int channel) const {
    if (bias != nullptr) sum += static_cast<Sum>(bias[channel]);
    if constexpr (sizeof(Bias) == 8)
      return range(rescales[channel].wide(static_cast<Bias>(sum)));
    else if constexpr (RoundsOnce)
      return range(Rescale::once(static_cast<Bias>(sum), rescales[channel].as_float()));
    else
      return range(rescales[channel](static_cast<Bias>(sum)));
  }
};

template <class S>
struct Weighted : Reference {
  using Layer = WeightedNumbers<S>;
  using T = std::conditional_t<Layer::quantized, Storage<S::input().type>, std::int8_t>;
  static constexpr bool hybrid = !Layer::quantized && is_quantized(S::input(1).type);
  static constexpr bool wide = sizeof(T) == 2 && S::input(Layer::has_bias ? 2 : 0).type != ElementType::int32;
  using Integers =
      IntegerArithmetic<T, std::conditional_t<wide, std::int64_t, std::int32_t>, Layer::rounds_once>;

  static constexpr Integers edges(const OperandNumbers& numbers) {
    return {numbers.input().zero_point, numbers.input(1).zero_point, Layer::range(numbers)};
  }
  using Tables = std::conditional_t<
      hybrid, std::tuple<Table<&weight_scale<S, 1>, Layer::channels, 16>>,
      TablesIf<Layer::quantized, Table<&edges>, Table<&Layer::rescale, Layer::channels, 32>>>;

  static auto arithmetic(const auto& arguments) {
    auto result = [&] {
      if constexpr (Layer::quantized)
        return *arguments.template table<0>();
      else
        return FloatArithmetic<Storage<S::input(1).type>>{nullptr, bounds_of(Layer::options.activation)};
    }();
    if constexpr (Layer::quantized) result.rescales = arguments.template table<1>();
    if constexpr (hybrid) result.scales = arguments.table();
    if constexpr (Layer::has_bias) result.bias = arguments.template input<2>();
    return result;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::ref

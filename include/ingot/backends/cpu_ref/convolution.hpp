// Convolution, depthwise convolution and fully connected layers on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/backends/weighted_step.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct FloatArithmetic {
  using Value = float;
  using Sum = float;
  const float* bias;
  Bounds bounds;

  static Sum multiply_add(Sum sum, float input, float weight) { return sum + input * weight; }
  [[nodiscard]] float finish(Sum sum, int channel) const {
    return bounds(bias != nullptr ? sum + bias[channel] : sum);
  }
};

struct Int8Arithmetic {
  using Value = std::int8_t;
  using Sum = std::uint32_t;  // wraps, as the vector units do
  const std::int32_t* bias;
  const Rescale* rescales;
  std::int32_t input_zero_point;
  OutputRange<> range;

  [[nodiscard]] Sum multiply_add(Sum sum, Value input, Value weight) const {
    return sum + static_cast<Sum>((input - input_zero_point) * weight);
  }
  [[nodiscard]] Value finish(Sum sum, int channel) const {
    if (bias != nullptr) sum += static_cast<Sum>(bias[channel]);
    return range(rescales[channel](static_cast<std::int32_t>(sum)));
  }
};

// Each output channel reads the input channels of its group.
struct Filters {
  int groups;
  int channel_stride;  // between the weights of two output channels
  int tap_stride;      // between those of two taps
};

template <class Arithmetic, class Value = typename Arithmetic::Value>
Value convolve_one(const Window& window, const Filters& filters, const Arithmetic& arithmetic,
                   const Value* image, const Value* weights, int y, int x, int channel) {
  const int depth = window.input_channels / filters.groups;
  const int group = channel / (window.output_channels / filters.groups);
  typename Arithmetic::Sum sum = 0;
  for (int ky = window.y.first_tap(y); ky < window.y.end_tap(y); ++ky) {
    for (int kx = window.x.first_tap(x); kx < window.x.end_tap(x); ++kx) {
      const Value* pixel = image + window.input_index(0, window.y.source(y, ky), window.x.source(x, kx));
      const Value* tap =
          weights + channel * filters.channel_stride + (ky * window.x.taps + kx) * filters.tap_stride;
      for (int i = 0; i < depth; ++i) sum = arithmetic.multiply_add(sum, pixel[group * depth + i], tap[i]);
    }
  }
  return arithmetic.finish(sum, channel);
}

template <class Arithmetic, class Value = typename Arithmetic::Value>
void convolve(const Window& window, const Filters& filters, const Arithmetic& arithmetic, const Value* input,
              const Value* weights, Value* output) {
  for (int item = 0; item < window.batch; ++item) {
    const Value* image = input + window.input_index(item, 0, 0);
    for (int y = 0; y < window.y.output; ++y) {
      for (int x = 0; x < window.x.output; ++x) {
        for (int channel = 0; channel < window.output_channels; ++channel) {
          *output++ = convolve_one(window, filters, arithmetic, image, weights, y, x, channel);
        }
      }
    }
  }
}

constexpr Filters filters_of(const Conv2dOptions& options, const Window& window) {
  const int depth = window.input_channels / options.groups;
  return {options.groups, window.taps() * depth, depth};
}
constexpr Filters filters_of(const DepthwiseConv2dOptions& /*options*/, const Window& window) {
  return {window.input_channels, 1, window.output_channels};
}
constexpr Filters filters_of(const FullyConnectedOptions& /*options*/, const Window& window) {
  return {1, window.input_channels, 0};
}

struct Convolution {
  template <class S>
  struct For : Reference {
    using Layer = WeightedStep<S>;

    static constexpr Int8Arithmetic edges(const OperandNumbers& numbers) {
      return {nullptr, nullptr, numbers.input().zero_point, Layer::range(numbers)};
    }
    using Tables =
        TablesIf<Layer::quantized, Table<&edges>, Table<&Layer::rescale, Layer::window.output_channels, 32>>;

    static void run(const auto& arguments) {
      auto arithmetic = [&] {
        if constexpr (Layer::quantized)
          return *arguments.template table<0>();
        else
          return FloatArithmetic{nullptr, bounds_of(Layer::options.activation)};
      }();
      if constexpr (Layer::quantized) arithmetic.rescales = arguments.template table<1>();
      if constexpr (Layer::has_bias) arithmetic.bias = arguments.template input<2>();
      convolve(Layer::window, filters_of(Layer::options, Layer::window), arithmetic,
               arguments.template input<0>(), arguments.template input<1>(), arguments.output());
    }
  };
};

}  // namespace detail::ref

template <Conv2dOptions Options>
struct Implementation<CpuRef, Conv2d<Options>> : detail::ref::Convolution {};
template <DepthwiseConv2dOptions Options>
struct Implementation<CpuRef, DepthwiseConv2d<Options>> : detail::ref::Convolution {};
template <FullyConnectedOptions Options>
struct Implementation<CpuRef, FullyConnected<Options>> : detail::ref::Convolution {};

}  // namespace ingot::inline INGOT_ISA

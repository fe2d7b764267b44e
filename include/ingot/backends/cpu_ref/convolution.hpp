// Convolutions and fully connected layers on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/layers/volume_convolution.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// Each output channel reads the input channels of its group.
struct Filters {
  int groups;
  int channel_stride;  // between the weights of two output channels
  int tap_stride;      // between those of two taps
};

template <class Arithmetic, class Value, class Weight>
auto convolve_one(const Window& window, const Filters& filters, const Arithmetic& arithmetic,
                  const Value* image, const Weight* weights, int y, int x, int channel) {
  const int depth = window.input_channels / filters.groups;
  const int group = channel / (window.output_channels / filters.groups);
  typename Arithmetic::Sum sum = 0;
  for (int ky = window.y.first_tap(y); ky < window.y.end_tap(y); ++ky) {
    for (int kx = window.x.first_tap(x); kx < window.x.end_tap(x); ++kx) {
      const Value* pixel = image + window.input_index(0, window.y.source(y, ky), window.x.source(x, kx));
      const Weight* tap =
          weights + channel * filters.channel_stride + (ky * window.x.taps + kx) * filters.tap_stride;
      for (int i = 0; i < depth; ++i) sum = arithmetic.multiply_add(sum, pixel[group * depth + i], tap[i]);
    }
  }
  return arithmetic.finish(sum, channel);
}

template <class Arithmetic, class Value, class Weight>
void convolve(const Window& window, const Filters& filters, const Arithmetic& arithmetic, const Value* input,
              const Weight* weights, auto* output) {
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
  struct For : Weighted<S> {
    static void run(const auto& arguments) {
      static constexpr Window window = For::layer.window();
      constexpr Filters filters = filters_of(For::layer.options, window);
      if constexpr (For::layer.is_dynamic())
        run_dynamically(window, filters, arguments);
      else
        convolve(window, filters, For::arithmetic(arguments), arguments.input(),
                 arguments.template input<1>(), arguments.output());
    }

    static void run_dynamically(Window window, const Filters& filters, const auto& arguments) {
      constexpr int ranges = S::input(3).shape[0];
      if (window.batch == ranges)
        window.batch = 1;
      else if (ranges > 1)
        window.y = {};  // the rows of a fully connected layer
      for (int i = 0; i < ranges; ++i) {
        convolve(window, filters,
                 DynamicArithmetic{For::arithmetic(arguments), arguments.template input<3>() + 2 * i},
                 arguments.input() + S::input().shape.elements() / ranges * i, arguments.template input<1>(),
                 arguments.output() + S::output().shape.elements() / ranges * i);
      }
    }
  };
};

template <class Arithmetic, class Value, class Weight>
void convolve(const Volume& volume, const Arithmetic& arithmetic, const Value* input, const Weight* weights,
              Value* output) {
  const int depth = volume.input_channels;
  for (int pixel = 0; pixel < volume.batch * volume.output_pixels(); ++pixel) {
    for (int channel = 0; channel < volume.output_channels; ++channel) {
      typename Arithmetic::Sum sum = 0;
      volume.each_tap(pixel, [&](int source, int tap) {
        const Weight* own = weights + (channel * volume.taps() + tap) * depth;
        for (int i = 0; i < depth; ++i) sum = arithmetic.multiply_add(sum, input[source * depth + i], own[i]);
      });
      *output++ = arithmetic.finish(sum, channel);
    }
  }
}

struct VolumeConvolution {
  template <class S>
  struct For : Weighted<S> {
    static constexpr Volume volume =
        S::template Layer<0>::options.volume(S::input(0).shape, S::input(1).shape);

    static void run(const auto& arguments) {
      convolve(volume, For::arithmetic(arguments), arguments.input(), arguments.template input<1>(),
               arguments.output());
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
template <TransposeConv2dOptions Options>
struct Implementation<CpuRef, TransposeConv2d<Options>> : detail::ref::VolumeConvolution {};
template <Conv3dOptions Options>
struct Implementation<CpuRef, Conv3d<Options>> : detail::ref::VolumeConvolution {};
template <TransposeConv3dOptions Options>
struct Implementation<CpuRef, TransposeConv3d<Options>> : detail::ref::VolumeConvolution {};

}  // namespace ingot::inline INGOT_ISA

// Local response normalization on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/normalization.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// The elements that an axis has before and after one of its own, within `radius`.
struct Neighbours {
  int stride;
  int before;
  int after;

  Neighbours(const Shape& shape, int axis, int index, int radius)
      : stride(shape.product(axis + 1, shape.rank)),
        before(min(index / stride % shape[axis], radius)),
        after(min(shape[axis] - 1 - index / stride % shape[axis], radius)) {}
};

inline void normalize(const NormalizationOptions& options, const Shape& image, const float* input,
                      float* output) {
  const int channel_axis = options.channels_first ? 1 : 3;
  const int height_axis = options.channels_first ? 2 : 1;
  const int radius = options.size / 2;
  for (int i = 0; i < image.elements(); ++i) {
    const Neighbours rows(image, height_axis, i, options.within_channel ? radius : 0);
    const Neighbours along(image, options.within_channel ? height_axis + 1 : channel_axis, i, radius);
    float squares = 0;
    for (int y = -rows.before; y <= rows.after; ++y) {
      for (int x = -along.before; x <= along.after; ++x) {
        const float value = input[i + y * rows.stride + x * along.stride];
        squares += value * value;
      }
    }
    output[i] = input[i] * std::pow(options.k + options.alpha * squares, -options.beta);
  }
}

}  // namespace detail::ref

template <NormalizationOptions Options>
struct Implementation<CpuRef, Normalization<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::ref::normalize(Options, Options.image_shape(S::input().shape), arguments.input(),
                             arguments.output());
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

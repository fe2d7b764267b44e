#pragma once

#include "ingot/core/window.hpp"
#include "ingot/layers/mean.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

// A mean as one window over [before, reduced, after]. It has no taps if the reduced axes lie apart.
constexpr Window mean_window(const MeanOptions& options, const Shape& shape) {
  int first = shape.rank;
  int last = shape.rank;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!options.reduces(axis, shape.rank) || shape[axis] == 1) continue;
    first = min(first, axis);
    last = axis + 1;
  }
  if (first == last) first = last = 0;
  const int count = shape.product(first, last);
  const int channels = shape.product(last, shape.rank);
  const bool adjacent = count == shape.elements() / options.kept_shape(shape).elements();
  return {shape.product(0, first), {count, 1, adjacent ? count : 0}, {}, channels, channels};
}

}  // namespace ingot::inline INGOT_ISA::detail::acc

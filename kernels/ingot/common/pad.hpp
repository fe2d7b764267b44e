// Padding in one pass over the output, with every length a constant.
#pragma once

#include "ingot/common/copy.hpp"
#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Pads one slice of the axes from `Axis` on. Once nothing inside it is padded, a slice is one copy.
template <Shape From, Shape Before, Shape To, int Axis = 0, class T>
void pad(const T* input, T value, T* output) {
  constexpr int size = From.product(Axis, From.rank);
  if constexpr (size == To.product(Axis, To.rank)) {
    copy_run<size>(input, output);
  } else {
    constexpr int from_stride = From.product(Axis + 1, From.rank);
    constexpr int to_stride = To.product(Axis + 1, To.rank);
    constexpr int count = From[Axis];
    constexpr int before = Before[Axis];
    fill_run<before * to_stride>(value, output);
    for (int i = 0; i < count; ++i) {
      pad<From, Before, To, Axis + 1>(input + i * from_stride, value, output + (before + i) * to_stride);
    }
    fill_run<(To[Axis] - before - count) * to_stride>(value, output + (before + count) * to_stride);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail

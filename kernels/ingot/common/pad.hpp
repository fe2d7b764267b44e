// Padding in one pass over the output, with every length a constant.
#pragma once

#include <cstring>

#include "ingot/core/inlining.hpp"
#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <int Count, class T>
INGOT_INLINE void fill_with(T value, T* to) {
  for (int i = 0; i < Count; ++i) to[i] = value;
}

// Pads one slice of the axes from `Axis` on. Once nothing inside it is padded, a slice is one copy.
template <Shape From, Shape Before, Shape To, int Axis = 0, class T>
void pad(const T* input, T value, T* output) {
  constexpr int size = From.product(Axis, From.rank);
  if constexpr (size == To.product(Axis, To.rank)) {
    std::memcpy(output, input, size * sizeof(T));
  } else {
    constexpr int from_stride = From.product(Axis + 1, From.rank);
    constexpr int to_stride = To.product(Axis + 1, To.rank);
    constexpr int count = From[Axis];
    constexpr int before = Before[Axis];
    fill_with<before * to_stride>(value, output);
    for (int i = 0; i < count; ++i) {
      pad<From, Before, To, Axis + 1>(input + i * from_stride, value, output + (before + i) * to_stride);
    }
    fill_with<(To[Axis] - before - count) * to_stride>(value, output + (before + count) * to_stride);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail

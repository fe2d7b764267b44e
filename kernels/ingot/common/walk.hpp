// A strided copy, with every length and stride a constant.
#pragma once

#include <cstring>

#include "ingot/common/blocks.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns the end of what it wrote.
template <Walk W, int Axis = 0, class T>
INGOT_INLINE T* walk(const T* input, T* output) {
  constexpr int count = W.dims[Axis];
  constexpr int stride = W.strides[Axis];
  if constexpr (Axis + 1 == W.rank && stride == 1) {
    std::memcpy(output, input, count * sizeof(T));
    return output + count;
  } else if constexpr (Axis + 1 == W.rank) {
    for (int i = 0; i < count; ++i) output[i] = input[i * stride];
    return output + count;
  } else if constexpr (Axis + 2 == W.rank && stride == 1 && W.strides[Axis + 1] > 1) {
    // A transposition reads a few rows at a time, which then stay in the cache.
    constexpr int rows = W.dims[Axis + 1];
    constexpr int apart = W.strides[Axis + 1];
    for_blocks<rows, 8>([&](int row, auto height) INGOT_INLINE_LAMBDA {
      for (int i = 0; i < count; ++i) {
        INGOT_UNROLL
        for (int r = 0; r < decltype(height)::value; ++r)
          output[i * rows + row + r] = input[(row + r) * apart + i];
      }
    });
    return output + count * rows;
  } else {
    for (int i = 0; i < count; ++i) output = walk<W, Axis + 1>(input + i * stride, output);
    return output;
  }
}

}  // namespace ingot::inline INGOT_ISA::detail

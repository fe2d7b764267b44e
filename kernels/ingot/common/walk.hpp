// A strided copy, with every length and stride a constant.
#pragma once

#include "ingot/common/copy.hpp"
#include "ingot/common/generate.hpp"
#include "ingot/common/walk_division.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns the end of what it wrote.
template <Walk W, int Axis = 0, class T>
INGOT_INLINE T* walk(const T* input, T* output) {
  constexpr int count = W.dims[Axis];
  constexpr int stride = W.strides[Axis];
  if constexpr (Axis + 1 == W.rank && stride == 1) {
    copy_run<count>(input, output);
    return output + count;
  } else if constexpr (Axis + 1 == W.rank && stride == 2 && longest_vector_run > 0) {
    // Vectors load whole pairs, so the last element goes alone.
    for_blocks<count - 1, 16>([&](int first, auto block) INGOT_INLINE_LAMBDA {
      T pairs[block][2];
      __builtin_memcpy(pairs, input + 2 * first, sizeof pairs);
      generate<block>(output + first, [&](int i) INGOT_INLINE_LAMBDA { return pairs[i][0]; });
    });
    output[count - 1] = input[2 * (count - 1)];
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

constexpr Walk shortened(Walk loops, int count) {
  loops.dims[0] = count;
  return loops;
}

template <Walk W, class T>
INGOT_INLINE void walk(const T* input, T* output, Whole /*part*/) {
  walk<W>(input, output);
}

template <Walk W, class T>
INGOT_INLINE void walk(const T* input, T* output, const Part& part) {
  constexpr Division division = walk_division(W);
  constexpr int inner = division.output_row;
  for_blocks<W.dims[0], division.row_block / inner>(
      part.row_block_range, [&](int first, auto count) INGOT_INLINE_LAMBDA {
        walk<shortened(W, decltype(count)::value)>(input + first * W.strides[0], output + first * inner);
      });
}

}  // namespace ingot::inline INGOT_ISA::detail

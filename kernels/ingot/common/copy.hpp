// Copies and fills whose lengths are constants.
//
// For short runs g++ picks x86's string instructions, which take longer to start than vectors to finish.
#pragma once

#include "ingot/small/copy.hpp"

namespace ingot::inline INGOT_ISA::detail {

#if defined(INGOT_SIMD)
inline constexpr int longest_vector_run = 4096;  // bytes
#else
inline constexpr int longest_vector_run = 0;
#endif

// Both runs start at a multiple of `Alignment` bytes.
template <int Count, int Alignment = 1, class T>
INGOT_INLINE void copy_run(const T* from, T* to) {
  if constexpr (longest_vector_run == 0) {
    small_core::copy<Count, Alignment>(from, to);
  } else if constexpr (Count * sizeof(T) > longest_vector_run) {
    __builtin_memcpy(to, from, Count * sizeof(T));
  } else {
    for_blocks<Count, tensor_alignment / sizeof(T)>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      __builtin_memcpy(to + first, from + first, count * sizeof(T));
      asm("" ::: "memory");  // or the loop would become one memcpy again
    });
  }
}

template <int Count, class T>
INGOT_INLINE void fill_run(T value, T* to) {
  if constexpr (Count == 0 || longest_vector_run == 0) {
    for (int i = 0; i < Count; ++i) to[i] = value;
  } else {
    T block[tensor_alignment / sizeof(T)];
    for (T& element : block) element = value;
    for_blocks<Count, tensor_alignment / sizeof(T)>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      __builtin_memcpy(to + first, block, count * sizeof(T));
    });
  }
}

// Copies some rows of `Length` elements to rows that are `Stride` apart.
template <int Length, int Stride, class T>
INGOT_INLINE void spread_rows(const T* from, Range rows, T* to) {
  for (int row = rows.begin; row < rows.end; ++row) copy_run<Length>(from + row * Length, to + row * Stride);
}

}  // namespace ingot::inline INGOT_ISA::detail

// The product of two matrices that are both known only at run time, float or int8.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// A is [Rows, Depth] or its transpose, and likewise B [Depth, Columns]. One panel of B's columns at a time is
// staged as vectors, without its zero point.
template <class T, int Rows, int Depth, int Columns, bool TransposeA, bool TransposeB>
struct MatMul {
  static constexpr int lanes = lanes_for(Columns);
  static constexpr int width = 2 * lanes;
  using Staged = std::conditional_t<std::is_same_v<T, float>, float, std::int32_t>;
  using Vector = Wide<lanes, T>;

  // `finish(sums, place, Int<count>)` stores a vector.
  static void run(const T* a, Staged a_zero, const T* b, Staged b_zero, T* output, std::byte* scratch,
                  auto finish) {
    auto* panel = reinterpret_cast<Staged*>(scratch);
    for_blocks<Columns, width>([&](int column, auto columns) INGOT_INLINE_LAMBDA {
      constexpr int vectors = ceil_div<int>(columns, lanes);
      for (int k = 0; k < Depth; ++k) {
        for (int i = 0; i < columns; ++i)
          panel[k * width + i] = b[TransposeB ? (column + i) * Depth + k : k * Columns + column + i] - b_zero;
        for (int i = columns; i < vectors * lanes; ++i) panel[k * width + i] = 0;
      }
      for_blocks<Rows, 4>([&](int row, auto rows) INGOT_INLINE_LAMBDA {
        tile<rows, columns>(a + (TransposeA ? row : row * Depth), a_zero, panel,
                            output + row * Columns + column, finish);
      });
    });
  }

 private:
  template <int Height, int Count>
  INGOT_INLINE static void tile(const T* a, Staged a_zero, const Staged* panel, T* output, auto finish) {
    constexpr int vectors = ceil_div(Count, lanes);
    Vector sums[Height * vectors];
    INGOT_UNROLL
    for (int i = 0; i < Height * vectors; ++i) sums[i] = Vector(Staged{});
    for (int k = 0; k < Depth; ++k, panel += width) {
      INGOT_UNROLL
      for (int i = 0; i < Height * vectors; ++i) {
        const T left = a[TransposeA ? k * Rows + i / vectors : i / vectors * Depth + k];
        const Vector right = Vector::load_aligned(panel + i % vectors * lanes);
        if constexpr (std::is_same_v<T, float>)
          sums[i] = Isa<lanes>::fma(Vector(left), right, sums[i]);
        else
          sums[i] += Vector(left - a_zero) * right;
      }
    }
    repeat<Height * vectors>([&](auto i) INGOT_INLINE_LAMBDA {
      constexpr int first = i % vectors * lanes;
      finish(sums[i], output + i / vectors * Columns + first, Int<min(lanes, Count - first)>{});
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Comparisons, logic, choices and the arithmetic of indices, in loops that the compiler turns into vectors.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ingot/common/blocks.hpp"
#include "ingot/common/loop_nest.hpp"

namespace ingot::inline INGOT_ISA::detail {

// g++ puts no bool into a vector.
template <class T>
using MaskLane = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

// A copy of an operand's next elements, which the output therefore cannot overlap.
template <class T, int Count, bool Repeats>
struct OperandPiece {
  MaskLane<T> lanes[Repeats ? 1 : Count];

  INGOT_INLINE explicit OperandPiece(const T* first) { __builtin_memcpy(lanes, first, sizeof lanes); }
  INGOT_INLINE MaskLane<T> operator[](int i) const { return lanes[Repeats ? 0 : i]; }
};

template <auto Nest, class Result, int... Operand, class... T>
INGOT_INLINE void each_element(auto function, Result* output, Range rows,
                               std::integer_sequence<int, Operand...> /*places*/, const T*... operands) {
  constexpr int length = Nest.dims[0];
  constexpr int piece = native_machine.family == Family::small ? 1 : 32;
  for (int row = rows.begin; row < rows.end; ++row) {
    for_blocks<length, piece>([&]<int Count>(int first, Int<Count>) INGOT_INLINE_LAMBDA {
      [&](const auto&... pieces) INGOT_INLINE_LAMBDA {
        MaskLane<Result> results[Count];
        for (int i = 0; i < Count; ++i) results[i] = function(pieces[i]...);
        __builtin_memcpy(output + row * length + first, results, sizeof results);
      }(OperandPiece < T, Count,
        Nest.strides[Operand][0] ==
            0 > (operands + Nest.start(Operand, row) + first * Nest.strides[Operand][0])...);
    });
  }
}

}  // namespace ingot::inline INGOT_ISA::detail

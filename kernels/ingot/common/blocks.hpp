// Loops over blocks whose lengths are all constants.
#pragma once

#include <type_traits>
#include <utility>

#include "ingot/core/division.hpp"
#include "ingot/core/inlining.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <int Value>
using Int = std::integral_constant<int, Value>;

// Calls `body(first, Int<count>)` for blocks of `Block` out of `Total`. The last may be shorter.
template <int Total, int Block, class Body>
INGOT_INLINE void for_blocks(Body&& body) {
  if constexpr (Total >= Block) {
    INGOT_UNROLL_BY(1)
    for (int first = 0; first + Block <= Total; first += Block) body(first, Int<Block>{});
  }
  if constexpr (Total % Block != 0) body(Total - Total % Block, Int<Total % Block>{});
}

// Calls it only for the blocks in a range.
template <int Total, int Block, class Body>
INGOT_INLINE void for_blocks(Range blocks, Body&& body) {
  if constexpr (Total >= Block) {
    const int end = min(blocks.end, Total / Block) * Block;
    INGOT_UNROLL_BY(1)
    for (int first = blocks.begin * Block; first < end; first += Block) body(first, Int<Block>{});
  }
  if constexpr (Total % Block != 0) {
    if (blocks.end > Total / Block) body(Total - Total % Block, Int<Total % Block>{});
  }
}

template <int... Index>
INGOT_INLINE void for_each_of(std::integer_sequence<int, Index...> /*indices*/,
                              [[maybe_unused]] auto&& body) {
  // A list, because clang limits a fold to 256 terms.
  [[maybe_unused]] const bool done[] = {true, (body(Int<Index>{}), true)...};
}

// Calls `body(Int<index>)` for each index below `Count`.
template <int Count>
INGOT_INLINE void repeat(auto&& body) {
  for_each_of(std::make_integer_sequence<int, Count>{}, body);
}

}  // namespace ingot::inline INGOT_ISA::detail

// The storage of the passes. In the compiler its size is a constant. The command runs the same passes on
// graphs of `any_size`, with the arrays of host/heap_array.hpp.
#pragma once

#include <cstddef>

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A sum of a few of these is still negative.
inline constexpr int any_size = -(1 << 20);

template <class T>
class HeapArray;

// It has two spare elements, so that it is never empty.
template <class T, int Size>
using Array = std::conditional_t<(Size < 0), HeapArray<T>, T[max(Size, 0) + 2]>;

// Gives each array room for `size` elements, if it is one that needs to be told.
template <class... Arrays>
constexpr void make_room([[maybe_unused]] int size, [[maybe_unused]] Arrays&... arrays) {
  if constexpr (!(std::is_array_v<Arrays> && ...)) (arrays.resize(size + 2), ...);
}

}  // namespace ingot::inline INGOT_ISA::detail

// A loop over elements that the compiler turns into vectors, or else unrolls.
#pragma once

#include "ingot/common/blocks.hpp"
#include "ingot/core/machine.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Stores `value(i)` for each i below `Count`. It reads a block before it stores it, so the output may be an
// input.
template <int Count, class T>
INGOT_INLINE void generate(T* output, auto value) {
  constexpr int block = native_machine.lanes > 1 ? 2 * native_machine.lanes : 4;
  for_blocks<Count, block>([&](int first, auto count) INGOT_INLINE_LAMBDA {
    if constexpr (native_machine.lanes > 1) {
      T values[count];
      for (int i = 0; i < count.value; ++i) values[i] = value(first + i);
      __builtin_memcpy(output + first, values, sizeof values);
    } else {
      INGOT_UNROLL
      for (int i = 0; i < count.value; ++i) output[first + i] = value(first + i);
    }
  });
}

}  // namespace ingot::inline INGOT_ISA::detail

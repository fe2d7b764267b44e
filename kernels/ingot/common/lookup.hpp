#pragma once

#include <cstdint>

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

// `table` is indexed by the input's bits.
template <class From, class To>
void look_up(const From* input, int count, const To* table, To* output) {
  INGOT_UNROLL_BY(4)
  for (int i = 0; i < count; ++i) output[i] = table[static_cast<std::uint8_t>(input[i])];
}

}  // namespace ingot::inline INGOT_ISA::detail

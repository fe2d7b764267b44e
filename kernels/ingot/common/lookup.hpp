#pragma once

#include <cstdint>

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

#if defined(INGOT_SIMD) && defined(__AVX2__)
#include "ingot/x86/lookup.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail {

// `table` is indexed by the input's bits.
template <class From, class To>
void look_up(const From* input, int count, const To* table, To* output) {
  int done = 0;
#if defined(INGOT_SIMD) && defined(__AVX2__)
  if (sizeof(To) == 1 && count >= 128) {
    done = x86::look_up_bytes(reinterpret_cast<const std::int8_t*>(input), count,
                              reinterpret_cast<const std::int8_t*>(table),
                              reinterpret_cast<std::int8_t*>(output));
  }
#endif
  INGOT_UNROLL_BY(4)
  for (int i = done; i < count; ++i) output[i] = table[static_cast<std::uint8_t>(input[i])];
}

}  // namespace ingot::inline INGOT_ISA::detail

// A table of 256 bytes on vectors, for AVX2 and AVX-512.
//
// A shuffle picks from 16 bytes, and gives 0 for a negative index. Each row of 16 is kept as its difference
// from the row before, and a byte takes the rows of its half of the table up to its own.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::x86 {

// Takes whole vectors only, and returns the number of bytes that it did.
inline int look_up_bytes(const std::int8_t* input, int count, const std::int8_t* table, std::int8_t* output) {
  using R = Registers<simd::max_lanes>;
  using Bytes = simd::Isa<simd::max_lanes>::Bytes;
  constexpr int width = Bytes::size;
  Bytes rows[16];
  for (int row = 0; row < 16; ++row) {
    rows[row] = R::repeat_sixteen(table + 16 * row);
    if (row % 8 > 0) rows[row] ^= Bytes(R::repeat_sixteen(table + 16 * (row - 1)));
  }
  int done = 0;
  for (; done + width <= count; done += width) {
    Bytes places[2] = {Bytes::load_unaligned(input + done)};
    places[1] = places[0] ^ Bytes(std::int8_t{-128});
    Bytes result(std::int8_t{0});
    INGOT_UNROLL
    for (int row = 0; row < 16; ++row) {
      Bytes& own = places[row / 8];
      result ^= Bytes(R::pick_bytes(rows[row], own));
      own = R::subtract8_saturating(own, Bytes(std::int8_t{16}));
    }
    result.store_unaligned(output + done);
  }
  return done;
}

}  // namespace ingot::inline INGOT_ISA::detail::x86

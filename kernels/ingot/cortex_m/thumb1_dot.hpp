// Int8 dot products on Cortex-M0 and M23.
//
// Their loads and multiplies reach only eight registers, and a signed byte load needs an index register.
// One index serves all operands here, and the sums stay in the high registers, which can only add.
#pragma once

#include <cstdint>

#include "ingot/common/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::cortex_m {

// Adds the products of `weights` and each of one or three rows, which follow each other, to `sums`.
template <int Depth, int Rows>
INGOT_INLINE void accumulate_thumb1(std::int32_t (&sums)[Rows][1], const std::int8_t* rows,
                                    const std::int8_t* weights) {
  static_assert(Rows == 1 || Rows == 3);
  std::int32_t own[3] = {sums[0][0], sums[Rows / 2][0], sums[Rows - 1][0]};
  int index = Depth - 1;
  int weight = 0;
  int product = 0;
  // clang-format off
#define INGOT_ROW(row, sum)                       \
  "ldrsb %[product], [%[" row "], %[index]]\n"    \
  "muls %[product], %[weight], %[product]\n"      \
  "add %[" sum "], %[product]\n"
#define INGOT_STEP                                                  \
  "ldrsb %[weight], [%[weights], %[index]]\n"                       \
  INGOT_ROW("a", "x")                                               \
  ".if %c[rows] == 3\n" INGOT_ROW("b", "y") INGOT_ROW("c", "z") ".endif\n" \
  "subs %[index], #1\n"
  // Written out, not repeated by the assembler: the compiler counts lines to know how far its branches reach.
  asm(".syntax unified\n"
      ".if %c[depth] & 1\n" INGOT_STEP ".endif\n"
      ".if %c[depth] & 2\n" INGOT_STEP INGOT_STEP ".endif\n"
      ".if %c[depth] >= 4\n"
      "1:\n" INGOT_STEP INGOT_STEP INGOT_STEP INGOT_STEP "bpl 1b\n"
      ".endif\n"
      : [x] "+h"(own[0]), [y] "+h"(own[1]), [z] "+h"(own[2]), [index] "+&l"(index), [weight] "=&l"(weight),
        [product] "=&l"(product)
      : [weights] "l"(weights), [a] "l"(rows), [b] "l"(rows + Rows / 2 * Depth), [c] "l"(rows + (Rows - 1) * Depth),
        [rows] "n"(Rows), [depth] "n"(Depth)
      : "cc", "memory");
#undef INGOT_ROW
#undef INGOT_STEP
  // clang-format on
  INGOT_UNROLL
  for (int r = 0; r < Rows; ++r) sums[r][0] = own[r];
}

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m

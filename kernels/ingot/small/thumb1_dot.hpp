// Int8 dot products on Cortex-M0 and M23.
//
// Their loads and multiplies reach only eight registers, and a signed byte load needs an index register.
// One index serves all operands here, and the sums stay in the high registers, which can only add.
#pragma once

#include <cstdint>

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// Adds the products of `weights` and each of one or three rows, which follow each other, to equal `sums`.
// It saves r8 itself, because g++ sets that aside when it optimizes for size.
template <int Depth, int Rows>
INGOT_INLINE void accumulate_thumb1(std::int32_t (&sums)[Rows][1], const std::int8_t* rows,
                                    const std::int8_t* weights) {
  static_assert(Rows == 1 || Rows == 3);
  const auto address = reinterpret_cast<std::intptr_t>(rows);
  const std::int32_t bias = sums[0][0];
  register std::intptr_t r0 asm("r0") = address;
  register std::intptr_t r1 asm("r1") = address + Rows / 2 * Depth;
  register std::intptr_t r2 asm("r2") = address + (Rows - 1) * Depth;
  register const void* r3 asm("r3") = weights;
  register int r4 asm("r4") = Depth - 1;
  register std::int32_t r5 asm("r5") = bias;
  // clang-format off
#define INGOT_ROW(row, sum) "ldrsb r6, [" row ", r4]\n  muls r6, r5, r6\n  add " sum ", r6\n"
#define INGOT_STEP                                                               \
  "ldrsb r5, [r3, r4]\n"                                                         \
  INGOT_ROW("r0", "r8")                                                          \
  ".if %c[rows] == 3\n" INGOT_ROW("r1", "r12") INGOT_ROW("r2", "lr") ".endif\n"  \
  "subs r4, #1\n"
  // Written out, not repeated by the assembler: the compiler counts lines to know how far its branches reach.
  asm volatile(
      ".syntax unified\n"
      "mov r6, r8\n  push {r6}\n"
      "mov r8, r5\n  mov r12, r5\n  mov lr, r5\n"
      ".if %c[depth] & 1\n" INGOT_STEP ".endif\n"
      ".if %c[depth] & 2\n" INGOT_STEP INGOT_STEP ".endif\n"
      ".if %c[depth] >= 4\n"
        "1:\n" INGOT_STEP INGOT_STEP INGOT_STEP INGOT_STEP "bpl 1b\n"
      ".endif\n"
      "mov r0, r8\n  mov r1, r12\n  mov r2, lr\n"
      "pop {r6}\n  mov r8, r6\n"
      : "+l"(r0), "+l"(r1), "+l"(r2), "+l"(r4), "+l"(r5)
      : "l"(r3), [rows] "n"(Rows), [depth] "n"(Depth)
      : "r6", "r12", "lr", "cc", "memory");
#undef INGOT_ROW
#undef INGOT_STEP
  // clang-format on
  sums[0][0] = static_cast<std::int32_t>(r0);
  if constexpr (Rows == 3) {
    sums[1][0] = static_cast<std::int32_t>(r1);
    sums[2][0] = static_cast<std::int32_t>(r2);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

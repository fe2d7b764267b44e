// Int8 sums on a core that has many registers but no multiply-add, such as RISC-V.
//
// A word holds the values of two rows, 16 bits apart, so that one multiply serves both. Two such products
// still fit their halves. Their sum then goes into two totals: of the whole words, and of their upper halves.
#pragma once

#include <cstdint>

#include "ingot/common/blocks.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

struct PairedRows {
  using Operand = std::int32_t;

  // A row of odd number must come after the one before it.
  template <int Rows, int Depth, int Count>
  INGOT_INLINE static void put(const std::int8_t* from, Operand* operands, int row, int position) {
    constexpr int pairs = (Rows + 1) / 2;
    Operand* const to = operands + position * pairs + row / 2;
    if (row % 2 == 0) {
      INGOT_UNROLL_BY(8)
      for (int i = 0; i < Count; ++i) to[i * pairs] = from[i];  // NOLINT(bugprone-signed-char-misuse)
    } else {
      INGOT_UNROLL_BY(8)
      for (int i = 0; i < Count; ++i) to[i * pairs] += from[i] * 0x10000;
    }
  }
  static constexpr int count_of(int rows, int depth) { return (rows + 1) / 2 * depth; }

  // What `sum` leaves in each sum besides the products.
  template <int Count>
  static constexpr auto excess = static_cast<std::int32_t>(Count / 2 * 0x7fffU);

  template <int Count, int Rows, int Group>
  INGOT_INLINE static void sum(std::int32_t (&sums)[Rows][Group], const Operand* operands,
                               const std::int8_t* weights) {
    constexpr int pairs = Rows / 2;
    std::uint32_t totals[pairs][Group];
    std::uint32_t uppers[pairs][Group];
    std::uint32_t lift = 0x7fff7fff;  // makes both halves positive
    asm("" : "+r"(lift));
    const auto step = [&](bool is_first) INGOT_INLINE_LAMBDA {
      std::uint32_t values[2 * pairs];
      INGOT_UNROLL
      for (int i = 0; i < 2 * pairs; ++i) values[i] = operands[i];
      INGOT_UNROLL
      for (int c = 0; c < Group; ++c) {
        const std::uint32_t first = weights[c];           // NOLINT(bugprone-signed-char-misuse)
        const std::uint32_t second = weights[Group + c];  // NOLINT(bugprone-signed-char-misuse)
        INGOT_UNROLL
        for (int p = 0; p < pairs; ++p) {
          const std::uint32_t both = values[p] * first + values[pairs + p] * second + lift;
          totals[p][c] = is_first ? both : totals[p][c] + both;
          uppers[p][c] = is_first ? both >> 16 : uppers[p][c] + (both >> 16);
          // Otherwise g++ starts all loads and multiplies early, and runs out of registers.
          asm volatile("" : : "r"(totals[p][c]), "r"(uppers[p][c]) : "memory");
        }
      }
      operands += 2 * pairs;
      weights += 2 * Group;
    };
    step(true);
    for_blocks<Count / 2 - 1, 2>([&](int /*first*/, auto steps) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int i = 0; i < steps.value; ++i) step(false);
    });
    INGOT_UNROLL
    for (int i = 0; i < pairs * Group; ++i) {
      const std::uint32_t upper = uppers[i / Group][i % Group];
      sums[i / Group * 2][i % Group] =
          static_cast<std::int32_t>(totals[i / Group][i % Group] - (upper << 16));
      sums[i / Group * 2 + 1][i % Group] = static_cast<std::int32_t>(upper);
      asm volatile(""
                   : "+r"(sums[i / Group * 2][i % Group]), "+r"(sums[i / Group * 2 + 1][i % Group])
                   :
                   : "memory");
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

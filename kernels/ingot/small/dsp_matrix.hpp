// The integer matrix tile on the DSP extension: 4 patches by 2 channels. See lane_matrix.hpp.
//
// Patches are widened to 16 bits once, when they are staged, and weights as they are loaded. A step of
// 16 MACs takes 13 instructions and all 14 registers, which is why this is assembly. Where a flag such as
// -ffixed-r9 reserves one of them, it takes 15.
//
// A layer of one pixel has no rows to share the widening, so it does half of it. Each half of its words of
// weights is 256 times the second channel's weight, plus the first one's made unsigned. A word is multiplied
// as it is, and then with its low bytes alone. The two sums give those of both channels, in 14 instructions
// for 16 MACs.
//
// A Cortex-M7 issues a plain load or a widening beside a multiply, but nothing beside a load of two words or
// one that moves its address. Its step has 14 instructions, ordered so that four such pairs form.
#pragma once

#include "ingot/small/epilogue.hpp"
#include "ingot/small/plans/tile.hpp"

// Only a Cortex-M7 has both this architecture and doubles. Define it for one that lacks them.
#if !defined(INGOT_DUAL_ISSUE) && defined(__ARM_ARCH_7EM__) && defined(__ARM_FP) && (__ARM_FP & 8) != 0
#define INGOT_DUAL_ISSUE 1
#elif !defined(INGOT_DUAL_ISSUE)
#define INGOT_DUAL_ISSUE 0
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

struct DspMatrix {
  using Operand = std::uint32_t;  // a pair of values
  static constexpr int group = 2;

  // The pairs of all rows for one step lie side by side.
  template <int Rows, int Depth, int Count>
  INGOT_INLINE static void put(const std::int8_t* from, Operand* operands, int row, int position) {
    Operand* to = operands + position / 2 * Rows + row;
    for_blocks<Count / 4, 8>([&](int /*first*/, auto words) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int i = 0; i < words.value; ++i) {
        Operand even = 0;
        Operand odd = 0;
        __builtin_memcpy(&odd, from + 4 * i, 4);
        asm("sxtb16 %0, %1\n sxtb16 %1, %1, ror #8" : "=&r"(even), "+r"(odd));
        to[2 * i * Rows] = even;
        to[(2 * i + 1) * Rows] = odd;
      }
      from += 4 * words;
      to += 2 * Rows * words;
    });
  }

  template <int Rows, int Depth, int Count>
  INGOT_INLINE static void put(const std::int16_t* from, Operand* operands, int row, int position) {
    Operand* const to = operands + position / 2 * Rows + row;
    INGOT_UNROLL_BY(8)
    for (int i = 0; i < Count / 2; ++i) __builtin_memcpy(to + i * Rows, from + 2 * i, 4);
  }
  template <int Rows>
  static constexpr int position_of(int k) {
    return k / 2 * Rows;
  }
  static constexpr int count_of(int rows, int depth) { return rows * depth / 2; }

  template <TileLoop Loop, Form F>
  INGOT_INLINE static void multiply(const Operand* operands, const std::int8_t* weights,
                                    const IntegerChannel* channels, std::int8_t* output, int groups,
                                    const IntegerEpilogue<F>& epilogue) {
    if constexpr (F < Form::general) {
      run<Loop, F>(operands, weights, channels, output, channels + groups * group,
                   2 * epilogue.range.zero_point + 1);
    } else {
      for (; groups > 0; --groups, weights += Loop.count * group, channels += group, output += group) {
        std::int32_t sums[group * Loop.rows];
        sum<TileLoop{Loop.rows, Loop.depth, Loop.count, 0, Loop.offsets, Loop.lifts_first}>(
            operands, weights, channels, sums, 1);
        finish_sums<Loop.rows, Loop.stride>(sums, channels, output, group, epilogue);
      }
    }
  }

  template <TileLoop Loop>
  INGOT_INLINE static void sum(const Operand* operands, const std::int8_t* weights, const auto* channels,
                               std::int32_t* sums, int groups) {
    run<Loop, Form::general>(operands, weights, channels, sums, channels + groups * group, 0);
  }

 private:
  // clang-format off
// Sums: r0 to r3 and r4 to r7, of which a single row uses r3 and r7. The compiler chooses the registers for the
// operands' address, the weights' address and a spare. The first step starts each sum from its channel's
// bias, which is in r3 or r7.
#define INGOT_FOUR_ROWS(a0, a1, a2, b0, b1, b2)                                             \
  ".if .Lingot_pairs\n"                                                                     \
    ".if .Lingot_step == 0\n  ldr %[t], [%[w]]\n .endif\n"                                  \
    ".set .Lingot_step, .Lingot_step + 1\n"                                                 \
    "ldrd r12, lr, [%[x]], #16\n"                                                           \
    "sxtb16 r11, %[t], ror #8\n"                                                            \
    "sxtb16 %[t], %[t]\n"                                                                   \
    "smlad r4, r12, r11, " b0 "\n  smlad r0, r12, %[t], " a0 "\n  ldr r12, [%[x], #-8]\n"   \
    "smlad r5, lr, r11, " b1 "\n   smlad r1, lr, %[t], " a1 "\n   ldr lr, [%[x], #-4]\n"    \
    "smlad r2, r12, %[t], " a2 "\n smlad r3, lr, %[t], r3\n"                                \
    ".if .Lingot_step < .Lingot_steps\n"                                                    \
      "ldr %[t], [%[w], #4 * .Lingot_step]\n"                                               \
    ".else\n"                                                                               \
      "add %[w], #4 * .Lingot_steps\n"                                                      \
    ".endif\n"                                                                              \
    "smlad r6, r12, r11, " b2 "\n  smlad r7, lr, r11, r7\n"                                 \
  ".elseif .Lingot_has_r11\n"                                                               \
    "ldr r11, [%[w]], #4\n"                                                                 \
    "ldrd r12, lr, [%[x]], #8\n"                                                            \
    "sxtb16 %[t], r11\n"                                                                    \
    "sxtb16 r11, r11, ror #8\n"                                                             \
    "smlad r0, r12, %[t], " a0 "\n  smlad r4, r12, r11, " b0 "\n"                           \
    "smlad r1, lr, %[t], " a1 "\n   smlad r5, lr, r11, " b1 "\n"                            \
    "ldrd r12, lr, [%[x]], #8\n"                                                            \
    "smlad r2, r12, %[t], " a2 "\n  smlad r6, r12, r11, " b2 "\n"                           \
    "smlad r3, lr, %[t], r3\n       smlad r7, lr, r11, r7\n"                                \
  ".else\n"                                                                                 \
    "ldr lr, [%[w]], #4\n"                                                                  \
    "sxtb16 %[t], lr\n"                                                                     \
    "sxtb16 lr, lr, ror #8\n"                                                               \
    INGOT_NEXT_PAIR("r0", a0, "r4", b0) INGOT_NEXT_PAIR("r1", a1, "r5", b1)                 \
    INGOT_NEXT_PAIR("r2", a2, "r6", b2) INGOT_NEXT_PAIR("r3", "r3", "r7", "r7")             \
  ".endif\n"
#define INGOT_NEXT_PAIR(first, a, second, b) \
  "ldr r12, [%[x]], #4\n  smlad " first ", r12, %[t], " a "\n  smlad " second ", r12, lr, " b "\n"
#define INGOT_NEXT_FOUR_ROWS INGOT_FOUR_ROWS("r0", "r1", "r2", "r4", "r5", "r6")
#define INGOT_ONE_ROW(weights, pair)            \
  ".if %c[lifted]\n"                            \
    "smlad r7, " pair ", " weights ", r7\n"     \
    "uxtb16 " weights ", " weights "\n"         \
    "smlad r3, " pair ", " weights ", r3\n"     \
  ".else\n"                                     \
    "sxtb16 %[t], " weights "\n"                \
    "sxtb16 " weights ", " weights ", ror #8\n" \
    "smlad r3, " pair ", %[t], r3\n"            \
    "smlad r7, " pair ", " weights ", r7\n"     \
  ".endif\n"
// With lifted weights r7 starts as r3, and gains 256 times the second channel's products. The spare collects
// those, before they outgrow 24 bits.
#define INGOT_COLLECT(sum) "sub r7, r7, r3\n  add " sum ", %[t], r7, asr #8\n"
#define INGOT_ONE_ROW_FOUR_STEPS                           \
  "ldm %[w]!, {r0, r1, r2, r4}\n"                          \
  "ldm %[x]!, {r5, r6, r12, lr}\n"                         \
  INGOT_ONE_ROW("r0", "r5") INGOT_ONE_ROW("r1", "r6")      \
  INGOT_ONE_ROW("r2", "r12") INGOT_ONE_ROW("r4", "lr")
// As Scale::requantize, with the Scale in the spare and in `shift`, and the doubled zero point in lr.
#define INGOT_STORE(sum, row, channel, shift)                            \
  ".if " #row " + %c[rows] >= 4\n"                                       \
  "smmlar " sum ", " sum ", %[t], " sum "\n"                             \
  ".if %c[two_sided]\n  add " sum ", " sum ", " sum ", asr #31\n .endif\n" \
  "asr " sum ", " sum ", " shift "\n"                                    \
  "add " sum ", lr\n"                                                    \
  "ssat " sum ", #8, " sum ", asr #1\n"                                  \
  "strb " sum ", [r12, #(" #row " + %c[rows] - 4) * %c[stride] + " #channel "]\n" \
  ".endif\n"
#define INGOT_STORE_CHANNEL(channel, shift, s0, s1, s2, s3)                    \
  "ldrd %[t], " shift ", [%[x], #" #channel " * %c[size] + 4]\n"               \
  INGOT_STORE(s0, 0, channel, shift) INGOT_STORE(s1, 1, channel, shift)        \
  INGOT_STORE(s2, 2, channel, shift) INGOT_STORE(s3, 3, channel, shift)

  // From the general form on it stores the sums as they are.
  //
  // No macro tells which registers are reserved, and an interrupt must never see one changed. So it asks for
  // three of r8 to r11. Only if it gets the first three does it take r11 as well. It saves that one and r7
  // itself, because either may be the frame pointer.
  template <TileLoop Loop, Form F, class Channel>
  [[gnu::noinline]] static void run(const Operand* operands, const std::int8_t* weights, const Channel* channels,
                                    void* output, const Channel* end, std::int32_t doubled_zero_point) {
    constexpr int steps = Loop.count / 2;
    constexpr int unroll = Loop.lifts_first ? 64 : Loop.rows == 1 ? 32 : 8;
    constexpr int lead = (steps - 1) % unroll + 1;
    constexpr bool biased = requires { channels->biases; };
    // What takes the lift out of the first channel's sum, or else where the operands end.
    auto extra = reinterpret_cast<std::uintptr_t>(operands + Loop.rows * steps);
    if constexpr (Loop.lifts_first) {
      extra = 0;
      INGOT_UNROLL_BY(1)
      for (int i = 0; i < steps; ++i) asm("smlad %0, %1, %2, %0" : "+r"(extra) : "r"(operands[i]), "r"(0xff80ff80));
    }
    register const void* r0 asm("r0") = operands;
    register const void* r1 asm("r1") = weights;
    register const void* r2 asm("r2") = channels;
    register const void* r3 asm("r3") = output;
    register std::int32_t r4 asm("r4") = doubled_zero_point;
    register const void* r5 asm("r5") = end;
    register std::uintptr_t r6 asm("r6") = extra;
    // An array of them would take room on the stack.
    std::uintptr_t high0;
    std::uintptr_t high1;
    std::uintptr_t high2;
    asm volatile(
        ".set .Lingot_has_r11, 1\n"
        ".irp given, %[x], %[w], %[t]\n"
          ".ifc \\given,r11\n  .set .Lingot_has_r11, 0\n .endif\n"
          ".ifc \\given,fp\n  .set .Lingot_has_r11, 0\n .endif\n"
        ".endr\n"
        ".set .Lingot_pairs, .Lingot_has_r11 * %c[dual]\n"
        "push {r7, r11}\n"
        "mov r7, r0\n"
        // At sp: channels, output, zero point, the channels' end, `extra`, the operands.
        "push {r2-r7}\n"
        "mov %[w], r1\n"
        "mov %[x], r2\n"
        "mov r12, r3\n"
        "1:\n"
        "strd %[x], r12, [sp]\n"
        ".if %c[lifted]\n"
          "ldr r3, [%[x]]\n  ldr %[t], [%[x], #%c[size]]\n"
          "ldrd r7, %[x], [sp, #16]\n"
          "add r3, r7\n  mov r7, r3\n"
        ".else\n"
          ".if %c[biased]\n"
            "ldr r3, [%[x]]\n  ldr r7, [%[x], #%c[size]]\n"
          ".else\n"
            "movs r3, #0\n  movs r7, #0\n"
          ".endif\n"
          "ldr %[x], [sp, #20]\n"
        ".endif\n"
        ".if %c[rows] == 4\n"
          ".set .Lingot_step, 0\n .set .Lingot_steps, %c[lead]\n"
          INGOT_FOUR_ROWS("r3", "r3", "r3", "r7", "r7", "r7")
          ".rept %c[lead] - 1\n" INGOT_NEXT_FOUR_ROWS ".endr\n"
        ".else\n"
          ".rept %c[lead] / 4\n" INGOT_ONE_ROW_FOUR_STEPS ".endr\n"
          ".if %c[lead] & 2\n"
            "ldm %[w]!, {r0, r1}\n"
            "ldm %[x]!, {r5, r6}\n"
            INGOT_ONE_ROW("r0", "r5") INGOT_ONE_ROW("r1", "r6")
          ".endif\n"
        ".endif\n"
        ".if %c[loops]\n"
          ".set .Lingot_step, 0\n .set .Lingot_steps, 8\n"
          "2:\n"
          ".if %c[lifted]\n" INGOT_COLLECT("%[t]") "mov r7, r3\n .endif\n"
          ".rept 8 << %c[lifted]\n"
            ".if %c[rows] == 4\n" INGOT_NEXT_FOUR_ROWS ".else\n" INGOT_ONE_ROW_FOUR_STEPS ".endif\n"
          ".endr\n"
          ".if %c[lifted]\n"
            "ldr r12, [sp, #20]\n"
            "movw lr, #%c[bytes] & 0xffff\n"
            ".if %c[bytes] >> 16\n  movt lr, #%c[bytes] >> 16\n .endif\n"
            "add r12, lr\n"
          ".else\n"
            "ldr r12, [sp, #16]\n"
          ".endif\n"
          "cmp %[x], r12\n"
          "bne 2b\n"
        ".endif\n"
        ".if %c[lifted]\n" INGOT_COLLECT("r7") ".endif\n"
        ".if %c[offsets] && %c[rows] == 4\n"
          "ldrd r12, lr, [%[x]]\n      add r0, r12\n  add r4, r12\n  add r1, lr\n  add r5, lr\n"
          "ldrd r12, lr, [%[x], #8]\n  add r2, r12\n  add r6, r12\n  add r3, lr\n  add r7, lr\n"
        ".elseif %c[offsets]\n"
          "ldr r12, [%[x]]\n  add r3, r12\n  add r7, r12\n"
        ".endif\n"
        "ldm sp, {%[x], r12, lr}\n"
        ".if %c[general] && %c[rows] == 4\n"
          "stm r12!, {r0-r7}\n"
        ".elseif %c[general]\n"
          "stm r12!, {r3, r7}\n"
        ".else\n"
          ".if .Lingot_has_r11\n"
            INGOT_STORE_CHANNEL(0, "r11", "r0", "r1", "r2", "r3")
          ".else\n"
            INGOT_STORE_CHANNEL(0, "%[x]", "r0", "r1", "r2", "r3")
            "ldr %[x], [sp]\n"
          ".endif\n"
          INGOT_STORE_CHANNEL(1, "r0", "r4", "r5", "r6", "r7")
          "add r12, #2\n"
        ".endif\n"
        "ldr r0, [sp, #12]\n"
        "add %[x], #2 * %c[size]\n"
        "cmp %[x], r0\n"
        "bne 1b\n"
        "add sp, #24\n"
        "pop {r7, r11}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6),
          [x] "=&h"(high0), [w] "=&h"(high1), [t] "=&h"(high2)
        : [rows] "n"(Loop.rows), [lead] "n"(lead), [loops] "n"(steps / unroll - lead / unroll),
          [stride] "n"(Loop.stride), [biased] "n"(biased ? 1 : 0), [offsets] "n"(Loop.offsets ? 1 : 0),
          [two_sided] "n"(F == Form::two_sided ? 1 : 0), [general] "n"(F >= Form::general ? 1 : 0),
          [size] "n"(sizeof(Channel)), [dual] "n"(INGOT_DUAL_ISSUE), [lifted] "n"(Loop.lifts_first ? 1 : 0),
          [bytes] "n"(4 * steps)
        : "r12", "lr", "cc", "memory");
    static_assert(offsetof(IntegerChannel, scale) == 4 && (!Loop.lifts_first || (biased && Loop.rows == 1)));
  }
#undef INGOT_COLLECT
#undef INGOT_NEXT_PAIR
#undef INGOT_STORE_CHANNEL
#undef INGOT_FOUR_ROWS
#undef INGOT_NEXT_FOUR_ROWS
#undef INGOT_ONE_ROW
#undef INGOT_ONE_ROW_FOUR_STEPS
#undef INGOT_STORE
  // clang-format on
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

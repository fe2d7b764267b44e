// The integer matrix tile on Helium: 2 patches by 4 channels, or 1 by 8. See lane_matrix.hpp.
//
// vmladava adds 16 products, or 8 of 16-bit values, to an even-numbered general register, and the tile takes
// all eight of those, which is why this is assembly. Loads and multiplies alternate, so that a core can
// overlap them.
#pragma once

#include "ingot/small/lane_matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Value, int Group>
struct HeliumMatrix : PlainOperands<Value> {
  static constexpr int group = Group;

  template <TileLoop Loop, Form F>
  INGOT_INLINE static void multiply(const std::int8_t* operands, const std::int8_t* weights,
                                    const IntegerChannel* channels, std::int8_t* output, int groups,
                                    const IntegerEpilogue<F>& epilogue) {
    run<Loop, true, F>(operands, weights, channels, output, channels + groups * (Group / 4), &epilogue.range);
  }

  template <TileLoop Loop>
  INGOT_INLINE static void sum(const Value* operands, const std::int8_t* weights, const auto* channels,
                               std::int32_t* sums, int groups) {
    run<Loop, false, Form::general>(operands, weights, channels, sums, channels + groups * (Group / 4),
                                    nullptr);
  }

 private:
  // clang-format off
// Sums: r0, r2, r4, r6 and r8, r10, r12, lr. Operands: r5 and r7. Weights: r1.
#define INGOT_LOAD_WEIGHTS(weights) \
  ".if %c[bits] == 8\n  vldrb.8 " weights ", [r1], #16\n .else\n  vldrb.s16 " weights ", [r1], #8\n .endif\n"
#define INGOT_CHANNEL(multiply, weights, first, second)                  \
  INGOT_LOAD_WEIGHTS(weights)                                            \
  multiply " " first ", q0, " weights "\n"                               \
  ".if %c[rows] == 2\n" multiply " " second ", q1, " weights "\n .endif\n"
#define INGOT_STEP(multiply)                                                           \
  "vldrb.8 q0, [r5], #16\n"                                                            \
  INGOT_LOAD_WEIGHTS("q2")                                                             \
  multiply " r0, q0, q2\n"                                                             \
  ".if %c[rows] == 2\n  vldrb.8 q1, [r7], #16\n" multiply " r8, q1, q2\n .endif\n"     \
  INGOT_CHANNEL(multiply, "q3", "r2", "r10") INGOT_CHANNEL(multiply, "q2", "r4", "r12") \
  INGOT_CHANNEL(multiply, "q3", "r6", "lr")                                            \
  ".if %c[wide]\n"                                                                     \
    INGOT_CHANNEL(multiply, "q2", "r8", "") INGOT_CHANNEL(multiply, "q3", "r10", "")   \
    INGOT_CHANNEL(multiply, "q2", "r12", "") INGOT_CHANNEL(multiply, "q3", "lr", "")   \
  ".endif\n"
#define INGOT_EACH_ROW(code) \
  ".irp sums, q0, q1\n .ifc \\sums,q0\n" code ".elseif %c[rows] == 2\n" code ".endif\n .endr\n"

  // The compiler chooses r9 or r11 for the channels' address, whichever is not reserved. The assembly saves r7
  // itself, because that may be the frame pointer.
  template <TileLoop Loop, bool Finishes, Form F, class Channel>
  [[gnu::noinline]] static void run(const Value* operands, const std::int8_t* weights, const Channel* channels,
                                    void* output, const Channel* end, const OutputRange<>* range) {
    constexpr int steps = Loop.count * sizeof(Value) / 16;
    constexpr int lead = (steps - 1) % 8 + 1;
    constexpr bool biased = requires { channels->biases; };
    register const void* r0 asm("r0") = end;
    register const void* r1 asm("r1") = weights;
    register const void* r2 asm("r2") = channels;
    register const void* r3 asm("r3") = output;
    register const void* r4 asm("r4") = operands;
    register const void* r5 asm("r5") = operands + (Loop.rows - 1) * Loop.depth;
    register const void* r6 asm("r6") = range;
    std::uintptr_t next_channels;
    asm volatile(
        // At sp: the channels' end, room for the output, and the two rows of operands.
        "push {r0, r3, r4, r5, r6, r7}\n"
        ".if %c[joins]\n"
          "ldr r4, [r6]\n"
          "vdup.16 q5, r4\n"
        ".elseif %c[finishes]\n"
          "ldm r6, {r4, r5, r6}\n"
          "vdup.32 q5, r4\n"
          "vdup.32 q6, r5\n"
          "vdup.32 q7, r6\n"
        ".endif\n"
        "mov %[c], r2\n"
        "ldrd r5, r7, [sp, #8]\n"
        "1:\n"
        INGOT_STEP("vmladav.s%c[bits]")
        ".rept %c[lead] - 1\n" INGOT_STEP("vmladava.s%c[bits]") ".endr\n"
        ".if %c[loops]\n"
          "str r3, [sp, #4]\n"
          "movw r3, #%c[loops] & 0xffff\n"
          ".if %c[loops] >> 16\n  movt r3, #%c[loops] >> 16\n .endif\n"
          "2:\n"
          ".rept 8\n" INGOT_STEP("vmladava.s%c[bits]") ".endr\n"
          "subs r3, #1\n"
          "bne 2b\n"
          "ldr r3, [sp, #4]\n"
        ".endif\n"
        ".if !%c[biased]\n"
          ".if %c[rows] == 2 || %c[wide]\n  stm r3!, {r0, r2, r4, r6, r8, r10, r12, lr}\n .else\n  stm r3!, {r0, r2, r4, r6}\n .endif\n"
          "add %[c], #%c[size] << %c[wide]\n"
        ".endif\n"
        ".irp half, 0, 1\n"
        ".if %c[biased] && \\half <= %c[wide]\n"
        ".if \\half == 0\n"
          "vmov q0[2], q0[0], r0, r4\n"
          "vmov q0[3], q0[1], r2, r6\n"
        ".else\n"
          "vmov q0[2], q0[0], r8, r12\n"
          "vmov q0[3], q0[1], r10, lr\n"
        ".endif\n"
        ".if %c[rows] == 2\n"
          "vmov q1[2], q1[0], r8, r12\n"
          "vmov q1[3], q1[1], r10, lr\n"
        ".endif\n"
        ".if %c[offsets] && %c[rows] == 2\n"
          "ldrd r0, r2, [r7]\n  vadd.i32 q0, q0, r0\n  vadd.i32 q1, q1, r2\n"
        ".elseif %c[offsets]\n"
          "ldr r0, [r5]\n  vadd.i32 q0, q0, r0\n"
        ".endif\n"
        // As Rescaler::requantize, with the biases in q2, the multipliers in q3 and the shifts in q4.
        "vldrw.32 q2, [%[c]], #%c[size]\n"
        INGOT_EACH_ROW("vadd.i32 \\sums, \\sums, q2\n")
        ".if %c[finishes]\n"
        "vldrw.32 q3, [%[c], #-32]\n"
        "vldrw.32 q4, [%[c], #-16]\n"
        ".if %c[general]\n"
          "vmov.i32 q2, #0\n"
          "vmax.s32 q2, q2, q4\n"
          "vsub.i32 q4, q4, q2\n"
          INGOT_EACH_ROW("vqshl.s32 \\sums, \\sums, q2\n")
        ".endif\n"
        INGOT_EACH_ROW(
          ".if %c[once]\n"
            "vcvt.f32.s32 \\sums, \\sums\n  vmul.f32 \\sums, \\sums, q3\n  vcvtn.s32.f32 \\sums, \\sums\n"
          ".else\n"
          "vqrdmulh.s32 \\sums, \\sums, q3\n"
          ".if %c[general]\n  vand q2, \\sums, q4\n  vshr.s32 q2, q2, #31\n .endif\n"
          ".if %c[two_sided]\n  vshr.s32 q2, \\sums, #31\n .endif\n"
          ".if %c[general] + %c[two_sided]\n  vadd.i32 \\sums, \\sums, q2\n .endif\n"
          "vrshl.s32 \\sums, \\sums, q4\n"
          ".endif\n"
          ".if !%c[joins]\n"
          "vqadd.s32 \\sums, \\sums, q5\n"
          "vmax.s32 \\sums, \\sums, q6\n"
          "vmin.s32 \\sums, \\sums, q7\n"
          ".endif\n")
        // Where the only clamp is that to 8 bits, both rows take it in one vector.
        ".if %c[joins]\n"
          "vqmovnb.s32 q0, q0\n  vqmovnt.s32 q0, q1\n  vqadd.s16 q0, q0, q5\n  vqmovnb.s16 q0, q0\n  vshr.s32 q1, q0, #16\n"
        ".endif\n"
        ".if %c[rows] == 2\n"
          ".if %c[stride] < 128\n"
            "vstrb.32 q1, [r3, #%c[stride]]\n"
          ".else\n"
            "addw r0, r3, #%c[stride]\n"
            "vstrb.32 q1, [r0]\n"
          ".endif\n"
        ".endif\n"
        "vstrb.32 q0, [r3], #4\n"
        ".else\n"
          INGOT_EACH_ROW("vstrw.32 \\sums, [r3], #16\n")
        ".endif\n"
        ".endif\n"
        ".endr\n"
        "ldm sp, {r0, r2, r5, r7}\n"
        "cmp %[c], r0\n"
        "bne 1b\n"
        "pop {r0, r3, r4, r5, r6, r7}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6), [c] "=&h"(next_channels)
        : [rows] "n"(Loop.rows), [lead] "n"(lead), [loops] "n"((steps - lead) / 8), [stride] "n"(Loop.stride),
          [bits] "n"(8 * sizeof(Value)), [size] "n"(sizeof(Channel)), [biased] "n"(biased ? 1 : 0),
          [offsets] "n"(Loop.offsets ? 1 : 0), [finishes] "n"(Finishes ? 1 : 0),
          [two_sided] "n"(F == Form::two_sided ? 1 : 0), [general] "n"(F == Form::general ? 1 : 0),
          [once] "n"(F == Form::once ? 1 : 0), [joins] "n"(Finishes && F < Form::general && Loop.rows == 2 ? 1 : 0),
          [wide] "n"(Group == 8 ? 1 : 0)
        : "r8", "r10", "r12", "lr", "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "cc", "memory");
    static_assert(sizeof(IntegerChannel) == 48 && sizeof *range == 12, "the assembly reads both in their order");
  }
#undef INGOT_LOAD_WEIGHTS
#undef INGOT_CHANNEL
#undef INGOT_STEP
#undef INGOT_EACH_ROW
  // clang-format on
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

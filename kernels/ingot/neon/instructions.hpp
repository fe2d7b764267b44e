// The NEON instructions that xsimd lacks, and those that AArch64 and ARMv7 spell differently.
#pragma once

#include <arm_neon.h>

#include <cstdint>
#include <cstring>

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::neon {

// A register whose element type only the instruction that reads it knows.
using Register = int8x16_t;

// Touches exactly `Bytes` bytes. The rest of the result is unspecified.
template <int Bytes>
INGOT_INLINE int8x8_t load_half(const void* from) {
  if constexpr (Bytes == 8) {
    return vld1_s8(static_cast<const std::int8_t*>(from));
  } else if constexpr (Bytes <= 4) {
    std::int32_t word = 0;
    __builtin_memcpy(&word, from, Bytes);
    return vreinterpret_s8_s32(vdup_n_s32(word));
  } else {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, from, Bytes);
    return vcreate_s8(bits);
  }
}

template <int Bytes = 16>
INGOT_INLINE Register load(const void* from) {
  if constexpr (Bytes == 16) {
    return vld1q_s8(static_cast<const std::int8_t*>(from));
  } else if constexpr (Bytes == 8) {
    return vcombine_s8(load_half<8>(from), vdup_n_s8(0));
  } else {
    static_assert(Bytes == 4);
    // No intrinsic leaves the other lanes to chance, and filling them takes a second instruction.
    using Word [[gnu::may_alias, gnu::aligned(1)]] = std::int32_t;
    Register word;
#if defined(__aarch64__)
    asm("ldr %s0, %1" : "=w"(word) : "m"(*static_cast<const Word*>(from)));
#else
    asm("vld1.32 {%e0[0]}, [%1]" : "=t"(word) : "r"(from), "m"(*static_cast<const Word*>(from)));
#endif
    return word;
  }
}

// Keeps two loads side by side, where they become one instruction.
template <class Vector>
INGOT_INLINE void keep_together(Vector& a, Vector& b) {
  asm volatile("" : "+w"(a), "+w"(b));
}

// The multiplies are volatile assembly, which keeps them and the loads between
// them in the order written. Given intrinsics, g++ moves the loads up and spills the sums.
#if defined(__aarch64__)

inline constexpr int vectors_per_load = 2;
inline constexpr bool loads_take_offsets = true;

template <int Lane>
INGOT_INLINE void multiply_floats(float32x4_t& sums, Register weights, Register values) {
  asm volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sums) : "w"(weights), "w"(values), "n"(Lane));
}

// An even lane multiplies the low half of `weights`, and an odd one the high half.
template <int Lane>
INGOT_INLINE void multiply_shorts(int32x4_t& sums, Register weights, Register values) {
  if constexpr (Lane % 2 == 0)
    asm volatile("smlal %0.4s, %1.4h, %2.h[%3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane));
  else
    asm volatile("smlal2 %0.4s, %1.8h, %2.h[%3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane));
}

// The same with a pair of bytes in place of each 16-bit value.
template <int Lane>
INGOT_INLINE void multiply_byte_pairs(int32x4_t& sums, Register weights, Register values) {
  const Register pair = vreinterpretq_s8_s16(vdupq_laneq_s16(vreinterpretq_s16_s8(values), Lane));
  int16x8_t products;
  if constexpr (Lane % 2 == 0)
    asm("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(weights), "w"(pair));
  else
    asm("smull2 %0.8h, %1.16b, %2.16b" : "=w"(products) : "w"(weights), "w"(pair));
  asm volatile("sadalp %0.4s, %1.8h" : "+w"(sums) : "w"(products));
}

#if defined(__ARM_FEATURE_DOTPROD)
template <int Lane>
INGOT_INLINE void multiply_byte_quads(int32x4_t& sums, Register weights, Register values) {
  asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sums) : "w"(weights), "w"(values), "n"(Lane));
}
INGOT_INLINE void multiply_byte_quads(int32x4_t& sums, Register weights, Register values) {
  asm volatile("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(weights), "w"(values));
}
#endif

#if defined(INGOT_I8MM)
// Two rows of 8 values by two channels of 8 weights. The sums are in row-major order.
INGOT_INLINE void multiply_byte_matrices(int32x4_t& sums, Register weights, Register values) {
  asm volatile("smmla %0.4s, %2.16b, %1.16b" : "+w"(sums) : "w"(weights), "w"(values));
}
#endif

INGOT_INLINE void claim_short_lanes(Register& /*values*/) {}

INGOT_INLINE void multiply_low(int32x4_t& sums, int16x8_t a, int16x8_t b) {
  asm volatile("smlal %0.4s, %1.4h, %2.4h" : "+w"(sums) : "w"(a), "w"(b));
}
INGOT_INLINE void multiply_high(int32x4_t& sums, int16x8_t a, int16x8_t b) {
  asm volatile("smlal2 %0.4s, %1.8h, %2.8h" : "+w"(sums) : "w"(a), "w"(b));
}

INGOT_INLINE int16x8_t narrow(int32x4_t low, int32x4_t high) {
  return vqmovn_high_s32(vqmovn_s32(low), high);
}
INGOT_INLINE int8x16_t narrow(int16x8_t low, int16x8_t high) {
  return vqmovn_high_s16(vqmovn_s16(low), high);
}
// Assembly, because -ffast-math would multiply by a reciprocal.
INGOT_INLINE float32x4_t divide(float32x4_t a, float32x4_t b) {
  asm("fdiv %0.4s, %1.4s, %2.4s" : "=w"(a) : "w"(a), "w"(b));
  return a;
}
INGOT_INLINE float32x4_t square_root(float32x4_t a) { return vsqrtq_f32(a); }

#else

inline constexpr int vectors_per_load = 1;
inline constexpr bool loads_take_offsets = false;  // but they can advance their address

// %e and %f name a register's halves. The fused multiply-add has no form that takes a lane.
template <int Lane>
INGOT_INLINE void multiply_floats(float32x4_t& sums, Register weights, Register values) {
  if constexpr (Lane < 2)
    asm volatile("vmla.f32 %q0, %q1, %e2[%c3]" : "+w"(sums) : "w"(weights), "t"(values), "n"(Lane));
  else
    asm volatile("vmla.f32 %q0, %q1, %f2[%c3]" : "+w"(sums) : "w"(weights), "t"(values), "n"(Lane - 2));
}

template <int Lane>
INGOT_INLINE void multiply_shorts(int32x4_t& sums, Register weights, Register values) {
  if constexpr (Lane < 4 && Lane % 2 == 0)
    asm volatile("vmlal.s16 %q0, %e1, %e2[%c3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane));
  else if constexpr (Lane < 4)
    asm volatile("vmlal.s16 %q0, %f1, %e2[%c3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane));
  else if constexpr (Lane % 2 == 0)
    asm volatile("vmlal.s16 %q0, %e1, %f2[%c3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane - 4));
  else
    asm volatile("vmlal.s16 %q0, %f1, %f2[%c3]" : "+w"(sums) : "w"(weights), "x"(values), "n"(Lane - 4));
}

template <int Lane>
INGOT_INLINE void multiply_byte_pairs(int32x4_t& sums, Register weights, Register values) {
  int8x8_t pair;
  if constexpr (Lane < 4)
    asm("vdup.16 %P0, %e1[%c2]" : "=w"(pair) : "w"(values), "n"(Lane));
  else
    asm("vdup.16 %P0, %f1[%c2]" : "=w"(pair) : "w"(values), "n"(Lane - 4));
  int16x8_t products;
  if constexpr (Lane % 2 == 0)
    asm("vmull.s8 %q0, %e1, %P2" : "=w"(products) : "w"(weights), "w"(pair));
  else
    asm("vmull.s8 %q0, %f1, %P2" : "=w"(products) : "w"(weights), "w"(pair));
  asm volatile("vpadal.s16 %q0, %q1" : "+w"(sums) : "w"(products));
}

// g++ hands out registers by number of uses. Without these, the weights of a single step take the few
// that have 16-bit lanes.
INGOT_INLINE void claim_short_lanes(Register& values) {
  INGOT_UNROLL
  for (int use = 0; use < 4; ++use) asm volatile("" : "+x"(values));
}

INGOT_INLINE void multiply_low(int32x4_t& sums, int16x8_t a, int16x8_t b) {
  asm volatile("vmlal.s16 %q0, %e1, %e2" : "+w"(sums) : "w"(a), "w"(b));
}
INGOT_INLINE void multiply_high(int32x4_t& sums, int16x8_t a, int16x8_t b) {
  asm volatile("vmlal.s16 %q0, %f1, %f2" : "+w"(sums) : "w"(a), "w"(b));
}

// With intrinsics, g++ copies each half into place.
INGOT_INLINE int16x8_t narrow(int32x4_t low, int32x4_t high) {
  asm("vqmovn.s32 %e0, %q0\n\tvqmovn.s32 %f0, %q1" : "+&w"(low) : "w"(high));
  return vreinterpretq_s16_s32(low);
}
INGOT_INLINE int8x16_t narrow(int16x8_t low, int16x8_t high) {
  asm("vqmovn.s16 %e0, %q0\n\tvqmovn.s16 %f0, %q1" : "+&w"(low) : "w"(high));
  return vreinterpretq_s8_s16(low);
}
// The vector unit can only estimate a quotient or a root.
INGOT_INLINE float32x4_t divide(float32x4_t a, float32x4_t b) {
  const auto one = [](float x, float y) INGOT_INLINE_LAMBDA {
    asm("vdiv.f32 %0, %1, %2" : "=t"(x) : "t"(x), "t"(y));
    return x;
  };
  return float32x4_t{one(a[0], b[0]), one(a[1], b[1]), one(a[2], b[2]), one(a[3], b[3])};
}
INGOT_INLINE float32x4_t square_root(float32x4_t a) {
  return float32x4_t{__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                     __builtin_sqrtf(a[3])};
}

#endif

INGOT_INLINE float32x4_t multiply_add(float32x4_t sums, float32x4_t a, float32x4_t b) {
#if defined(__ARM_FEATURE_FMA)
  return vfmaq_f32(sums, a, b);
#else
  return vmlaq_f32(sums, a, b);
#endif
}

}  // namespace ingot::inline INGOT_ISA::detail::neon

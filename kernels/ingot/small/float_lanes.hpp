// The float lanes of lanes.hpp. `Bits` has an integer for each lane, and `Integers` are the lanes of those.
//   settled(value)       as core/math.hpp's
//   if_less(a, b, x, y)  a < b ? x : y, which g++ 12 would compute lane by lane, and at times wrongly
//   ratio(a, b)          a / b within two roundings, for a `b` of 1 or more that is far from overflowing
//   rounded<Even>(x)     the nearest integer, or one of 2^30 or more in size. A NaN gives 0.
#pragma once

#include "ingot/core/math.hpp"
#include "ingot/small/scalar_lanes.hpp"

#if defined(INGOT_HELIUM)
#include "ingot/small/helium_lanes.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

#if !defined(INGOT_HELIUM)
using IntegerLanes = ScalarLanes;
#endif

#if defined(INGOT_HELIUM) && (__ARM_FEATURE_MVE & 2) != 0
struct FloatLanes {
  using Vector = float32x4_t;
  using Integers = IntegerLanes;
  using Bits = int32x4_t;
  static constexpr int count = 4;

  template <int Count = count>
  INGOT_INLINE static Vector load(const float* from) {
    if constexpr (Count == count)
      return vldrwq_f32(from);
    else
      return vldrwq_z_f32(from, vctp32q(Count));
  }
  INGOT_INLINE static Vector load(const std::int8_t* from) { return vcvtq_f32_s32(vldrbq_s32(from)); }
  INGOT_INLINE static Vector each_lane(Vector value, auto function) {
    return Vector{function(value[0], 0), function(value[1], 1), function(value[2], 2), function(value[3], 3)};
  }
  template <int Offset>
  INGOT_INLINE static Vector load_at(const float* from) {
    return vldrwq_f32(from + Offset);
  }
  template <int Count = count>
  INGOT_INLINE static void store(Vector value, float* to) {
    if constexpr (Count == count)
      vstrwq_f32(to, value);
    else
      vstrwq_p_f32(to, value, vctp32q(Count));
  }
  INGOT_INLINE static Vector broadcast(float value) { return vdupq_n_f32(value); }
  INGOT_INLINE static float lane(Vector value, int index) { return value[index]; }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) { return vfmaq_f32(sum, a, b); }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, float b) { return vfmaq_n_f32(sum, a, b); }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+w"(value)); }

  INGOT_INLINE static Vector settled(Vector value) {
    asm("" : "+w"(value));
    return value;
  }
  INGOT_INLINE static Vector magnitude(Vector value) { return vabsq_f32(value); }
  // Helium's "less" holds for a NaN too.
  INGOT_INLINE static Vector if_less(Vector a, Vector b, Vector then, Vector otherwise) {
    return vpselq_f32(then, otherwise, vcmpgtq_f32(b, a));
  }
  // Helium cannot divide vectors, and its scalar unit is slow at it.
  INGOT_INLINE static Vector divide(Vector a, Vector b) {
    return each_lane(a, [&](float one, int index) INGOT_INLINE_LAMBDA { return quotient(one, b[index]); });
  }
  INGOT_INLINE static Vector ratio(Vector a, Vector b) {
    Vector inverse = vreinterpretq_f32_s32(vdupq_n_s32(0x7ef311c7) - vreinterpretq_s32_f32(b));
    for (int round = 0; round < 2; ++round) inverse = vmulq_f32(inverse, vfmsq_f32(broadcast(2), b, inverse));
    // The last round corrects the inverse too: a tiny quotient's remainder would be flushed to zero.
    return vmulq_f32(a, vfmaq_f32(inverse, vfmsq_f32(broadcast(1), b, inverse), inverse));
  }
  template <bool Even>
  INGOT_INLINE static Bits rounded(Vector value) {
    return Even ? vcvtnq_s32_f32(value) : vcvtaq_s32_f32(value);
  }
  INGOT_INLINE static Vector from_integers(Bits value) { return vcvtq_f32_s32(value); }
};
#else
struct FloatLanes : OneLane<float> {
  using Integers = ScalarLanes;
  using Bits = std::int32_t;

  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) { return sum + a * b; }
  INGOT_INLINE static void pin(Vector& /*value*/) {}

  INGOT_INLINE static Vector settled(Vector value) { return detail::settled(value); }
  INGOT_INLINE static Vector magnitude(Vector value) { return __builtin_fabsf(value); }
  INGOT_INLINE static Vector if_less(Vector a, Vector b, Vector then, Vector otherwise) {
    return a < b ? then : otherwise;
  }
  INGOT_INLINE static Vector divide(Vector a, Vector b) { return quotient(a, b); }
  INGOT_INLINE static Vector ratio(Vector a, Vector b) { return a / b; }
  // In integers, which is quick without a floating-point unit too.
  template <bool Even>
  INGOT_INLINE static Bits rounded(Vector value) {
    const auto bits = __builtin_bit_cast(std::uint32_t, value);
    const std::uint32_t shift = 157 - (bits >> 23 & 255);
    std::uint32_t size = 0;
    if (shift - 1 < 31) [[likely]] {
      const std::uint32_t mantissa = (bits << 8 | 0x80000000) >> 1;
      size = (mantissa + (1U << (shift - 1)) - (Even ? ~(mantissa >> shift) & 1 : 0)) >> shift;
    } else if (bits << 1 >= 157U << 24 && bits << 1 <= 255U << 24) {
      size = 1 << 30;
    }
    return static_cast<Bits>(bits >> 31 != 0 ? 0 - size : size);
  }
  INGOT_INLINE static Vector from_integers(Bits value) { return static_cast<float>(value); }
};
#endif

}  // namespace ingot::inline INGOT_ISA::detail::small_core

// The per-instruction-set layer for NEON, on AArch64 and ARMv7. simd/vector.hpp says what it must provide.
#pragma once

#include <cstdint>
#include <cstring>
#include <xsimd/xsimd.hpp>

#include "ingot/core/plan.hpp"
#include "ingot/neon/instructions.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

inline constexpr int max_lanes = 4;

template <int Lanes>
struct Isa {
  static_assert(Lanes == 4);
#if defined(__aarch64__)
  using Arch = xsimd::neon64;
#else
  using Arch = xsimd::neon;
#endif
  using Floats = xsimd::batch<float, Arch>;
  using Ints = xsimd::batch<std::int32_t, Arch>;
  using Bytes = int8x16_t;

  INGOT_INLINE static Floats fma(Floats a, Floats b, Floats c) { return neon::multiply_add(c, a, b); }
  INGOT_INLINE static Floats divide(Floats a, Floats b) { return neon::divide(a, b); }
  INGOT_INLINE static Floats square_root(Floats value) { return neon::square_root(value); }
  INGOT_INLINE static Floats settled(Floats value) {
    asm("" : "+w"(value.data));
    return value;
  }
  INGOT_INLINE static Floats at_least(Floats value, Floats low) { return vmaxq_f32(value, low); }
  INGOT_INLINE static Floats at_most(Floats value, Floats high) { return vminq_f32(value, high); }
  template <int Count>
  INGOT_INLINE static Floats load_first(const float* from) {
    return float32x4_t{from[0], Count > 1 ? from[1] : 0, Count > 2 ? from[2] : 0, 0};
  }
  template <int Index>
  INGOT_INLINE static Floats one_of_four(const float* from) {
    return vdupq_n_f32(vgetq_lane_f32(vld1q_f32(from), Index));
  }
  INGOT_INLINE static Ints shift_left(Ints value, int count) { return vshlq_s32(value, vdupq_n_s32(count)); }
  INGOT_INLINE static Ints shift_right(Ints value, int count) { return shift_left(value, -count); }
  template <bool FirstIsPositive>
  INGOT_INLINE static int16x4x2_t paired(Ints first, Ints second) {
    return {vmovn_s32(first), vmovn_s32(second)};
  }
  INGOT_INLINE static Ints add_products(Ints sum, int16x4x2_t pairs, std::int32_t factors) {
    const int16x4_t both = vreinterpret_s16_s32(vdup_n_s32(factors));
    return vmlal_lane_s16(vmlal_lane_s16(sum, pairs.val[0], both, 0), pairs.val[1], both, 1);
  }
  INGOT_INLINE static Ints widen(const std::int8_t* from) {
    return vmovl_s16(vget_low_s16(vmovl_s8(neon::load_half<4>(from))));
  }

#if defined(__aarch64__)
  INGOT_INLINE static std::uint64_t nonzero_lanes(const Ints (&values)[4]) {
    const auto bits = [&](int first, uint16x8_t places) INGOT_INLINE_LAMBDA {
      const uint16x8_t any =
          vpmaxq_u16(vreinterpretq_u16_s32(values[first]), vreinterpretq_u16_s32(values[first + 1]));
      return vandq_u16(vtstq_u16(any, any), places);
    };
    const uint16x8_t low = {1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16(vorrq_u16(bits(0, low), bits(2, vshlq_n_u16(low, 8))));
  }
#endif

  template <int Count>
  INGOT_INLINE static void store_part(Bytes value, int first, std::int8_t* to) {
    if constexpr (Count == 16)
      vst1q_s8(to, value);
    else if constexpr (Count == 8)
      vst1_s8(to, first == 0 ? vget_low_s8(value) : vget_high_s8(value));
    else
      __builtin_memcpy(to, reinterpret_cast<const std::int8_t*>(&value) + first, Count);
  }

  struct alignas(16) Multipliers {
    std::int32_t multipliers[Lanes];
    std::int32_t shifts[Lanes];

    template <bool Rectified>
    [[nodiscard]] INGOT_INLINE Ints apply(Ints value) const {
      const int32x4_t shift = vld1q_s32(shifts);
      int32x4_t product = vqrdmulhq_s32(value, vld1q_s32(multipliers));
      // srshl rounds ties up, so a negative value that will be shifted loses 1 first.
      if constexpr (!Rectified) product = vsraq_n_s32(product, vandq_s32(product, shift), 31);
      return vrshlq_s32(product, shift);
    }
  };

  class Narrower {
   public:
    INGOT_INLINE explicit Narrower(const OutputRange<>& range)
        : zero_point_(vdupq_n_s16(static_cast<std::int16_t>(range.zero_point))),
          low_(vdupq_n_s8(static_cast<std::int8_t>(range.low))),
          high_(vdupq_n_s8(static_cast<std::int8_t>(range.high))) {}

    template <Bounds Limits = Bounds{0, 0}>
    [[nodiscard]] INGOT_INLINE Bytes narrow(Ints a, Ints b, Ints c, Ints d) const {
      int8x16_t bytes = neon::narrow(vqaddq_s16(neon::narrow(a.data, b.data), zero_point_),
                                     vqaddq_s16(neon::narrow(c.data, d.data), zero_point_));
      if constexpr (Limits.has_low()) bytes = vmaxq_s8(bytes, low_);
      if constexpr (Limits.has_high()) bytes = vminq_s8(bytes, high_);
      return bytes;
    }

   private:
    int16x8_t zero_point_;
    int8x16_t low_;
    int8x16_t high_;
  };

  template <class Batch>
  INGOT_INLINE static Batch pinned(Batch value) {
    asm volatile("" : "+w"(value.data));
    return value;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

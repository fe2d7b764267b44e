// The per-instruction-set layer for AArch64 NEON. simd/vector.hpp says what it must provide.
#pragma once

#include <arm_neon.h>

#include <cstdint>
#include <cstring>
#include <xsimd/xsimd.hpp>

#include "ingot/common/inlining.hpp"
#include "ingot/core/quantization.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

inline constexpr int max_lanes = 4;
inline constexpr int register_count = 32;
inline constexpr bool has_fma = true;

template <int Lanes>
struct Isa {
  static_assert(Lanes == 4);
  using Floats = xsimd::batch<float, xsimd::neon64>;
  using Ints = xsimd::batch<std::int32_t, xsimd::neon64>;

  INGOT_INLINE static Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
  INGOT_INLINE static Floats at_least(Floats value, Floats low) { return vmaxq_f32(value, low); }
  INGOT_INLINE static Floats at_most(Floats value, Floats high) { return vminq_f32(value, high); }
  template <int Count>
  INGOT_INLINE static Floats load_first(const float* from) {
    return float32x4_t{from[0], Count > 1 ? from[1] : 0, Count > 2 ? from[2] : 0, 0};
  }
  INGOT_INLINE static Ints widen(const std::int8_t* from) { return vmovl_s16(widen_four(from)); }

  struct alignas(16) Multipliers {
    std::int32_t multipliers[Lanes];
    std::int32_t shifts[Lanes];

    constexpr int set(int lane, const Rescale& rescale) {
      multipliers[lane] = rescale.multiplier;
      shifts[lane] = min(rescale.shift, 0);
      return max(rescale.shift, 0);
    }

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

    INGOT_INLINE void operator()(Ints a, Ints b, Ints c, Ints d, std::int8_t* to) const {
      const int16x8_t first = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(a), b), zero_point_);
      const int16x8_t second = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(c), d), zero_point_);
      vst1q_s8(to, vminq_s8(vmaxq_s8(vqmovn_high_s16(vqmovn_s16(first), second), low_), high_));
    }

   private:
    int16x8_t zero_point_;
    int8x16_t low_;
    int8x16_t high_;
  };

#if defined(__ARM_FEATURE_DOTPROD)
  template <bool Compact>
  struct Int8Dot {
    using Activation = std::int8_t;
    using Weight = std::int8_t;
    using Sums = Ints;
    static constexpr const char* name = "sdot";
    static constexpr int group = 4;
    static constexpr int spare_registers = 2;
    static constexpr int stage_block = 16;

    static constexpr std::int32_t staged_zero(std::int32_t zero_point) { return zero_point; }
    INGOT_INLINE static void stage(const std::int8_t* from, Activation* to, std::int32_t /*zero_point*/) {
      vst1q_s8(to, vld1q_s8(from));
    }
    INGOT_INLINE static int8x16_t weights(const Weight* from) { return vld1q_s8(from); }
    INGOT_INLINE static int8x16_t broadcast(const Activation* from) {
      return vreinterpretq_s8_s32(vdupq_n_s32(load_word(from)));
    }
    INGOT_INLINE static Ints step(Ints sums, int8x16_t activations, int8x16_t weights) {
      return vdotq_s32(sums, activations, weights);
    }
  };
#else
  template <bool Compact>
  struct Int8Dot {
    using Activation = std::int16_t;
    using Weight = std::conditional_t<Compact, std::int8_t, std::int16_t>;
    using Sums = Ints;
    static constexpr const char* name = "smlal";
    static constexpr int group = 1;
    static constexpr int spare_registers = 2;
    static constexpr int stage_block = 8;

    static constexpr std::int32_t staged_zero(std::int32_t /*zero_point*/) { return 0; }
    INGOT_INLINE static void stage(const std::int8_t* from, Activation* to, std::int32_t zero_point) {
      vst1q_s16(to, vsubl_s8(vld1_s8(from), vdup_n_s8(static_cast<std::int8_t>(zero_point))));
    }
    INGOT_INLINE static int16x4_t weights(const Weight* from) {
      if constexpr (Compact)
        return widen_four(from);
      else
        return vld1_s16(from);
    }
    INGOT_INLINE static int16x4_t broadcast(const Activation* from) { return vld1_dup_s16(from); }
    INGOT_INLINE static Ints step(Ints sums, int16x4_t activations, int16x4_t weights) {
      return vmlal_s16(sums, activations, weights);
    }
  };
#endif

  template <class Batch>
  INGOT_INLINE static Batch pinned(Batch value) {
    return value;
  }

 private:
  INGOT_INLINE static std::int32_t load_word(const void* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return word;
  }
  INGOT_INLINE static int16x4_t widen_four(const std::int8_t* from) {
    return vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(load_word(from)))));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

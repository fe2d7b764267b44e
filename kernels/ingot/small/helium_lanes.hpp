// Four lanes of integer arithmetic on Helium. lanes.hpp says what it must provide.
#pragma once

#include <arm_mve.h>

#include "ingot/common/rescale_form.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

struct IntegerLanes {
  using Vector = int32x4_t;
  static constexpr int count = 4;

  template <int Count = count, class T>
  INGOT_INLINE static Vector load(const T* from) {
    [[maybe_unused]] const mve_pred16_t own = Count == count ? 0 : vctp32q(Count);
    if constexpr (std::is_same_v<T, std::uint8_t>)
      return vreinterpretq_s32_u32(Count == count ? vldrbq_u32(from) : vldrbq_z_u32(from, own));
    else if constexpr (sizeof(T) == 1)
      return Count == count ? vldrbq_s32(from) : vldrbq_z_s32(from, own);
    else if constexpr (sizeof(T) == 2)
      return Count == count ? vldrhq_s32(from) : vldrhq_z_s32(from, own);
    else
      return Count == count ? vldrwq_s32(from) : vldrwq_z_s32(from, own);
  }
  // g++ 12 gives the intrinsic an address register for each offset.
  template <int Offset, class T>
  INGOT_INLINE static Vector load_at(const T* from) {
    constexpr int near = Offset % 128;
    const T* const base = from + (Offset - near);
    Vector value;
    if constexpr (sizeof(T) == 1)
      asm volatile("vldrb.s32 %q0, [%1, #%c2]" : "=w"(value) : "l"(base), "n"(near) : "memory");
    else
      asm volatile("vldrh.s32 %q0, [%1, #%c2]" : "=w"(value) : "l"(base), "n"(2 * near) : "memory");
    return value;
  }
  template <int Count = count, class T>
  INGOT_INLINE static void store(Vector value, T* to) {
    [[maybe_unused]] const mve_pred16_t own = Count == count ? 0 : vctp32q(Count);
    if constexpr (sizeof(T) == 1) {
      auto* const bytes = reinterpret_cast<std::int8_t*>(to);
      Count == count ? vstrbq_s32(bytes, value) : vstrbq_p_s32(bytes, value, own);
    } else if constexpr (sizeof(T) == 2) {
      Count == count ? vstrhq_s32(to, value) : vstrhq_p_s32(to, value, own);
    } else {
      Count == count ? vstrwq_s32(to, value) : vstrwq_p_s32(to, value, own);
    }
  }
  INGOT_INLINE static Vector each_lane(Vector value, auto function) {
    return Vector{function(value[0], 0), function(value[1], 1), function(value[2], 2), function(value[3], 3)};
  }
  INGOT_INLINE static Vector affine(Vector value, std::int32_t gain, std::int32_t offset) {
    return vaddq_n_s32(vmulq_n_s32(value, gain), offset);
  }
  INGOT_INLINE static Vector add_products(std::int32_t sum, Vector a, Vector b, std::int32_t factors) {
    return vmlaq_n_s32(vmlaq_n_s32(broadcast(sum), a, static_cast<std::int16_t>(factors)), b, factors >> 16);
  }
  INGOT_INLINE static Vector broadcast(std::int32_t value) { return vdupq_n_s32(value); }
  INGOT_INLINE static std::int32_t lane(Vector value, int index) { return value[index]; }
  INGOT_INLINE static Vector add(Vector a, Vector b) { return vaddq_s32(a, b); }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) {
    return vaddq_s32(sum, vmulq_s32(a, b));
  }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+w"(value)); }

  template <int Bits>
  INGOT_INLINE static Vector saturate(Vector value) {
    return vshrq_n_s32(vqshlq_n_s32(value, 32 - Bits), 32 - Bits);
  }
  INGOT_INLINE static Vector limit(Vector value, std::int32_t low, std::int32_t high) {
    return vminq_s32(vmaxq_s32(value, broadcast(low)), broadcast(high));
  }
  INGOT_INLINE static Vector upper_half(Vector value, Vector multiplier, Vector low, Vector high) {
    const uint32x4_t half_sum =
        vhaddq_u32(vreinterpretq_u32_s32(vmulq_s32(value, multiplier)), vreinterpretq_u32_s32(low));
    const Vector carry = vreinterpretq_s32_u32(vshrq_n_u32(half_sum, 31));
    return vaddq_s32(vaddq_s32(vmulhq_s32(value, multiplier), high), carry);
  }
  template <int Count = count, int Stride = 0>
  INGOT_INLINE static Vector rescale(Vector value, const Rescale* factors) {
    const auto field = [&](int index) INGOT_INLINE_LAMBDA {
      if constexpr (Stride == 0) return broadcast(index == 0 ? factors->multiplier : factors->shift);
      const std::int32_t* const first = &factors->multiplier + index;
      const uint32x4_t places = {0, 2 * Stride, 4 * Stride, 6 * Stride};
      return Count == count ? vldrwq_gather_shifted_offset_s32(first, places)
                            : vldrwq_gather_shifted_offset_z_s32(first, places, vctp32q(Count));
    };
    return Rescaler{field(0), field(1)}.apply<Form::general>(value);
  }
  INGOT_INLINE static Vector place(Vector centered, const auto& range) {
    return limit(vqaddq_n_s32(centered, range.zero_point), range.low, range.high);
  }

  template <int Count>
  INGOT_INLINE static std::int32_t total(const std::int8_t* values) {
    std::int32_t sum = 0;
    INGOT_UNROLL_BY(8)
    for (int i = 0; i + 16 <= Count; i += 16) sum = vaddvaq_s8(sum, vldrbq_s8(values + i));
    if constexpr (Count % 16 != 0)
      sum = vaddvaq_s8(sum, vldrbq_z_s8(values + Count / 16 * 16, vctp8q(Count % 16)));
    return sum;
  }

  INGOT_INLINE static void widen_nibbles(const std::int8_t* from, std::int8_t* to) {
    const int8x16_t pairs = veorq_s8(vldrbq_s8(from), vdupq_n_s8(-0x78));
    vstrbq_s8(to, vshrq_n_s8(vshlq_n_s8(pairs, 4), 4));
    vstrbq_s8(to + 16, vshrq_n_s8(pairs, 4));
  }

  struct Rescaler {
    Vector multiplier;
    Vector shift;

    // vrshl rounds ties up, so a negative value that will be shifted loses 1 first.
    template <Form F>
    [[nodiscard]] INGOT_INLINE Vector apply(Vector value) const {
      if constexpr (F == Form::once) {
        asm("vcvt.f32.s32 %q0, %q0\n vmul.f32 %q0, %q0, %q1\n vcvtn.s32.f32 %q0, %q0"
            : "+&w"(value)
            : "w"(multiplier));
        return value;
      }
      Vector right = shift;
      if constexpr (F == Form::general) {
        right = vminq_s32(shift, broadcast(0));
        value = vqshlq_s32(value, shift - right);
      }
      value = vqrdmulhq_s32(value, multiplier);
      if constexpr (F == Form::general) value += vshrq_n_s32(value & right, 31);
      if constexpr (F == Form::two_sided) value += vshrq_n_s32(value, 31);
      return vrshlq_s32(value, right);
    }

    [[nodiscard]] INGOT_INLINE Vector two_sided(Vector value) const { return apply<Form::two_sided>(value); }

    // Only each lane's low byte is the result.
    template <Form F>
    [[nodiscard]] INGOT_INLINE Vector requantize(Vector sum, const OutputRange<>& range) const {
      if constexpr (F >= Form::general) return place(apply<F>(sum), range);
      Vector result = vqaddq_n_s32(apply<F>(sum), range.zero_point);
      asm("vqmovnb.s32 %q0, %q0\n vqmovnb.s16 %q0, %q0" : "+w"(result));
      return result;
    }
  };

  struct Scale {
    std::int32_t multipliers[count];
    std::int32_t shifts[count];

    [[nodiscard]] INGOT_INLINE Rescaler load() const { return {vldrwq_s32(multipliers), vldrwq_s32(shifts)}; }
  };
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

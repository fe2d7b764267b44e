// Four lanes of int8 arithmetic on Helium. lanes.hpp says what it must provide.
#pragma once

#include <arm_mve.h>

#include "ingot/common/rescale_form.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

inline constexpr int copy_unit = 16;

INGOT_INLINE void copy_one_unit(const void* from, void* to) {
  vstrbq_s8(static_cast<std::int8_t*>(to), vldrbq_s8(static_cast<const std::int8_t*>(from)));
}

struct Int8Lanes {
  using Value = std::int8_t;
  using Vector = int32x4_t;
  static constexpr int count = 4;

  template <int Count = count>
  INGOT_INLINE static Vector load(const Value* from) {
    if constexpr (Count == count)
      return vldrbq_s32(from);
    else
      return vldrbq_z_s32(from, vctp32q(Count));
  }
  // g++ 12 gives the intrinsic an address register for each offset.
  template <int Offset>
  INGOT_INLINE static Vector load_at(const Value* from) {
    constexpr int near = Offset % 128;
    Vector value;
    asm volatile("vldrb.s32 %q0, [%1, #%c2]"
                 : "=w"(value)
                 : "l"(from + (Offset - near)), "n"(near)
                 : "memory");
    return value;
  }
  template <int Count = count>
  INGOT_INLINE static void store(Vector value, Value* to) {
    if constexpr (Count == count)
      vstrbq_s32(to, value);
    else
      vstrbq_p_s32(to, value, vctp32q(Count));
  }
  INGOT_INLINE static Vector affine(Vector value, std::int32_t gain, std::int32_t offset) {
    return vaddq_n_s32(vmulq_n_s32(value, gain), offset);
  }
  INGOT_INLINE static Vector broadcast(std::int32_t value) { return vdupq_n_s32(value); }
  INGOT_INLINE static std::int32_t lane(Vector value, int index) { return value[index]; }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) {
    return vaddq_s32(sum, vmulq_s32(a, b));
  }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+w"(value)); }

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
      Vector result = vqaddq_n_s32(apply<F>(sum), range.zero_point);
      if constexpr (F >= Form::general)
        return vminq_s32(vmaxq_s32(result, broadcast(range.low)), broadcast(range.high));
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

// One lane of int8 arithmetic, for any core. lanes.hpp says what it must provide.
#pragma once

#include <cstring>

#include "ingot/common/rescale_form.hpp"
#include "ingot/core/machine.hpp"
#include "ingot/small/one_lane.hpp"

#if defined(__thumb__) && !defined(__thumb2__)
#define INGOT_THUMB1 1
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__) || defined(__i386__)
inline constexpr int copy_unit = 4;
#else
inline constexpr int copy_unit = 1;
#endif

INGOT_INLINE void copy_one_unit(const void* from, void* to) { std::memcpy(to, from, copy_unit); }

// value + value * fraction / 2^32, ties rounded up.
INGOT_INLINE std::int32_t add_fraction(std::int32_t value, std::int32_t fraction) {
#if defined(INGOT_DSP)
  asm("smmlar %0, %0, %1, %0" : "+r"(value) : "r"(fraction));
  return value;
#else
  if constexpr (native_machine.has_few_registers) {
    const auto low =
        static_cast<std::uint32_t>(value & 0xffff) * static_cast<std::uint32_t>(fraction & 0xffff);
    const std::int32_t first = (value >> 16) * (fraction & 0xffff) + static_cast<std::int32_t>(low >> 16);
    const std::int32_t second = (value & 0xffff) * (fraction >> 16) + (first & 0xffff);
    return value + ((value >> 16) * (fraction >> 16) + (first >> 16) + (((second >> 15) + 1) >> 1));
  } else {
    return value + static_cast<std::int32_t>((std::int64_t{value} * fraction + 0x80000000) >> 32);
  }
#endif
}

INGOT_INLINE std::int32_t halve_and_saturate(std::int32_t value) {
#if defined(__ARM_FEATURE_SAT)
  asm("ssat %0, #8, %0, asr #1" : "+r"(value));
  return value;
#else
  value >>= 1;
  return static_cast<std::int8_t>(value) == value ? value : (value >> 31) ^ INT8_MAX;
#endif
}

struct Int8Lanes : OneLane<std::int8_t, std::int32_t> {
  INGOT_INLINE static Vector affine(Vector value, std::int32_t gain, std::int32_t offset) {
    return value * gain + offset;
  }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) {
    return static_cast<Vector>(static_cast<std::uint32_t>(sum) + static_cast<std::uint32_t>(a * b));
  }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+r"(value)); }

  // `set_scale` packs it.
  struct Scale {
    std::int32_t multiplier;
    std::int32_t shift;

    [[nodiscard]] INGOT_INLINE Scale load() const { return {multiplier, shift}; }

    // Twice the result, before it is rounded up.
    template <Form F>
    [[nodiscard]] INGOT_INLINE Vector doubled(Vector value) const {
      value = add_fraction(value, multiplier);
      if constexpr (F == Form::two_sided) value += value >> 31;
      return value >> shift;
    }

    [[nodiscard]] INGOT_INLINE Vector two_sided(Vector value) const {
      return (doubled<Form::two_sided>(value) + 1) >> 1;
    }

    template <Form F>
    [[nodiscard]] INGOT_INLINE Vector requantize(Vector sum, const OutputRange<>& range) const {
      if constexpr (F == Form::once)
        return range(Rescale::once(sum, __builtin_bit_cast(float, multiplier)));
      else if constexpr (F == Form::general)
        return requantize_any(sum, {multiplier, shift}, range);
      else
        return halve_and_saturate(doubled<F>(sum) + (2 * range.zero_point + 1));
    }
  };

 private:
  [[gnu::noinline]] static Vector requantize_any(Vector sum, Rescale rescale, const OutputRange<>& range) {
    if (rescale.shift > 0) sum = saturating_shift_left(sum, rescale.shift);
    const auto product =
        static_cast<std::int32_t>((std::int64_t{sum} * rescale.multiplier + (1 << 30)) >> 31);
    if (rescale.shift >= 0) return range(product);
    const std::int32_t doubled = (product + (product >> 31)) >> (-rescale.shift - 1);
    return range((doubled >> 1) + (doubled & 1));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

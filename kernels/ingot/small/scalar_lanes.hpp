// One lane of integer arithmetic, for any core. lanes.hpp says what it must provide.
#pragma once

#include "ingot/common/rescale_form.hpp"
#include "ingot/core/machine.hpp"
#include "ingot/small/one_lane.hpp"

#if defined(__thumb__) && !defined(__thumb2__)
#define INGOT_THUMB1 1
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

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
  } else if constexpr (native_machine.has_many_registers) {  // and no carry flag
    const std::int64_t product = std::int64_t{value} * fraction;
    return value + static_cast<std::int32_t>(product >> 32) +
           static_cast<std::int32_t>(static_cast<std::uint32_t>(product) >> 31);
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
  if constexpr (native_machine.has_many_registers) return clamp<std::int32_t>(value, INT8_MIN, INT8_MAX);
  return static_cast<std::int8_t>(value) == value ? value : (value >> 31) ^ INT8_MAX;
#endif
}

// Rescale's operator, for the factors that Rescale::of gives.
INGOT_INLINE std::int32_t rescale_one(std::int32_t value, std::int32_t multiplier, int shift) {
  const auto fraction = static_cast<std::int32_t>(2U * multiplier);
  if (shift < 0) {
    value = add_fraction(value, fraction);
    value = (value + (value >> 31)) >> ~shift;
    return value - (value >> 1);
  }
  const auto shifted = static_cast<std::int32_t>(static_cast<std::uint32_t>(value) << shift);
  if (shifted >> shift == value && multiplier != 0) [[likely]]
    return add_fraction(shifted, fraction);
  return value < 0 ? -multiplier : max<std::int32_t>(multiplier - (multiplier > 1 << 30 ? 1 : 0), 0);
}

struct ScalarLanes : OneLane<std::int32_t> {
  INGOT_INLINE static Vector affine(Vector value, std::int32_t gain, std::int32_t offset) {
    return value * gain + offset;
  }
  // `factors` has one of 16 bits for each operand.
  INGOT_INLINE static Vector add_products(std::int32_t sum, Vector a, Vector b, std::int32_t factors) {
#if defined(INGOT_DSP)
    asm("pkhbt %0, %1, %2, lsl #16" : "=r"(a) : "r"(a), "r"(b));
    asm("smlad %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(factors), "r"(sum));
    return sum;
#else
    return sum + a * static_cast<std::int16_t>(factors) + b * (factors >> 16);
#endif
  }
  // These two wrap.
  INGOT_INLINE static Vector add(Vector a, Vector b) {
    return static_cast<Vector>(static_cast<std::uint32_t>(a) + static_cast<std::uint32_t>(b));
  }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) { return add(sum, a * b); }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+r"(value)); }

  template <int Bits>
  INGOT_INLINE static Vector saturate(Vector value) {
#if defined(__ARM_FEATURE_SAT)
    asm("ssat %0, %1, %0" : "+r"(value) : "n"(Bits));
    return value;
#else
    constexpr std::int32_t most = (1 << (Bits - 1)) - 1;
    return value >> (Bits - 1) == value >> 31 ? value : (value >> 31) ^ most;
#endif
  }
  INGOT_INLINE static Vector limit(Vector value, std::int32_t low, std::int32_t high) {
    return clamp(value, low, high);
  }
  INGOT_INLINE static Vector upper_half(Vector value, Vector multiplier, Vector low, Vector high) {
    const auto addend =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint32_t>(low));
    return static_cast<Vector>((std::int64_t{value} * multiplier + addend) >> 32);
  }
  // Takes the lanes' Rescales from every `Stride`th place.
  template <int Count = 1, int Stride = 0>
  INGOT_INLINE static Vector rescale(Vector value, const Rescale* factors) {
    return rescale_one(value, factors->multiplier, factors->shift);
  }
  // Returns the value with its range's zero point, within its limits.
  INGOT_INLINE static Vector place(Vector centered, const auto& range) {
    return clamp(centered, range.low - range.zero_point, range.high - range.zero_point) + range.zero_point;
  }

  template <int Count>
  INGOT_INLINE static std::int32_t total(const std::int8_t* values) {
    std::int32_t sum = 0;
#if defined(INGOT_DSP)
    constexpr int in_words = Count / 4 * 4;
    sum = -128 * in_words;
    INGOT_UNROLL_BY(8)
    for (int i = 0; i < in_words; i += 4) {
      std::uint32_t word = 0;
      __builtin_memcpy(&word, values + i, 4);
      asm("usada8 %0, %1, %2, %0" : "+r"(sum) : "r"(word ^ 0x80808080), "r"(0));
    }
#else
    constexpr int in_words = 0;
#endif
    INGOT_UNROLL_BY(8)
    for (int i = in_words; i < Count; ++i) sum += values[i];
    return sum;
  }

  // Widens one of a ConvolutionPlan's runs of nibbles.
  INGOT_INLINE static void widen_nibbles(const std::int8_t* from, std::int8_t* to) {
    std::uint32_t word = 0;
    __builtin_memcpy(&word, __builtin_assume_aligned(from, 4), 4);
    const auto less_eight = [](std::uint32_t nibbles) {
      return ((nibbles & 0x0f0f0f0f) + 0x78787878) ^ 0x80808080;
    };
    const std::uint32_t bytes[] = {less_eight(word), less_eight(word >> 4)};
    __builtin_memcpy(__builtin_assume_aligned(to, 4), bytes, 4);
    __builtin_memcpy(__builtin_assume_aligned(to + 4, 4), bytes + 1, 4);
  }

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
    return place(rescale_one(sum, rescale.multiplier, rescale.shift), range);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

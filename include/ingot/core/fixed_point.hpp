// Integer rescaling, bit for bit as TFLite's reference kernels, TFLite Micro and CMSIS-NN do it.
#pragma once

#include <cstdint>

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr std::int32_t saturate_to_int32(std::int64_t value) {
  return static_cast<std::int32_t>(clamp<std::int64_t>(value, INT32_MIN, INT32_MAX));
}

constexpr std::int32_t saturating_shift_left(std::int32_t value, int shift) {
  return saturate_to_int32(value * (std::int64_t{1} << min(shift, 31)));
}

// a * b / 2^31, ties rounded up.
constexpr std::int32_t multiply_q31(std::int32_t a, std::int32_t b) {
  return saturate_to_int32((std::int64_t{a} * b + (1 << 30)) >> 31);
}

// value / 2^shift, ties rounded away from zero.
constexpr std::int32_t rounding_shift_right(std::int32_t value, int shift) {
  if (shift == 0) return value;
  return static_cast<std::int32_t>((value + (std::int64_t{1} << (shift - 1)) - (value < 0 ? 1 : 0)) >> shift);
}

// The real factor multiplier * 2^(shift - 31).
struct Rescale {
  std::int32_t multiplier = 0;
  int shift = 0;

  static constexpr Rescale of(double factor) {
    const auto bits = __builtin_bit_cast(std::uint64_t, factor);
    int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1022;
    const std::uint64_t mantissa = (bits & ((std::uint64_t{1} << 52) - 1)) | (std::uint64_t{1} << 52);
    auto rounded = static_cast<std::int64_t>((mantissa + (1 << 21)) >> 22);
    if (rounded == std::int64_t{1} << 31) {
      rounded /= 2;
      ++exponent;
    }
    if (exponent < -31) return {};
    return {static_cast<std::int32_t>(factor < 0 ? -rounded : rounded), min(exponent, 31)};
  }

  // Rounds twice: after the multiply, and after the shift.
  constexpr std::int32_t operator()(std::int32_t value) const {
    return rounding_shift_right(multiply_q31(saturating_shift_left(value, max(shift, 0)), multiplier),
                                max(-shift, 0));
  }

  // The leading 24 bits of a positive factor.
  [[nodiscard]] constexpr float as_float() const {
    return __builtin_bit_cast(float, multiplier == 0 ? 0 : (shift + 125) * (1 << 23) + (multiplier >> 7));
  }

  // Rescales as ONNX does: it multiplies floats, and rounds to the nearest integer with ties to even.
  static constexpr std::int32_t once(std::int32_t value, float factor) {
    const float scaled = clamp(product(static_cast<float>(value), factor), -0x1p22F, 0x1p22F);
    return __builtin_bit_cast(std::int32_t, scaled + 0x1.8p23F) - __builtin_bit_cast(std::int32_t, 0x1.8p23F);
  }

  // The 48-bit sums of 16-bit activations take only 16 bits of the multiplier, and are rounded once.
  [[nodiscard]] constexpr std::int64_t reduced() const {
    return min<std::int64_t>((std::int64_t{multiplier} + (1 << 15)) >> 16, INT16_MAX);
  }
  [[nodiscard]] constexpr std::int32_t wide(std::int64_t value) const {
    const std::int64_t scaled = clamp<std::int64_t>(value, -(1LL << 47), 1LL << 47) * reduced();
    if (shift >= 15) return saturating_shift_left(saturate_to_int32(scaled), shift - 15);
    return saturate_to_int32((scaled + (std::int64_t{1} << (14 - shift))) >> (15 - shift));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

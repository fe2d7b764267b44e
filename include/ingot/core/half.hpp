// The 16-bit floating-point types. They only store: layers compute in float.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// To the nearest, ties to even.
constexpr std::uint16_t to_half(float value) {
  const auto bits = __builtin_bit_cast(std::uint32_t, value);
  const std::uint32_t sign = bits >> 16 & 0x8000;
  const std::uint32_t size = bits & 0x7fffffff;
  if (size >= 0x47800000) return static_cast<std::uint16_t>(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
  // Adding a half leaves a subnormal's bits, rounded, at the bottom of the sum.
  if (size < 0x38800000) {
    const float sum = __builtin_bit_cast(float, size) + 0.5F;
    return static_cast<std::uint16_t>(sign | (__builtin_bit_cast(std::uint32_t, sum) - 0x3f000000));
  }
  return static_cast<std::uint16_t>(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
}

constexpr float from_half(std::uint16_t half) {
  const std::uint32_t size = half & 0x7fffU;
  const std::uint32_t widened = (size << 13) + (size < 0x7c00 ? 0x38000000U : 0x70000000U);
  const float magnitude =
      size < 0x400 ? static_cast<float>(size) * 0x1p-24F : __builtin_bit_cast(float, widened);
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace detail

// IEEE half precision.
struct Float16 {
  std::uint16_t bits = 0;

  constexpr Float16() = default;
  constexpr explicit Float16(float value) : bits(detail::to_half(value)) {}
  constexpr operator float() const { return detail::from_half(bits); }
};

// The upper half of a float.
struct BFloat16 {
  std::uint16_t bits = 0;

  constexpr BFloat16() = default;
  constexpr explicit BFloat16(float value) {
    const auto wide = __builtin_bit_cast(std::uint32_t, value);
    bits = static_cast<std::uint16_t>(value != value ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
  constexpr operator float() const { return __builtin_bit_cast(float, std::uint32_t{bits} << 16); }
};

}  // namespace ingot::inline INGOT_ISA

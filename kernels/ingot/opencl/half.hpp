// Conversions between float and IEEE half precision, for the host's side of a border.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// To the nearest, ties to even.
constexpr std::uint16_t to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = bits >> 16 & 0x8000;
  const std::uint32_t size = bits & 0x7fffffff;
  if (size >= 0x47800000) return static_cast<std::uint16_t>(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
  // Adding a half leaves a subnormal's bits, rounded, at the bottom of the sum.
  if (size < 0x38800000)
    return static_cast<std::uint16_t>(
        sign | (std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000));
  return static_cast<std::uint16_t>(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
}

constexpr float from_half(std::uint16_t half) {
  const std::uint32_t size = half & 0x7fffU;
  const float magnitude =
      size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                   : std::bit_cast<float>((size << 13) + (size < 0x7c00 ? 0x38000000U : 0x70000000U));
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

template <class From, class To>
void convert_all(const void* from, std::size_t count, void* to, To (*convert)(From)) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, static_cast<const std::byte*>(from) + i * sizeof value, sizeof value);
    const To result = convert(value);
    std::memcpy(static_cast<std::byte*>(to) + i * sizeof result, &result, sizeof result);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

// Conversions between float and IEEE half precision, for the host's side of a border.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ingot/core/half.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A finite value stays finite. Masks hide their scores with the lowest float, and multiply that by 0.
constexpr std::uint16_t to_nearest_half(float value) {
  const std::uint16_t half = to_half(value);
  const bool is_finite = (__builtin_bit_cast(std::uint32_t, value) & 0x7fffffff) < 0x7f800000;
  return is_finite && (half & 0x7fff) == 0x7c00 ? half - 1 : half;
}

template <class From, class To>
void convert_all(const void* from, std::size_t count, void* to, To (*convert)(From)) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    __builtin_memcpy(&value, static_cast<const std::byte*>(from) + i * sizeof value, sizeof value);
    const To result = convert(value);
    __builtin_memcpy(static_cast<std::byte*>(to) + i * sizeof result, &result, sizeof result);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

// Conversions between float and IEEE half precision, for the host's side of a border.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// One at a time, an image's conversion would take as long as a GPU's inference.
using FourWords [[gnu::vector_size(16)]] = std::int32_t;
using FourFloats [[gnu::vector_size(16)]] = float;
using FourHalves [[gnu::vector_size(8)]] = std::uint16_t;

template <class From, class To>
void convert_in_fours(const void* from, std::size_t count, void* to, auto convert) {
  const auto some = [&](std::size_t first, std::size_t size) {
    From values{};
    __builtin_memcpy(&values, static_cast<const std::byte*>(from) + first * sizeof(From) / 4,
                     size * sizeof(From) / 4);
    const To results = convert(values);
    __builtin_memcpy(static_cast<std::byte*>(to) + first * sizeof(To) / 4, &results, size * sizeof(To) / 4);
  };
  for (std::size_t first = 0; first + 4 <= count; first += 4) some(first, 4);
  if (count % 4 != 0) some(count / 4 * 4, count % 4);
}

// As to_half, but a finite value stays finite. Masks hide their scores with the lowest float, and multiply
// that by 0.
inline void to_halves(const void* floats, std::size_t count, void* halves) {
  convert_in_fours<FourWords, FourHalves>(floats, count, halves, [](FourWords bits) {
    const FourWords size = bits & 0x7fffffff;
    const FourWords subnormal =
        __builtin_bit_cast(FourWords, __builtin_bit_cast(FourFloats, size) + 0.5F) - 0x3f000000;
    const FourWords normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    const FourWords finite = size < 0x38800000 ? subnormal : normal > 0x7bff ? 0x7bff : normal;
    const FourWords other = 0x7c00 | ((size > 0x7f800000) & 0x200);
    return __builtin_convertvector((bits >> 16 & 0x8000) | (size < 0x7f800000 ? finite : other), FourHalves);
  });
}

inline void from_halves(const void* halves, std::size_t count, void* floats) {
  convert_in_fours<FourHalves, FourWords>(halves, count, floats, [](FourHalves four) {
    const FourWords bits = __builtin_convertvector(four, FourWords);
    const FourWords size = bits & 0x7fff;
    const FourFloats subnormal = __builtin_convertvector(size, FourFloats) * 0x1p-24F;
    const FourWords normal = (size << 13) + 0x38000000 + ((size >= 0x7c00) & 0x38000000);
    return (size < 0x400 ? __builtin_bit_cast(FourWords, subnormal) : normal) | ((bits > 0x7fff) & INT32_MIN);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The checksum of zip and zlib.
inline std::uint32_t crc32_of(std::span<const std::byte> bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest % 2 * 0xedb88320);
      remainders[byte] = rest;
    }
    return remainders;
  }();
  std::uint32_t rest = 0xffffffff;
  for (const std::byte byte : bytes)
    rest = rest >> 8 ^ table[(rest ^ static_cast<std::uint32_t>(byte)) % 256];
  return ~rest;
}

}  // namespace ingot::inline INGOT_ISA::detail

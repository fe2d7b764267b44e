#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Reads fields. Past the end it gives zeros, and says so in `overrun`.
struct ByteReader {
  std::span<const std::byte> bytes;
  bool big_endian = false;
  std::uint64_t at = 0;
  bool overrun = false;

  [[nodiscard]] std::uint64_t left() const { return at < bytes.size() ? bytes.size() - at : 0; }
  [[nodiscard]] ByteReader from(std::uint64_t offset) const { return {bytes, big_endian, offset}; }

  std::string_view take(std::uint64_t size) {
    const auto taken = static_cast<std::size_t>(std::min(size, left()));
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()) + bytes.size() - left(), taken);
    overrun = overrun || taken < size;
    at += size;
    return text;
  }

  std::uint64_t number(std::size_t size) {
    const std::string_view field = take(size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size && !overrun; ++i)
      value = value << 8 | static_cast<unsigned char>(field[big_endian ? i : size - 1 - i]);
    return value;
  }
  std::uint64_t u32() { return number(4); }
  std::uint64_t u64() { return number(8); }

  static std::string_view before_nul(std::string_view text) { return text.substr(0, text.find('\0')); }
  std::string_view string() { return before_nul(take((u32() + 3) / 4 * 4)); }
};

}  // namespace ingot::inline INGOT_ISA::detail

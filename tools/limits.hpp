// What the command refuses to read. docs/limits.md states these.
#pragma once

#include <cstddef>

namespace ingot::tool::limits {

inline constexpr std::size_t file_bytes = (std::size_t{1} << 31) - 1;
inline constexpr std::size_t image_pixels = std::size_t{1} << 27;
inline constexpr std::size_t ports = 1024;  // inputs, and outputs
inline constexpr int nesting = 16;
inline constexpr std::size_t operators = 50'000;  // each round of an unrolled loop counts
inline constexpr std::size_t tensors = 400'000;   // those that rewriting replaces count too

// All the constants that an import makes, in bytes, against those that it reads.
inline constexpr std::size_t free_constant_bytes = std::size_t{128} << 20;
inline constexpr std::size_t constant_growth = 32;

}  // namespace ingot::tool::limits

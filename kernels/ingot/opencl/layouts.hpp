// What the OpenCL kernels and the packers of their tables agree on. It needs no OpenCL.
#pragma once

#include <cstdint>

#include "ingot/core/border_copy.hpp"
#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Weights lie in blocks of this many output channels, tap by tap. Every vector width divides it, so one
// packing serves every tile. A channel's entry is a float, or a word with its next four bytes or its next
// blockwise weights. That of an integer depthwise layer is one byte.
inline constexpr int block = 16;

// An integer layer has this many rows of words for each block:
//   int8       the biases, less what the input's zero point adds; the multipliers; the shifts
//   int16      the same, and the upper halves of the biases
//   dynamic    the sums of the weights; their scales; the float biases
inline constexpr int channel_words = 4;

// Every table and part of a scratch starts where a tensor could, so that whole vectors are aligned.
constexpr std::size_t aligned(std::size_t bytes) { return round_up(bytes, std::size_t{device_alignment}); }

struct ConversionFields {
  float scale;
  std::int32_t input_zero_point;
  std::int32_t multiplier;
  std::int32_t shift;
  std::int32_t output_zero_point;
  std::int32_t low;
  std::int32_t high;
};

// The scratch of a product of two activations: the second as weights, its rows of words, and the first if it
// must be transposed.
struct ProductScratch {
  std::size_t channels_at;
  std::size_t rows_at;

  constexpr ProductScratch(int matrices, int depth, int columns, bool is_integer) {
    const std::size_t row = std::size_t{4} * matrices * round_up(columns, block);
    channels_at = aligned(row * (is_integer ? ceil_div(depth, 4) : depth));
    rows_at = channels_at + (is_integer ? row * channel_words : 0);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

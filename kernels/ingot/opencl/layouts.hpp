// What the OpenCL kernels and the packers of their tables agree on. It needs no OpenCL.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Weights lie in blocks of this many output channels, tap by tap. Every vector width divides it, so one
// packing serves every tile.
inline constexpr int block = 16;

struct ConversionFields {
  float scale;
  std::int32_t input_zero_point;
  std::int32_t multiplier;
  std::int32_t shift;
  std::int32_t output_zero_point;
  std::int32_t low;
  std::int32_t high;
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

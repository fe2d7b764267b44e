// What the code of a product with blockwise weights depends on.
#pragma once

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct BlockwiseKey {
  int rows = 1;
  int depth = 1;
  int channels = 1;
  int bits = 4;
  int block = 32;
  bool has_zero_points = false;

  [[nodiscard]] constexpr int blocks() const { return ceil_div(depth, block); }
  [[nodiscard]] constexpr int per_byte() const { return 8 / bits; }
  [[nodiscard]] constexpr int row_bytes() const { return ceil_div(depth, per_byte()); }
  [[nodiscard]] constexpr int largest() const { return (1 << bits) - 1; }
  [[nodiscard]] constexpr int usual_zero_point() const { return 1 << (bits - 1); }
};

}  // namespace ingot::inline INGOT_ISA::detail

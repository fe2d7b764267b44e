// The plan of small/matmul.hpp.
#pragma once

#include "ingot/layers/matmul.hpp"
#include "ingot/small/plans/convolution.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// The scratch holds the fully connected kernel's own, the second matrix as that takes it, its table
// "channels", and the first matrix if it must be transposed.
struct MatMulPlan {
  MatrixKey key;
  std::size_t weights_at = 0;
  std::size_t channels_at = 0;
  std::size_t rows_at = 0;
  std::size_t scratch_bytes = 0;

  constexpr MatMulPlan(const MatrixProduct& sizes, ElementType type, const Machine& machine)
      : key{{1, {sizes.rows, sizes.rows}, {}, sizes.depth, sizes.columns}, {}, {.raw = !is_quantized(type)}} {
    const int bytes = size_of(type);
    if (bytes == 2) {
      channels_at = rows_at = part_bytes(sizes.transpose_b ? 0 : sizes.depth * sizes.columns, bytes);
    } else {
      if (bytes == 1) key.types = MatrixTypes::int8(type, type);
      const ConvolutionPlan kernel(key, machine);
      weights_at = kernel.scratch_bytes;
      channels_at = weights_at + part_bytes(kernel.padded_depth * kernel.padded_channels, bytes);
      rows_at = channels_at + part_bytes(bytes == 1 ? 3 * kernel.padded_channels : 0, 4);
    }
    scratch_bytes = rows_at + part_bytes(sizes.transpose_a ? sizes.rows * sizes.depth : 0, bytes);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

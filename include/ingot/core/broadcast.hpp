// NumPy-style broadcasting: shapes align from the right, and a dimension of 1 repeats.
#pragma once

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The dimension of `shape` under `axis` of a result of rank `rank`.
constexpr int aligned_dim(const Shape& shape, int axis, int rank) {
  return axis < rank - shape.rank ? 1 : shape[axis - (rank - shape.rank)];
}

// The element of `operand` that element `index` of `result` reads.
constexpr int broadcast_index(const Shape& operand, const Shape& result, int index) {
  int source = 0;
  int stride = 1;
  for (int axis = result.rank - 1; axis >= 0; --axis) {
    const int dim = aligned_dim(operand, axis, result.rank);
    if (dim != 1) source += index % dim * stride;
    index /= result[axis];
    stride *= dim;
  }
  return source;
}

}  // namespace ingot::inline INGOT_ISA::detail

// NumPy-style broadcasting: shapes align from the right, and a dimension of 1 repeats.
#pragma once

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The dimension of `shape` under `axis` of a result of rank `rank`.
constexpr int aligned_dim(const Shape& shape, int axis, int rank) {
  return axis < rank - shape.rank ? 1 : shape[axis - (rank - shape.rank)];
}

// Widens `shape` to take `other` too. False if they do not fit.
constexpr bool broadcast_with(Shape& shape, const Shape& other) {
  const Shape own = shape;
  shape.rank = own.rank > other.rank ? own.rank : other.rank;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const int a = aligned_dim(own, axis, shape.rank);
    const int b = aligned_dim(other, axis, shape.rank);
    if (a != b && a != 1 && b != 1) return false;
    shape.dims[axis] = a == 1 ? b : a;
  }
  return true;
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

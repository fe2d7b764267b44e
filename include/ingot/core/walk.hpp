// Ways through a tensor's elements.
#pragma once

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A strided copy: the output is written in order, while nested loops step through the input.
struct Walk {
  static constexpr int capacity = 2 * max_rank;
  int first = 0;
  int rank = 1;
  int dims[capacity] = {1};  // outermost first
  int strides[capacity] = {1};

  // Adds a loop inside the others, and merges it with the last where it can.
  constexpr Walk& loop(int dim, int stride) {
    if (dim == 1) return *this;
    const bool merges = dims[rank - 1] == 1 || strides[rank - 1] == dim * stride;
    dims[rank - (merges ? 1 : 0)] = merges ? dims[rank - 1] * dim : dim;
    rank += merges ? 0 : 1;
    strides[rank - 1] = stride;
    return *this;
  }

  [[nodiscard]] constexpr bool is_identity(int input_elements) const {
    return rank == 1 && strides[0] == 1 && dims[0] == input_elements;
  }
};

constexpr int stride_of(const Shape& shape, int axis) { return shape.product(axis + 1, shape.rank); }

constexpr int coordinate_of(const Shape& shape, int axis, int index) {
  return index / stride_of(shape, axis) % shape[axis];
}

// Some of a tensor's axes. Negative ones count from the end.
struct Axes {
  unsigned mask = 0;
  bool valid = true;

  constexpr Axes(const Shape& list, int rank) : valid(list.rank <= max_rank) {
    for (int i = 0; valid && i < list.rank; ++i) {
      valid = resolve_axis(list[i], rank) >= 0;
      if (valid) mask |= 1U << resolve_axis(list[i], rank);
    }
  }

  [[nodiscard]] constexpr bool has(int axis) const { return (mask >> axis & 1) != 0; }
  // The shape with 1 on these axes.
  [[nodiscard]] constexpr Shape kept(Shape shape) const {
    for (int axis = 0; axis < shape.rank; ++axis) shape.dims[axis] = has(axis) ? 1 : shape[axis];
    return shape;
  }
  [[nodiscard]] constexpr Shape removed(const Shape& shape) const {
    Shape rest;
    for (int axis = 0; axis < shape.rank; ++axis) {
      if (!has(axis)) rest.append(shape[axis]);
    }
    return rest;
  }
};

// A tensor as [outer, length, inner], for layers that work along the middle one.
struct Lines {
  int outer = 1;
  int length = 1;
  int inner = 1;

  static constexpr Lines along(const Shape& shape, int axis) {
    if (shape.rank == 0) return {};
    axis = resolve_axis(axis, shape.rank);
    return {shape.product(0, axis), shape[axis], stride_of(shape, axis)};
  }

  // The axes on which `kept` is shorter than `shape`, as one. Its length is 0 if they lie apart.
  static constexpr Lines reducing(const Shape& shape, const Shape& kept) {
    int first = 0;
    int last = shape.rank;
    while (last > 0 && shape[last - 1] == kept[last - 1]) --last;
    while (first < last && shape[first] == kept[first]) ++first;
    const bool adjacent = kept.product(first, last) == 1;
    return {shape.product(0, first), adjacent ? shape.product(first, last) : 0,
            shape.product(last, shape.rank)};
  }

  [[nodiscard]] constexpr int count() const { return outer * inner; }
  // The first element of a line. The others follow `inner` apart.
  [[nodiscard]] constexpr int start(int line) const { return line / inner * length * inner + line % inner; }
};

}  // namespace ingot::inline INGOT_ISA::detail

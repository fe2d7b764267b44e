// Shapes and tensor descriptions, as values and as types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "ingot/core/element.hpp"

namespace ingot::inline INGOT_ISA {

inline constexpr int max_rank = 6;
// Kernels index with int, and may widen a tensor's elements to four bytes.
inline constexpr int max_elements = (1 << 29) - 1;

// A list of dimensions. Options also use it for lists of axes.
struct Shape {
  int rank = 0;
  int dims[max_rank] = {};

  constexpr Shape() = default;
  // A list that is too long keeps its length, so that `valid` reports it.
  constexpr Shape(std::initializer_list<int> list) {
    for (const int dim : list) append(dim);
  }

  constexpr void append(int dim) {
    if (rank < max_rank) dims[rank] = dim;
    ++rank;
  }
  constexpr int operator[](int axis) const { return dims[axis]; }
  [[nodiscard]] constexpr int back() const { return rank > 0 ? dims[rank - 1] : 1; }

  // The product of the dimensions from `first` up to, but without, `last`.
  [[nodiscard]] constexpr int product(int first, int last) const {
    int count = 1;
    for (int axis = first; axis < last; ++axis) count *= dims[axis];
    return count;
  }
  [[nodiscard]] constexpr Shape part(int first, int last) const { return Shape{}.then(*this, first, last); }
  // These dimensions, followed by some of another list's.
  [[nodiscard]] constexpr Shape then(const Shape& other, int first, int last) const {
    Shape joined = *this;
    for (int axis = first; axis < last; ++axis) joined.append(other[axis]);
    return joined;
  }
  [[nodiscard]] constexpr int elements() const { return product(0, rank); }
  // Returns the elements in one entry of the first axis that is longer than 1.
  [[nodiscard]] constexpr int entry_elements() const {
    int axis = 0;
    while (axis < rank && dims[axis] == 1) ++axis;
    return product(axis + 1, rank);
  }

  [[nodiscard]] constexpr bool valid() const {
    if (rank > max_rank) return false;
    std::int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) {
      count *= dims[axis];
      if (count < 1 || count > max_elements) return false;
    }
    return true;
  }

  friend constexpr bool operator==(const Shape&, const Shape&) = default;
};

struct TensorInfo {
  ElementType type = ElementType::float32;
  Shape shape{};

  [[nodiscard]] constexpr std::size_t bytes() const {
    return static_cast<std::size_t>(shape.elements()) * static_cast<std::size_t>(size_of(type));
  }
  friend constexpr bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

template <Element T, int... Dims>
struct Tensor {
  static constexpr TensorInfo info{element_type<T>, Shape{Dims...}};
};

namespace detail {

inline constexpr const char* invalid_shape =
    "a tensor needs at most 6 dimensions, each 1 or more, and fewer than 2^29 elements";

// Counts a negative axis from the end. Gives -1 for an axis that does not exist.
constexpr int resolve_axis(int axis, int rank) {
  return axis < -rank || axis >= rank ? -1 : axis < 0 ? axis + rank : axis;
}

// Narrows a computed dimension. One that is too large becomes one that `Shape::valid` refuses.
constexpr int to_dimension(std::int64_t size) {
  return size > max_elements ? max_elements + 1 : size < 0 ? 0 : static_cast<int>(size);
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

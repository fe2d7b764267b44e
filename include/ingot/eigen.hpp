// Tensors as Eigen expressions, without a copy. It needs Eigen 3.4, and is not part of <ingot/ingot.hpp>.
#pragma once

#include <Eigen/Core>
#include <span>

#include "ingot/core/workload.hpp"

namespace ingot::inline INGOT_ISA {

template <int Rows, int Columns, class T>
auto as_matrix(T* data) {
  using Matrix = Eigen::Matrix<std::remove_const_t<T>, Rows, Columns,
                               Columns == 1 && Rows != 1 ? Eigen::ColMajor : Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>>(data);
}

template <int Count, class T>
auto as_array(T* data) {
  using Array = Eigen::Array<std::remove_const_t<T>, Count, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data);
}

// A Network's input or output.
template <int Rows, int Columns, class T, std::size_t Count>
auto as_matrix(std::span<T, Count> tensor) {
  static_assert(Count == std::size_t{Rows} * Columns, "the tensor has another number of elements");
  return as_matrix<Rows, Columns>(tensor.data());
}
template <class T, std::size_t Count>
auto as_array(std::span<T, Count> tensor) {
  return as_array<int{Count}>(tensor.data());
}

// A workload's input or output, with one column for each element of its last axis.
template <int Index = 0, class S, class Tables>
auto input_matrix(const Arguments<S, Tables>& arguments) {
  constexpr int columns = S::input(Index).shape.back();
  return as_matrix<S::input(Index).shape.elements() / columns, columns>(arguments.template input<Index>());
}
template <int Index = 0, class S, class Tables>
auto output_matrix(const Arguments<S, Tables>& arguments) {
  constexpr int columns = S::output(Index).shape.back();
  return as_matrix<S::output(Index).shape.elements() / columns, columns>(arguments.template output<Index>());
}

}  // namespace ingot::inline INGOT_ISA

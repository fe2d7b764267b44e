// Products of the matrices in two tensors' last axes. The axes before them broadcast.
#pragma once

#include "ingot/core/broadcast.hpp"
#include "ingot/layers/weighted.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

struct MatrixProduct {
  Shape a_batch;
  Shape b_batch;
  Shape batch;
  int rows = 1;
  int depth = 1;
  int columns = 1;
  bool transpose_a = false;
  bool transpose_b = false;

  [[nodiscard]] constexpr int a_start(int item) const {
    return broadcast_index(a_batch, batch, item) * rows * depth;
  }
  [[nodiscard]] constexpr int b_start(int item) const {
    return broadcast_index(b_batch, batch, item) * depth * columns;
  }
  [[nodiscard]] constexpr int in_a(int row, int k) const {
    return transpose_a ? k * rows + row : row * depth + k;
  }
  [[nodiscard]] constexpr int in_b(int k, int column) const {
    return transpose_b ? column * depth + k : k * columns + column;
  }
};

}  // namespace detail

struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  INGOT_FIELDS(transpose_a, transpose_b)

  static constexpr const char* name = "MatMul";
  static constexpr const char* family() { return "BatchMatMul"; }

  [[nodiscard]] constexpr detail::MatrixProduct product(const Shape& a, const Shape& b) const {
    detail::MatrixProduct result{a.part(0, a.rank - 2),
                                 b.part(0, b.rank - 2),
                                 a.part(0, a.rank - 2),
                                 a[a.rank - (transpose_a ? 1 : 2)],
                                 a[a.rank - (transpose_a ? 2 : 1)],
                                 b[b.rank - (transpose_b ? 2 : 1)],
                                 transpose_a,
                                 transpose_b};
    detail::broadcast_with(result.batch, result.b_batch);
    return result;
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 2) return "takes two inputs";
    if (inputs[0].type != inputs[1].type) return "the inputs have different types";
    if (!detail::is_activation_type(inputs[0].type) && inputs[0].type != ElementType::int32)
      return "the inputs must be float, int32_t, QAsymmS8, QAsymmU8 or QSymmS16";
    const Shape& b = inputs[1].shape;
    if (inputs[0].shape.rank < 2 || b.rank < 2) return "the inputs need 2 dimensions or more";
    detail::MatrixProduct sizes = product(inputs[0].shape, b);
    if (sizes.depth != b[b.rank - (transpose_b ? 1 : 2)]) return "the matrices do not fit each other";
    if (!detail::broadcast_with(sizes.a_batch, sizes.b_batch)) return "the shapes do not broadcast";
    return TensorInfo{inputs[0].type, sizes.batch.then({sizes.rows, sizes.columns}, 0, 2)};
  }
  [[nodiscard]] constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) const {
    return std::int64_t{output.shape.elements()} * product(inputs[0].shape, inputs[1].shape).depth;
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("TransposeX", transpose_a);
    attributes("TransposeY", transpose_b);
  }
};

template <MatMulOptions Options = MatMulOptions{}>
struct MatMul {
  static constexpr MatMulOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

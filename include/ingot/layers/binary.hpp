// Elementwise arithmetic on two tensors, either or both of which may broadcast.
#pragma once

#include "ingot/core/broadcast.hpp"
#include "ingot/core/elementwise.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct BinaryOptions {
  Operation operation = Operation::add;
  Clamp activation = Clamp::none;

  [[nodiscard]] constexpr const char* name() const {
    return operation == Operation::add ? "Add" : operation == Operation::subtract ? "Sub" : "Mul";
  }
  [[nodiscard]] constexpr Traits traits() const {
    return {.is_elementwise = true, .is_add = operation == Operation::add, .activation = activation};
  }

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 2) return "takes two inputs";
    if (inputs[0].type != inputs[1].type) return "the inputs have different types";
    if (!detail::is_activation_type(inputs[0].type)) return "the inputs must be float or QAsymmS8";
    const int rank = detail::max(inputs[0].shape.rank, inputs[1].shape.rank);
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) {
      const int a = detail::aligned_dim(inputs[0].shape, axis, rank);
      const int b = detail::aligned_dim(inputs[1].shape, axis, rank);
      if (a != b && a != 1 && b != 1) return "the shapes do not broadcast";
      shape.append(detail::max(a, b));
    }
    return TensorInfo{inputs[0].type, shape};
  }

  [[nodiscard]] constexpr const char* family() const {
    return operation == Operation::add        ? "Addition"
           : operation == Operation::subtract ? "Subtraction"
                                              : "Multiplication";
  }
};

template <BinaryOptions Options>
struct Binary {
  static constexpr BinaryOptions options = Options;

  // The same layer with an activation: `Add::Then<relu>`.
  template <Clamp Activation>
  using Then = Binary<BinaryOptions{Options.operation, Activation}>;
};

using Add = Binary<BinaryOptions{Operation::add}>;
using Sub = Binary<BinaryOptions{Operation::subtract}>;
using Mul = Binary<BinaryOptions{Operation::multiply}>;

namespace detail {

// The mix of float and double is TFLite's, and decides the multipliers' last bits.
constexpr BinaryRescales binary_rescales(const BinaryOptions& options, const Quantization& a,
                                         const Quantization& b, const Quantization& output) {
  BinaryRescales rescales{.zero_points = {a.zero_point, b.zero_point},
                          .range = OutputRange<>::of(output, options.activation)};
  if (options.operation == Operation::multiply) {
    rescales.result = Rescale::of(double{a.scale * b.scale / output.scale});
    return rescales;
  }
  const double common = 2 * double{max(a.scale, b.scale)};
  rescales.operands[0] = Rescale::of(double{a.scale} / common);
  rescales.operands[1] = Rescale::of(double{b.scale} / common);
  rescales.result = Rescale::of(common / ((1 << BinaryRescales::headroom) * double{output.scale}));
  return rescales;
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

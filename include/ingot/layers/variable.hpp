// Tensors that last from one run to the next.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Gives what the run before assigned to it. At first that is real zero, or an optional Constant input.
struct VariableOptions {
  TensorInfo tensor;

  static constexpr const char* name = "Variable";
  static constexpr Traits traits() { return {.is_variable = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count > 1 || (inputs.count == 1 && inputs[0] != tensor))
      return "takes at most a first value, of its own type";
    return tensor;
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return inputs.count == 0 || numbers.values(0).size() > 0 ? "" : "its first value must be a Constant";
  }
};

template <class TensorType>
struct Variable {
  static constexpr VariableOptions options{TensorType::info};
};

// Inputs: a Variable, and its value for the next run. The output means nothing.
struct Assign {
  static constexpr const char* name = "Assign";
  static constexpr Traits traits() { return {.is_assign = true}; }

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 2) return "takes a Variable and its next value";
    if (inputs[0] != inputs[1]) return "the value must have the Variable's type and shape";
    return TensorInfo{ElementType::boolean};
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_same_quantization(inputs, numbers);
  }
};

}  // namespace ingot::inline INGOT_ISA

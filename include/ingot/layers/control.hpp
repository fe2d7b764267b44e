// Control flow that depends on data.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Runs the graph `Body` while the first value, a bool, holds. Body takes and gives the layer's `Count`
// values, and has embedded weights.
template <class Body, int Count>
struct Loop {
  static constexpr const char* name = "Loop";
  static constexpr int output_count() { return Count; }

  static constexpr Inference infer(Inputs inputs, int output) {
    if (inputs.count != Count) return "takes as many inputs as it has outputs";
    return inputs[0] == TensorInfo{ElementType::boolean} ? Inference(inputs[output])
                                                         : "the first input must be one bool";
  }
};

// Gives its first input. The run fails unless the second, a bool, holds.
struct Require {
  static constexpr const char* name = "Require";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  static constexpr Inference infer(Inputs inputs) {
    if (const Status status = detail::check_movable(inputs, 2); !status.ok()) return status;
    return inputs[1] == TensorInfo{ElementType::boolean} ? Inference(inputs[0])
                                                         : "the second input must be one bool";
  }
};

}  // namespace ingot::inline INGOT_ISA

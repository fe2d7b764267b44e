// Control flow that depends on data.
#pragma once

#include "ingot/layers/binary.hpp"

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

// Runs the graph `Body` once for each step of some sequences, whose first axis is time. The layer's inputs
// are `States` values and then the sequences. Body takes those values and one step of each sequence. It gives
// their next values, and one step of each `Collected` tensor. The layer gives the last values, and those
// tensors. A last input that is an int32_t scalar says how many of the steps to run.
template <class Body, int States, class... Collected>
struct Scan {
  static constexpr const char* name = "Scan";
  static constexpr int output_count() { return States + sizeof...(Collected); }

  static constexpr Inference infer(Inputs inputs, int output) {
    if (inputs.count > States && inputs[inputs.count - 1] == TensorInfo{ElementType::int32}) --inputs.count;
    if (inputs.count <= States) return "takes its states and at least one sequence";
    const TensorInfo collected[] = {Collected::info..., inputs[States]};
    const auto fits = [&](const TensorInfo& one) {
      return one.shape.rank > 0 && one.shape[0] == inputs[States].shape[0];
    };
    bool all_fit = true;
    for (const TensorInfo& one : collected) all_fit = all_fit && fits(one);
    for (int i = States; i < inputs.count; ++i) all_fit = all_fit && fits(inputs[i]);
    if (!all_fit) return "the sequences must have the same first dimension";
    return output < States ? inputs[output] : collected[output - States];
  }
};

// Inputs: a condition, the result if it holds, and the result if it does not. Layers that follow the
// condition, and that only one of the two results needs, run only when that one is chosen.
struct If {
  static constexpr const char* name = "If";
  static constexpr Traits traits() { return {.choice = {.condition = 0, .if_true = 1, .if_false = 2}}; }

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 3) return "takes a condition and two results";
    if (inputs[0].type != ElementType::boolean || inputs[0].shape.elements() != 1)
      return "the condition must be one bool";
    return inputs[1] == inputs[2] ? Inference(inputs[1]) : "the two results differ in type or shape";
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return Select::check_numbers(inputs, numbers);
  }
};

// Gives its first input. Unless the second, a bool, holds, the run fails without computing the first.
struct Require {
  static constexpr const char* name = "Require";
  static constexpr const char* failure =
      "the inputs ask for a shape, a branch or a value that this model was not built for";
  static constexpr Traits traits() {
    return {.keeps_quantization = true, .choice = {.condition = 1, .if_true = 0}};
  }

  static constexpr Inference infer(Inputs inputs) {
    if (const Status status = detail::check_movable(inputs, 2); !status.ok()) return status;
    return inputs[1] == TensorInfo{ElementType::boolean} ? Inference(inputs[0])
                                                         : "the second input must be one bool";
  }
};

}  // namespace ingot::inline INGOT_ISA

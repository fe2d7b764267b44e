// The int8 sum of several tensors, rounded once, as TFLite Micro computes it.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// The inputs have one shape, one scale and one zero point.
struct AddNOptions {
  // The sum has one more term, whose stored value is 0. TFLite Micro's has, which shows if the zero point is
  // not 0.
  bool extra_term = false;
  INGOT_FIELDS(extra_term)

  static constexpr const char* name = "AddN";

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count < 1 || inputs.count > 15) return "takes 1 to 15 inputs";
    for (int i = 0; i < inputs.count; ++i) {
      if (inputs[i] != TensorInfo{ElementType::qasymm_s8, inputs[0].shape})
        return "the inputs must be QAsymmS8, and have one shape";
    }
    return inputs[0];
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    for (int i = 1; i < inputs.count; ++i) {
      if (!detail::same_quantization(numbers.input(i), numbers.input()))
        return "the inputs must have the same scale and zero point";
    }
    return {};
  }
};

template <AddNOptions Options = AddNOptions{}>
struct AddN {
  static constexpr AddNOptions options = Options;
};

namespace detail {

// Takes the sum of AddN's stored values to its output.
struct TermRescale {
  static constexpr std::int32_t gain = 1 << (BinaryRescales::headroom - 1);
  std::int32_t offset;
  Rescale rescale;
  OutputRange<> range;

  static constexpr TermRescale of(const Quantization& input, const Quantization& output, int terms) {
    return {-input.zero_point * terms, Rescale::of(input.scale / (gain * double{output.scale})),
            OutputRange<>::of(output)};
  }
  constexpr std::int8_t operator()(std::int32_t sum) const { return range(rescale((sum + offset) * gain)); }
};

}  // namespace detail

}  // namespace ingot::inline INGOT_ISA

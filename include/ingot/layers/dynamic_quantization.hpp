// Quantization in a range that is found at run time.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/layers/input_rounding.hpp"

namespace ingot::inline INGOT_ISA {

// It cuts a float tensor into `ranges` equal runs, and rounds each to 8 bits. Outputs: those as int8_t, and
// each run's scale and zero point as floats of [ranges, 2]. A convolution or a fully connected layer takes
// the first as its data and the second as its fourth input, multiplies in integers, and gives floats.
//
// With one range, an optional int32_t scalar says how many elements are real. The others stay undefined.
struct DynamicQuantizationOptions {
  InputRounding rounding = InputRounding::ties_to_even;
  int ranges = 1;
  INGOT_FIELDS(rounding, ranges)

  static constexpr const char* name = "QuantizeDynamically";
  static constexpr int output_count() { return 2; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs, int output) const {
    if (inputs.count != 1 &&
        (inputs.count != 2 || ranges != 1 || inputs[1] != TensorInfo{ElementType::int32}))
      return "takes one input, and with one range an optional int32_t scalar";
    if (inputs[0].type != ElementType::float32) return "the input must be float";
    if (rounding == InputRounding::none) return "it needs a `rounding`";
    if (ranges < 1 || inputs[0].shape.elements() % ranges != 0) return "`ranges` must divide the input";
    return output == 0 ? TensorInfo{ElementType::int8, inputs[0].shape}
                       : TensorInfo{ElementType::float32, {ranges, 2}};
  }
};

template <DynamicQuantizationOptions Options = DynamicQuantizationOptions{}>
struct QuantizeDynamically {
  static constexpr DynamicQuantizationOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

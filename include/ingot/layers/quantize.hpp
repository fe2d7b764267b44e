// Conversions between float and quantized tensors, and from one quantization to another.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct ConvertOptions {
  ElementType to = ElementType::float32;

  [[nodiscard]] constexpr const char* name() const { return is_quantized(to) ? "Quantize" : "Dequantize"; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    for (const ElementType type : {inputs[0].type, to}) {
      if (type == ElementType::int32 || type == ElementType::qsymm_s8) {
        return "converts between float, QAsymmS8, QAsymmU8 and QSymmS16 only";
      }
    }
    if (!is_quantized(to) && !is_quantized(inputs[0].type)) return "the input must be quantized";
    return TensorInfo{to, inputs[0].shape};
  }
};

template <ConvertOptions Options>
struct Convert {
  static constexpr ConvertOptions options = Options;
};

template <Element To>
using Quantize = Convert<ConvertOptions{element_type<To>}>;

using Dequantize = Convert<ConvertOptions{}>;

namespace detail {

template <class From, class To>
struct Conversion {
  Quantization input;
  Quantization output;
  Rescale ratio;

  static constexpr Conversion of(const OperandNumbers& numbers) {
    Conversion conversion{numbers.input(), numbers.output(), {}};
    if (std::is_integral_v<From> && std::is_integral_v<To>) {
      conversion.ratio = Rescale::of(double{conversion.input.scale} / double{conversion.output.scale});
    }
    return conversion;
  }

  constexpr To operator()(From value) const {
    if constexpr (std::is_same_v<From, float>)
      return output.quantize<To>(value);
    else if constexpr (std::is_same_v<To, float>)
      return input.dequantize(value);
    else
      return OutputRange<To>{output.zero_point}(ratio(value - input.zero_point));
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

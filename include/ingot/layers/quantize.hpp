// Conversions between element types, and from one quantization to another.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

enum class Rounding : std::uint8_t {
  ties_away,
  ties_to_even,  // from float, as in ONNX
  in_float       // between 8-bit types, as inside TFLite's uint8 concatenation
};

struct ConvertOptions {
  ElementType to = ElementType::float32;
  Rounding rounding = Rounding::ties_away;

  [[nodiscard]] constexpr const char* name() const { return is_quantized(to) ? "Quantize" : "Dequantize"; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    const ElementType from = inputs[0].type;
    for (const ElementType type : {from, to}) {
      if (type == ElementType::qsymm_s8 || (!is_quantized(type) && type != ElementType::float32))
        return "converts between float and quantized activations only";
    }
    if (!is_quantized(to) && !is_quantized(from)) return "the input must be quantized";
    if (rounding == Rounding::ties_to_even && is_quantized(from)) return "this rounding needs a float input";
    if (rounding == Rounding::in_float && size_of(from) + size_of(to) != 2)
      return "this rounding needs 8-bit types";
    return TensorInfo{to, inputs[0].shape};
  }
};

template <ConvertOptions Options>
struct Convert {
  static constexpr ConvertOptions options = Options;
};

template <Element To, Rounding How = Rounding::ties_away>
using Quantize = Convert<ConvertOptions{element_type<To>, How}>;

using Dequantize = Convert<ConvertOptions{}>;

// Converts the stored values, whatever their scale. Floats are cut towards zero and saturate, and
// integers wrap.
struct CastOptions {
  ElementType to = ElementType::float32;

  static constexpr const char* name = "Cast";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    return TensorInfo{to, inputs[0].shape};
  }
};

template <Element To>
struct Cast {
  static constexpr CastOptions options{element_type<To>};
};

namespace detail {

struct ConversionScales {
  float input_scale;
  std::int32_t input_zero_point;
  float output_scale;
  std::int32_t output_zero_point;
  Rescale ratio;  // if both sides are quantized

  static constexpr ConversionScales of(const OperandNumbers& numbers) {
    const Quantization from = numbers.input();
    const Quantization to = numbers.output();
    const bool both = from.scale > 0 && to.scale > 0;
    return {from.scale, from.zero_point, to.scale, to.zero_point,
            both ? Rescale::of(double{from.scale} / double{to.scale}) : Rescale{}};
  }
};

template <class From, class To, Rounding How = Rounding::ties_away>
struct Conversion {
  Quantization input;
  Quantization output;
  Rescale ratio;

  static constexpr Conversion of(const ConversionScales& scales) {
    return {{scales.input_scale, scales.input_zero_point},
            {scales.output_scale, scales.output_zero_point},
            scales.ratio};
  }
  static constexpr Conversion of(const OperandNumbers& numbers) { return of(ConversionScales::of(numbers)); }

  constexpr To operator()(From value) const {
    if constexpr (How == Rounding::ties_to_even) {
      return Quantization{1, output.zero_point}.quantize<To>(
          round_to_even(quotient<float>(value, output.scale)));
    } else if constexpr (How == Rounding::in_float) {
      constexpr int lowest = std::numeric_limits<From>::min();
      const float factor = product(input.scale, quotient(1.0F, output.scale));
      const float bias = product(static_cast<float>(lowest - input.zero_point), factor);
      return Quantization{1, output.zero_point}.quantize<To>(
          product(static_cast<float>(value - lowest), factor) + bias);
    } else if constexpr (std::is_same_v<From, float>) {
      return output.quantize<To>(value);
    } else if constexpr (std::is_same_v<To, float>) {
      return input.dequantize(value);
    } else {
      return OutputRange<To>{output.zero_point}(ratio(value - input.zero_point));
    }
  }
};

// A float beyond an integer type saturates, and NaN becomes 0.
template <class To, class From>
constexpr To cast(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (!std::is_integral_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<From>) {
    return static_cast<To>(value);
  } else {
    using Limits = std::numeric_limits<To>;
    const float real = value;
    if (real != real) return 0;
    if (real >= static_cast<float>(Limits::max())) return Limits::max();
    return static_cast<To>(max(real, static_cast<float>(Limits::min())));
  }
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

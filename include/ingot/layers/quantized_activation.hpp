// The integer forms of the functions of one element.
#pragma once

#include "ingot/core/fixed_point_functions.hpp"
#include "ingot/layers/activation.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Outside its domain, a function gives what its limit there saturates to.
struct ConstantMaths {
  static constexpr float huge = 1e20F;
  static constexpr float exp(float x) { return static_cast<float>(detail::exp(min(x, 46.0F))); }
  static constexpr float expm1(float x) { return static_cast<float>(detail::expm1(x)); }
  static constexpr float tanh(float x) { return static_cast<float>(detail::tanh(x)); }
  static constexpr float erf(float x) { return static_cast<float>(1 - detail::erfc(x)); }
  static constexpr float erfc(float x) { return static_cast<float>(detail::erfc(x)); }
  static constexpr float sqrt(float x) { return x > 0 ? static_cast<float>(detail::sqrt(x)) : 0; }
  static constexpr float log(float x) { return x > 0 ? static_cast<float>(detail::log(x)) : -huge; }
  static constexpr float log1p(float x) { return static_cast<float>(detail::log(1.0 + x)); }
  static constexpr float sin(float x) { return static_cast<float>(detail::sin(x)); }
  static constexpr float cos(float x) { return static_cast<float>(detail::sin(x + 1.5707963267948966)); }
  static constexpr float reciprocal(float x) {
    return max(x, -x) > 1 / huge ? quotient(1.0F, x) : x < 0 ? -huge : huge;
  }
};

// TFLite computes this one in 16-bit fixed point, and its roundings show in the result.
constexpr std::int32_t quantized_hard_swish(std::int32_t centered, float input_scale, float output_scale) {
  const auto saturate = [](std::int32_t value) { return clamp<std::int32_t>(value, INT16_MIN, INT16_MAX); };
  const auto multiply_q15 = [&](std::int32_t value, const Rescale& factor) {
    const std::int32_t narrow = saturate(((factor.multiplier >> 15) + 1) >> 1);
    return saturate((value * narrow + (1 << 14)) >> 15);
  };
  const std::int32_t fine = centered * 128;
  const Rescale to_output = Rescale::of(quotient(input_scale / 128, output_scale));
  const Rescale to_gate = Rescale::of(quotient(input_scale / 128, 3.0F / 32768));

  // The gate is x / 3, saturated to [-1, 1] and then moved to [0, 1].
  std::int32_t gate = multiply_q15(saturate(saturating_shift_left(fine, max(to_gate.shift - 1, 0))), to_gate);
  gate = to_gate.shift > 0 ? saturate(gate * 2) : rounding_shift_right(gate, -to_gate.shift);
  gate = (gate + (1 << 15)) >> 1;

  const std::int32_t product = gate * multiply_q15(fine, to_output) / (1 << 15);
  return to_output.shift > 0 ? saturating_shift_left(product, to_output.shift)
                             : rounding_shift_right(product, -to_output.shift);
}

// Zero gives the largest value. So do negative inputs, at which TFLite stops.
constexpr std::int32_t quantized_rsqrt(std::int32_t centered, float input_scale, float output_scale) {
  if (centered <= 0) return INT16_MAX;
  constexpr int fraction_bits = 20;
  const Rescale root = inverse_square_root(centered);
  const std::int32_t fine = Rescale{root.multiplier, root.shift + fraction_bits}(1);
  const Rescale factor =
      Rescale::of(1 / double{max(product(ConstantMaths::sqrt(input_scale), output_scale), 0x1p-126F)});
  return Rescale{factor.multiplier, factor.shift - fraction_bits}(fine);
}

// A function that is a straight line on each side of zero.
template <class T>
struct TwoSlopes {
  std::int32_t zero_point;
  Rescale below;
  Rescale above;
  std::int32_t mirrors;  // a word, so that the struct has no padding
  OutputRange<T> range;

  static constexpr bool can_be(const UnaryOptions& options) {
    return options.function <= Function::leaky_relu || options.function == Function::abs;
  }
  static constexpr TwoSlopes of(const UnaryOptions& options, const Quantization& input,
                                const Quantization& output) {
    const float slope = options.function == Function::leaky_relu ? options.alpha : 1;
    return {input.zero_point, Rescale::of(quotient(input.scale * slope, output.scale)),
            Rescale::of(quotient(input.scale, output.scale)), options.function == Function::abs ? 1 : 0,
            OutputRange<T>::of(output, options.limits())};
  }
  constexpr T operator()(std::int32_t value) const {
    const std::int32_t centered = value - zero_point;
    return range(centered >= 0 ? above(centered) : below(mirrors != 0 ? -centered : centered));
  }
};

// The 8-bit form of a function. Kernels tabulate it.
template <class T>
constexpr T activate(const UnaryOptions& options, const Quantization& input, const Quantization& output,
                     T value) {
  if (TwoSlopes<T>::can_be(options)) return TwoSlopes<T>::of(options, input, output)(value);
  const std::int32_t centered = value - input.zero_point;
  const OutputRange<T> range{output.zero_point};
  if (options.function == Function::hard_swish)
    return range(quantized_hard_swish(centered, input.scale, output.scale));
  if (options.function == Function::rsqrt) return range(quantized_rsqrt(centered, input.scale, output.scale));
  const float real = settled(activate<ConstantMaths>(options, settled(input.dequantize(value))));
  return range(saturate_to_int32(round_to_integer(product(real, quotient(1.0F, output.scale)))));
}

// The 16-bit form of any function.
constexpr std::int16_t activation_knot(const UnaryOptions& options, float input_scale, float output_scale,
                                       int index) {
  return knot_of([&](float x) { return activate<ConstantMaths>(options, x); },
                 product(input_scale, INT16_MIN), product(input_scale, INT16_MAX),
                 quotient(65536.0F, output_scale * 65535), index);
}

// TFLite's 16-bit sigmoid and tanh share one table of the sigmoid, in steps of 1/24.
struct SigmoidCurve {
  std::int32_t multiplier = 0;
  int shift = 0;
  Rescale to_output;

  static constexpr std::uint16_t knot(int index) {
    const auto at = [](double step) { return 65536 / (1 + exp(-step / 24)); };
    const double sag = (at(index) + at(index + 1)) / 2 - at(index + 0.5);
    return static_cast<std::uint16_t>(index == 255 ? 65535 : round_to_integer(at(index) - sag / 2));
  }

  static constexpr SigmoidCurve of(float input_scale, float output_scale) {
    double factor = min(double{input_scale} * 4096 * 3, 32767.0);
    int shift = 0;
    for (; shift < 30; ++shift) {
      if (!(factor <= 32767.0 / 2)) break;
      factor *= 2;
    }
    return {static_cast<std::int32_t>(factor), shift, Rescale::of(0x1p-15 / double{output_scale})};
  }

  constexpr std::int16_t operator()(const std::uint16_t* knots, bool is_tanh, std::int32_t value) const {
    const std::int32_t x = (value * multiplier + (1 << shift >> 1)) >> shift;
    const int bits = is_tanh ? 8 : 9;
    const std::int32_t size = max(x, -x);
    const std::int32_t step = size >> bits;
    const std::int32_t curve =
        step >= 255 ? (is_tanh ? 0xffff : 0xfffe) << bits
                    : (knots[step] << bits) + (size - (step << bits)) * (knots[step + 1] - knots[step]);
    const std::int32_t q15 = is_tanh ? (x >= 0 ? curve - (1 << 23) + 128 : (1 << 23) - curve + 127) >> 8
                                     : (x >= 0 ? curve + 512 : (1 << 25) - curve + 511) >> 10;
    return OutputRange<std::int16_t>{}(to_output(q15));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

// Activations: functions of one element.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct UnaryOptions {
  Function function = Function::clamp;
  Clamp bounds = Clamp::none;  // of Function::clamp
  float alpha = 0;             // of Function::leaky_relu

  [[nodiscard]] constexpr const char* name() const {
    constexpr const char* clamps[] = {"Identity", "Relu", "Relu6", "ReluN1To1", "Relu0To1"};
    constexpr const char* others[] = {"",    "LeakyRelu", "Sigmoid",  "Tanh", "HardSwish",
                                      "Elu", "Gelu",      "GeluTanh", "Rsqrt"};
    return function == Function::clamp ? clamps[static_cast<int>(bounds)]
                                       : others[static_cast<int>(function)];
  }
  [[nodiscard]] constexpr Traits traits() const {
    return {.is_elementwise = true, .is_clamp = function == Function::clamp, .activation = bounds};
  }
  static constexpr Inference infer(Inputs inputs) {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    return inputs[0];
  }

  [[nodiscard]] constexpr const char* family() const {
    return function == Function::rsqrt ? "ElementwiseUnary" : "Activation";
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    switch (function) {
      case Function::clamp:
        return attributes.activation(bounds);
      case Function::leaky_relu:
        return attributes.activation("LeakyReLu", alpha);
      case Function::tanh:
        return attributes.activation("TanH", 1, 1);
      case Function::elu:
        return attributes.activation("Elu", 1);
      case Function::rsqrt:
        return attributes("UnaryOperation", name());
      default:
        return attributes.activation(name());
    }
  }
};

template <UnaryOptions Options>
struct Unary {
  static constexpr UnaryOptions options = Options;
};

using Relu = Unary<UnaryOptions{.bounds = relu}>;
using Relu6 = Unary<UnaryOptions{.bounds = relu6}>;
using ReluN1To1 = Unary<UnaryOptions{.bounds = relu_n1_to_1}>;
using Relu0To1 = Unary<UnaryOptions{.bounds = relu_0_to_1}>;
using Sigmoid = Unary<UnaryOptions{Function::sigmoid}>;
using Tanh = Unary<UnaryOptions{Function::tanh}>;
using HardSwish = Unary<UnaryOptions{Function::hard_swish}>;
using Elu = Unary<UnaryOptions{Function::elu}>;
using Gelu = Unary<UnaryOptions{Function::gelu}>;
using GeluTanh = Unary<UnaryOptions{Function::gelu_tanh}>;
using Rsqrt = Unary<UnaryOptions{Function::rsqrt}>;

struct LeakyReluOptions {
  float alpha = 0.2F;
};

template <LeakyReluOptions Options = LeakyReluOptions{}>
using LeakyRelu = Unary<UnaryOptions{.function = Function::leaky_relu, .alpha = Options.alpha}>;

namespace detail {

struct ConstantMaths {
  static constexpr float exp(float x) { return static_cast<float>(detail::exp(x)); }
  static constexpr float expm1(float x) { return static_cast<float>(detail::expm1(x)); }
  static constexpr float tanh(float x) { return static_cast<float>(detail::tanh(x)); }
  static constexpr float erfc(float x) { return static_cast<float>(detail::erfc(x)); }
  static constexpr float sqrt(float x) { return static_cast<float>(detail::sqrt(x)); }
};

template <class Maths>
constexpr float activate(const UnaryOptions& options, float x) {
  switch (options.function) {
    case Function::clamp:
      return bounds_of(options.bounds)(x);
    case Function::leaky_relu:
      return x > 0 ? x : x * options.alpha;
    case Function::sigmoid:
      return 1 / (1 + Maths::exp(-x));
    case Function::tanh:
      return Maths::tanh(x);
    case Function::hard_swish:
      return x * clamp(x + 3, 0.0F, 6.0F) / 6;
    case Function::elu:
      return x < 0 ? Maths::expm1(x) : x;
    case Function::gelu:
      return 0.5F * x * Maths::erfc(-x * sqrt_half);
    case Function::gelu_tanh: {
      // In double, so that a fused multiply-add at run time cannot change a table entry.
      const double inner = double{gelu_gain} * (x + double{gelu_cubic} * x * x * x);
      return 0.5F * x * (1 + Maths::tanh(static_cast<float>(inner)));
    }
    case Function::rsqrt:
      return 1 / Maths::sqrt(x);
  }
  return x;
}

// TFLite computes this one in 16-bit fixed point, and its roundings show in the result.
constexpr std::int32_t quantized_hard_swish(std::int32_t centered, float input_scale, float output_scale) {
  const auto saturate = [](std::int32_t value) { return clamp<std::int32_t>(value, INT16_MIN, INT16_MAX); };
  const auto multiply_q15 = [&](std::int32_t value, const Rescale& factor) {
    const std::int32_t narrow = saturate(((factor.multiplier >> 15) + 1) >> 1);
    return saturate((value * narrow + (1 << 14)) >> 15);
  };
  const std::int32_t fine = centered * 128;
  const Rescale to_output = Rescale::of(double{input_scale / 128 / output_scale});
  const Rescale to_gate = Rescale::of(double{input_scale / 128 / (3.0F / 32768)});

  // The gate is x / 3, saturated to [-1, 1] and then moved to [0, 1].
  std::int32_t gate = multiply_q15(saturate(saturating_shift_left(fine, max(to_gate.shift - 1, 0))), to_gate);
  gate = to_gate.shift > 0 ? saturate(gate * 2) : rounding_shift_right(gate, -to_gate.shift);
  gate = (gate + (1 << 15)) >> 1;

  const std::int32_t product = gate * multiply_q15(fine, to_output) / (1 << 15);
  return to_output.shift > 0 ? saturating_shift_left(product, to_output.shift)
                             : rounding_shift_right(product, -to_output.shift);
}

// 1 / sqrt(value) for 1 to 2^29, by five of Newton's steps in TFLite's fixed point: three integer bits.
constexpr Rescale inverse_square_root(std::int32_t value) {
  if (value == 1) return {INT32_MAX, 0};
  int shift = -11;
  for (; value < 1 << 27; value *= 4) ++shift;
  const std::int32_t half_value = rounding_shift_right(value / 2, 1);
  std::int32_t x = 1 << 28;
  for (int round = 0; round < 5; ++round) {
    const std::int32_t cube = saturating_shift_left(multiply_q31(multiply_q31(x, x), x), 6);
    x = saturating_shift_left(multiply_q31(3 << 27, x) - multiply_q31(half_value, cube), 3);
  }
  constexpr std::int32_t sqrt_half_q31 = 1518500250;
  return {saturating_shift_left(multiply_q31(x, sqrt_half_q31), max(shift, 0)), min(shift, 0)};
}

// Zero gives the largest value. So do negative inputs, at which TFLite stops.
constexpr std::int32_t quantized_rsqrt(std::int32_t centered, float input_scale, float output_scale) {
  if (centered <= 0) return INT16_MAX;
  constexpr int fraction_bits = 20;
  const Rescale root = inverse_square_root(centered);
  const std::int32_t fine = Rescale{root.multiplier, root.shift + fraction_bits}(1);
  const Rescale factor =
      Rescale::of(1 / double{max(ConstantMaths::sqrt(input_scale) * output_scale, 0x1p-126F)});
  return Rescale{factor.multiplier, factor.shift - fraction_bits}(fine);
}

// The int8 form of an activation. Kernels tabulate it.
constexpr std::int8_t activate(const UnaryOptions& options, const Quantization& input,
                               const Quantization& output, std::int32_t value) {
  const std::int32_t centered = value - input.zero_point;
  const auto range = OutputRange<>::of(output, options.bounds);
  if (options.function == Function::hard_swish) {
    return range(quantized_hard_swish(centered, input.scale, output.scale));
  }
  if (options.function == Function::rsqrt) return range(quantized_rsqrt(centered, input.scale, output.scale));
  if (options.function == Function::clamp || options.function == Function::leaky_relu) {
    const float slope = options.function == Function::leaky_relu && centered < 0 ? options.alpha : 1;
    return range(Rescale::of(double{input.scale * slope / output.scale})(centered));
  }
  const float real = activate<ConstantMaths>(options, input.dequantize(value));
  return range(saturate_to_int32(round_to_integer(real * (1 / output.scale))));
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

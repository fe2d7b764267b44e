// Activations, and the other functions of one element.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/core/inlining.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct UnaryOptions {
  Function function = Function::clamp;
  Clamp bounds = Clamp::none;  // of Function::clamp
  float alpha = 1;
  float beta = 1;

  [[nodiscard]] constexpr bool has_coefficients() const { return alpha != 1 || beta != 1; }

  [[nodiscard]] constexpr const char* name() const {
    constexpr const char* clamps[] = {"Identity", "Relu", "Relu6", "ReluN1To1", "Relu0To1"};
    constexpr const char* others[] = {
        "",         "Clip", "LeakyRelu", "Linear", "Sigmoid",      "Tanh",   "HardSigmoid", "HardSwish",
        "Elu",      "Gelu", "GeluTanh",  "Rsqrt",  "Sqrt",         "Square", "Reciprocal",  "Abs",
        "Neg",      "Exp",  "Log",       "Erf",    "Sin",          "Cos",    "Round",       "Softplus",
        "Softsign", "Sign", "Floor",     "Ceil",   "FakeQuantize", "Tan",    "Asin",        "Acos",
        "Atan",     "Sinh", "Cosh",      "Asinh",  "Acosh",        "Atanh",  "LogicalNot"};
    if (has_coefficients() && function == Function::tanh) return "ScaledTanh";
    if (has_coefficients() && function == Function::elu) return "ScaledElu";
    return function == Function::clamp ? clamps[static_cast<int>(bounds)]
                                       : others[static_cast<int>(function)];
  }
  [[nodiscard]] constexpr Traits traits() const {
    return {.is_elementwise = true, .is_clamp = function == Function::clamp, .activation = bounds};
  }
  [[nodiscard]] constexpr detail::Bounds limits() const {
    return function == Function::clip ? detail::Bounds{alpha, beta} : detail::bounds_of(bounds);
  }
  [[nodiscard]] constexpr bool only_limits() const { return function <= Function::clip; }

  [[nodiscard]] constexpr Status check() const {
    if (!detail::is_finite(alpha) || !detail::is_finite(beta)) return "the coefficients must be finite";
    if (function == Function::fake_quantize && !(alpha < beta)) return "`low` must be below `high`";
    return bounds == Clamp::none || function == Function::clamp ? "" : "only a clamp takes `bounds`";
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    if (const Status status = check(); !status.ok()) return status;
    const ElementType type = inputs[0].type;
    if (function == Function::logical_not)
      return type == ElementType::boolean ? Inference(inputs[0]) : "the input must be bool";
    if (!detail::has_quantized_form(function))
      return type == ElementType::float32 ? Inference(inputs[0]) : "the input must be float";
    const bool on_integers = only_limits() || function == Function::abs || function == Function::negate ||
                             function == Function::sign || function == Function::square;
    if (detail::is_activation_type(type) || (on_integers && detail::is_arithmetic_integer(type)))
      return inputs[0];
    return detail::not_an_activation_type;
  }

  [[nodiscard]] constexpr const char* family() const {
    if (function == Function::fake_quantize) return "FakeQuantization";
    if (function == Function::floor) return "Floor";
    return function < Function::rsqrt || function == Function::softplus ? "Activation" : "ElementwiseUnary";
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    switch (function) {
      case Function::clamp:
        return attributes.activation(bounds);
      case Function::clip:
        return attributes.activation("BoundedReLu", beta, alpha);
      case Function::leaky_relu:
        return attributes.activation("LeakyReLu", alpha);
      case Function::linear:
      case Function::hard_sigmoid:
        return attributes.activation(name(), alpha, beta);
      case Function::tanh:
        return attributes.activation("TanH", alpha, beta);
      case Function::elu:
        return attributes.activation("Elu", alpha);
      case Function::softplus:
        return attributes.activation("SoftReLu");
      default:
        return function < Function::rsqrt ? attributes.activation(name())
                                          : attributes("UnaryOperation", name());
    }
  }
};

template <UnaryOptions Options>
struct Unary {
  static constexpr UnaryOptions options = Options;
};

using Identity = Unary<UnaryOptions{}>;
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
using Sqrt = Unary<UnaryOptions{Function::sqrt}>;
using Square = Unary<UnaryOptions{Function::square}>;
using Reciprocal = Unary<UnaryOptions{Function::reciprocal}>;
using Abs = Unary<UnaryOptions{Function::abs}>;
using Neg = Unary<UnaryOptions{Function::negate}>;
using Exp = Unary<UnaryOptions{Function::exp}>;
using Log = Unary<UnaryOptions{Function::log}>;
using Erf = Unary<UnaryOptions{Function::erf}>;
using Sin = Unary<UnaryOptions{Function::sin}>;
using Cos = Unary<UnaryOptions{Function::cos}>;
using Softplus = Unary<UnaryOptions{Function::softplus}>;
using Softsign = Unary<UnaryOptions{Function::softsign}>;
using Sign = Unary<UnaryOptions{Function::sign}>;
using Floor = Unary<UnaryOptions{Function::floor}>;
using Ceil = Unary<UnaryOptions{Function::ceil}>;
using Round = Unary<UnaryOptions{Function::round}>;
using Tan = Unary<UnaryOptions{Function::tan}>;
using Asin = Unary<UnaryOptions{Function::asin}>;
using Acos = Unary<UnaryOptions{Function::acos}>;
using Atan = Unary<UnaryOptions{Function::atan}>;
using Sinh = Unary<UnaryOptions{Function::sinh}>;
using Cosh = Unary<UnaryOptions{Function::cosh}>;
using Asinh = Unary<UnaryOptions{Function::asinh}>;
using Acosh = Unary<UnaryOptions{Function::acosh}>;
using Atanh = Unary<UnaryOptions{Function::atanh}>;
using LogicalNot = Unary<UnaryOptions{Function::logical_not}>;

struct LeakyReluOptions {
  float alpha = 0.2F;
};
struct Coefficients {
  float alpha = 1;
  float beta = 1;
};
struct Limits {
  float low = -detail::Bounds::unbounded;
  float high = detail::Bounds::unbounded;
};

template <LeakyReluOptions Options = LeakyReluOptions{}>
using LeakyRelu = Unary<UnaryOptions{.function = Function::leaky_relu, .alpha = Options.alpha}>;
// alpha * x + beta
template <Coefficients C>
using Linear = Unary<UnaryOptions{.function = Function::linear, .alpha = C.alpha, .beta = C.beta}>;
// alpha * x + beta, limited to [0, 1]
template <Coefficients C>
using HardSigmoid = Unary<UnaryOptions{.function = Function::hard_sigmoid, .alpha = C.alpha, .beta = C.beta}>;
// alpha * tanh(beta * x)
template <Coefficients C>
using ScaledTanh = Unary<UnaryOptions{.function = Function::tanh, .alpha = C.alpha, .beta = C.beta}>;
// beta * x, or below zero beta * alpha * (exp(x) - 1)
template <Coefficients C>
using ScaledElu = Unary<UnaryOptions{.function = Function::elu, .alpha = C.alpha, .beta = C.beta}>;
template <Limits L>
using Clip = Unary<UnaryOptions{.function = Function::clip, .alpha = L.low, .beta = L.high}>;
// The uint8 that stands for x in this range, as a float.
template <Limits L>
using FakeQuantize = Unary<UnaryOptions{.function = Function::fake_quantize, .alpha = L.low, .beta = L.high}>;

namespace detail {

// The functions that have a quantized form. Inlined, so that a program links only those that it uses.
template <class Maths>
INGOT_INLINE constexpr float activate(const UnaryOptions& options, float x) {
  switch (options.function) {
    case Function::leaky_relu:
      return x > 0 ? x : x * options.alpha;
    case Function::linear:
      return product(options.alpha, x) + options.beta;
    case Function::sigmoid:
      return 1 / (1 + Maths::exp(-x));
    case Function::tanh:
      return options.alpha * Maths::tanh(options.beta * x);
    case Function::hard_sigmoid:
      return clamp(product(options.alpha, x) + options.beta, 0.0F, 1.0F);
    case Function::hard_swish:
      return quotient(x * clamp(x + 3, 0.0F, 6.0F), 6);
    case Function::elu:
      return options.beta * (x < 0 ? product(options.alpha, Maths::expm1(x)) : x);
    case Function::gelu:
      return 0.5F * x * Maths::erfc(-x * sqrt_half);
    case Function::gelu_tanh: {
      // In double, so that a fused multiply-add at run time cannot change a table entry.
      const double inner = double{gelu_gain} * (x + double{gelu_cubic} * x * x * x);
      return 0.5F * x * (1 + Maths::tanh(static_cast<float>(inner)));
    }
    case Function::rsqrt:
      return Maths::reciprocal(Maths::sqrt(x));
    case Function::sqrt:
      return Maths::sqrt(x);
    case Function::square:
      return x * x;
    case Function::reciprocal:
      return Maths::reciprocal(x);
    case Function::abs:
      return x <= 0 ? 0 - x : x;
    case Function::negate:
      return -x;
    case Function::exp:
      return Maths::exp(x);
    case Function::log:
      return Maths::log(x);
    case Function::erf:
      return Maths::erf(x);
    case Function::sin:
      return Maths::sin(x);
    case Function::cos:
      return Maths::cos(x);
    case Function::softplus:
      return max(x, 0.0F) + Maths::log1p(Maths::exp(min(x, -x)));
    case Function::softsign:
      return x / (1 + max(x, -x));
    case Function::sign:
      return x > 0 ? 1 : x < 0 ? -1 : x;
    case Function::floor:
      return floor(x);
    case Function::ceil:
      return -floor(-x);
    case Function::round:
      return round_to_even(x);
    case Function::fake_quantize: {
      const float span = options.beta - options.alpha;
      const float zero_point = clamp(-options.alpha * 255 / span, -1e6F, 1e6F);
      return Quantization{span / 255, static_cast<std::int32_t>(zero_point)}.quantize<std::uint8_t>(x);
    }
    default:
      return options.limits()(x);
  }
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

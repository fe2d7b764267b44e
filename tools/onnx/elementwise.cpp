// Activations, arithmetic, comparisons and casts.
#include <cmath>

#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

template <class Own>
void function(Context& c) {
  c.give(c.b.add(Own::options, {c.input()}));
}

// Of any number of inputs.
template <class Own>
void arithmetic(Context& c) {
  int result = c.input();
  for (const int operand : c.all_inputs(1)) result = c.b.add(Own::options, {result, operand});
  c.give(result);
}

void average(Context& c) {
  int sum = c.input();
  for (const int operand : c.all_inputs(1)) sum = binary(c.b, Operation::add, sum, operand);
  c.give(binary(c.b, Operation::divide, sum, c.like(sum, static_cast<float>(c.input_count()))));
}

void power(Context& c) {
  const ElementType type = c.b.type(c.input());
  // A whole exponent keeps an integer's power exact.
  const auto is_whole = [](float value) { return value >= 0 && value <= 64 && value == std::floor(value); };
  const ModelTensor& given = c.b[c.input(1)];
  const bool in_floats = is_floating(given.info.type) &&
                         !(is_integer(type) && given.is_constant() &&
                           std::ranges::all_of(elements_of<float>(given), is_whole) && c.corrects());
  const ElementType common = in_floats ? ElementType::float32 : type;
  const int exponent = cast(c.b, c.input(1), common);
  c.give(to_exact_integer(c, binary(c.b, Operation::power, cast(c.b, c.input(), common), exponent), type));
}

void clip(Context& c) {
  constexpr float most = detail::Bounds::unbounded;
  float limits[] = {c.real("min", -most), c.real("max", most)};
  int x = c.input();
  for (const int side : {0, 1}) {
    if (!c.has_input(1 + side)) continue;
    const std::optional<float> known = scalar_value(c.b, c.input(1 + side));
    // The lower limit applies first.
    if (known && is_floating(c.b.type(x)) && (side == 1 || !c.has_input(2) || scalar_value(c.b, c.input(2))))
      limits[side] = *known;
    else
      x = binary(c.b, side == 0 ? Operation::maximum : Operation::minimum, x, c.input(1 + side));
  }
  const detail::Bounds bounds{std::max(limits[0], -most), std::min(limits[1], most)};
  if (!bounds.has_low() && !bounds.has_high()) return c.give(x);
  for (const Clamp known : {relu, relu6, relu_n1_to_1, relu_0_to_1}) {
    if (detail::bounds_of(known).low == bounds.low && detail::bounds_of(known).high == bounds.high)
      return c.give(c.b.add(UnaryOptions{.bounds = known}, {x}));
  }
  c.give(unary(c.b, Function::clip, x, bounds.low, bounds.high));
}

void celu(Context& c) {
  const float alpha = c.real("alpha", 1);
  require(alpha > 0, "alpha must be positive");
  c.give(unary(c.b, Function::elu, unary(c.b, Function::linear, c.input(), 1 / alpha, 0), 1, alpha));
}

void thresholded(Context& c) {
  const int x = c.input();
  c.give(select(c.b, binary(c.b, Operation::greater, x, c.like(x, c.real("alpha", 1))), x, c.like(x, 0)));
}

void shrink(Context& c) {
  const int x = c.input();
  const int moved =
      binary(c.b, Operation::subtract, x,
             binary(c.b, Operation::multiply, unary(c.b, Function::sign, x), c.like(x, c.real("bias", 0))));
  const int outside =
      binary(c.b, Operation::greater, unary(c.b, Function::abs, x), c.like(x, c.real("lambd", 0.5F)));
  c.give(select(c.b, outside, moved, c.like(x, 0)));
}

void is_infinite(Context& c) {
  const int x = c.input();
  const auto is = [&](const char* wanted, float value) {
    return binary(c.b, Operation::equal, x, c.like(x, c.integer(wanted, 1) != 0 ? value : NAN));
  };
  const int is_negative = is("detect_negative", -INFINITY);
  c.give(binary(c.b, Operation::logical_or, is("detect_positive", INFINITY), is_negative));
}

void convert_to(Context& c, int to) {
  c.ignore({"saturate", "round_mode"});  // of 8-bit floats
  const bool stays_known = to == double_element && c.b[c.input()].is_constant();
  const int result = cast(c.b, c.input(), stays_known ? ElementType::float32 : element_type_of(to));
  c.give(is_floating(c.b.type(result)) ? dequantize(c.b, result) : result);
}

void convert_like(Context& c) {
  const ElementType type = c.b.type(c.input(1));
  const int element = c.scope.precision(c.node.inputs[1]).element;
  const bool is_stored_as_float =
      element == float16_element || element == bfloat16_element || element == double_element;
  if (is_stored_as_float && c.corrects()) return convert_to(c, element);
  c.ignore({"saturate", "round_mode"});
  c.give(cast(c.b, c.input(), type));
}

void dropout(Context& c) {
  c.ignore({"ratio", "seed", "is_test"});
  require(!c.has_input(2) || scalar_value(c.b, c.input(2)) == 0, "training is not supported");
  c.give(c.input());
  require(!c.has_output(1) || !c.b.varies(c.input()), "its mask is not supported where a length varies");
  if (c.has_output(1))
    c.give(broadcast(c.b, c.opset() < 10 ? c.like(c.input(), 1) : scalar(c.b, 1, ElementType::boolean),
                     c.shape()),
           1);
}

void gated(Context& c, int gate) { c.give(binary(c.b, Operation::multiply, c.input(), gate)); }

// The quotient takes out what rounding 1 + x lost.
void log_of_one_plus(Context& c) {
  ModelBuilder& b = c.b;
  const int small = unary(b, Function::clip, c.input(), -0.5F, 1);
  const int kept = unary(b, Function::linear, unary(b, Function::linear, small, 1, 1), 1, -1);
  const int sum = unary(b, Function::linear, c.input(), 1, 1);
  const int lost = binary(b, Operation::subtract, small, kept);
  const int error = binary(b, Operation::divide, lost, unary(b, Function::linear, small, 1, 1));
  c.give(binary(b, Operation::add, unary(b, Function::log, sum), error));
}

void exp_minus_one(Context& c) {
  const int slope = unary(c.b, Function::tanh, unary(c.b, Function::linear, c.input(), 0.5F, 0));
  c.give(binary(c.b, Operation::multiply,
                unary(c.b, Function::linear, unary(c.b, Function::exp, c.input()), 1, 1), slope));
}

void gated_unit(Context& c) {
  c.give(binary(c.b, Operation::multiply,
                c.delegate(c.node.type == "GeGLU" ? "Gelu" : "Swish", {c.input()}).front(), c.input(1)));
}

constexpr Translator elementwise[] = {
    {"Abs", function<Abs>},
    {"Acos", function<Acos>},
    {"Acosh", function<Acosh>},
    {"Asin", function<Asin>},
    {"Asinh", function<Asinh>},
    {"Atan", function<Atan>},
    {"Atanh", function<Atanh>},
    {"Ceil", function<Ceil>},
    {"Cos", function<Cos>},
    {"Cosh", function<Cosh>},
    {"Erf", function<Erf>},
    {"Exp", function<Exp>},
    {"Floor", function<Floor>},
    {"HardSwish", function<HardSwish>},
    {"Log", function<Log>},
    {"Neg", function<Neg>},
    {"Reciprocal", function<Reciprocal>},
    {"Relu", function<Relu>},
    {"Round", function<Round>},
    {"Sigmoid", function<Sigmoid>},
    {"Sign", function<Sign>},
    {"Sin", function<Sin>},
    {"Sinh", function<Sinh>},
    {"Softplus", function<Softplus>},
    {"Softsign", function<Softsign>},
    {"Sqrt", function<Sqrt>},
    {"Tan", function<Tan>},
    {"Tanh", function<Tanh>},
    {"Add", arithmetic<Add>},
    {"And", arithmetic<LogicalAnd>},
    {"Cast", [](Context& c) { convert_to(c, c.integer("to")); }},
    {"CastLike", convert_like},
    {"Celu", celu},
    {"Clip", clip},
    {"Div", arithmetic<Div>},
    {"Dropout", dropout},
    {"Elu", [](Context& c) { c.give(unary(c.b, Function::elu, c.input(), c.real("alpha", 1))); }},
    {"Equal", arithmetic<Equal>},
    {"Expm1", exp_minus_one},
    {"GeGLU", gated_unit},
    {"Gelu",
     [](Context& c) {
       const bool is_exact = c.choice("approximate", {"none", "tanh"}) == "none";
       c.give(unary(c.b, is_exact ? Function::gelu : Function::gelu_tanh, c.input()));
     }},
    {"Greater", arithmetic<Greater>},
    {"GreaterOrEqual", arithmetic<GreaterEqual>},
    {"HardSigmoid",
     [](Context& c) {
       c.give(unary(c.b, Function::hard_sigmoid, c.input(), c.real("alpha", 0.2F), c.real("beta", 0.5F)));
     }},
    {"Identity", [](Context& c) { c.give(c.input()); }},
    {"IsInf", is_infinite},
    {"IsNaN", [](Context& c) { c.give(binary(c.b, Operation::not_equal, c.input(), c.input())); }},
    {"LeakyRelu",
     [](Context& c) { c.give(unary(c.b, Function::leaky_relu, c.input(), c.real("alpha", 0.01F))); }},
    {"Less", arithmetic<Less>},
    {"LessOrEqual", arithmetic<LessEqual>},
    {"Log1p", log_of_one_plus},
    {"Max", arithmetic<Maximum>},
    {"Mean", average},
    {"Min", arithmetic<Minimum>},
    {"Mish",
     [](Context& c) { gated(c, unary(c.b, Function::tanh, unary(c.b, Function::softplus, c.input()))); }},
    {"Mod",
     [](Context& c) {
       c.give(binary(c.b, c.integer("fmod", 0) != 0 ? Operation::remainder : Operation::floor_modulo,
                     c.input(), c.input(1)));
     }},
    {"Mul", arithmetic<Mul>},
    {"Not", function<LogicalNot>},
    {"Or", arithmetic<LogicalOr>},
    {"PRelu", arithmetic<Prelu>},
    {"Pow", power},
    {"Selu",
     [](Context& c) {
       c.give(
           unary(c.b, Function::elu, c.input(), c.real("alpha", 1.67326319F), c.real("gamma", 1.05070102F)));
     }},
    {"Shrink", shrink},
    {"Sub", arithmetic<Sub>},
    {"Sum", arithmetic<Add>},
    {"SwiGLU", gated_unit},
    {"Swish",
     [](Context& c) {
       gated(c,
             unary(c.b, Function::sigmoid, unary(c.b, Function::linear, c.input(), c.real("alpha", 1), 0)));
     }},
    {"ThresholdedRelu", thresholded},
    {"Where", [](Context& c) { c.give(select(c.b, c.input(), c.input(1), c.input(2))); }},
    {"Xor", arithmetic<NotEqual>},
};

}  // namespace

std::span<const Translator> elementwise_translators() { return elementwise; }

}  // namespace ingot::tool::onnx

// Arithmetic, comparisons and conversions.
#include <cmath>

#include "messages.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

template <class Own>
void function(Context& c) {
  c.emit(Own::options, {c.input(0)});
}

template <class Own, class Stored = void>
void arithmetic(Context& c) {
  BinaryOptions options = Own::options;
  if constexpr (!std::is_void_v<Stored>) options.activation = clamp_of(c.option(&Stored::activation));
  const Ids inputs = {c.input(0, "a"), c.input(1, "b")};
  if constexpr (requires { &Stored::shifts; })
    options.shifts = c.b.type(inputs[0]) == ElementType::qsymm_s16 && c.option(&Stored::shifts);
  c.emit(options, inputs);
}

// TFLite picks among the stored values, whatever their scales.
template <class Own>
void extreme(Context& c) {
  const ModelTensor output = c.declared_output();
  Ids inputs = {c.input(0, "a"), c.input(1, "b")};
  for (int& input : inputs) {
    if (c.b.type(input) == output.info.type && c.b[input].scaling() != output.scaling() && c.corrects())
      input = cast(c.b, input, output.info.type, output.scaling());
  }
  c.emit(Own::options, inputs);
}

// The converter leaves the slopes of an int16 layer in 8 bits.
void prelu(Context& c) {
  Ids inputs = {c.input(0, "a"), c.input(1, "b")};
  if (c.b.type(inputs[0]) == ElementType::qsymm_s16 && c.b.type(inputs[1]) == ElementType::qasymm_s8)
    inputs[1] = c.b.add(ConvertOptions{ElementType::qsymm_s16}, {inputs[1]}, {c.b[inputs[1]].scale, 0});
  c.emit(Prelu::options, inputs);
}

void leaky_relu(Context& c) {
  c.emit(UnaryOptions{.function = Function::leaky_relu, .alpha = c.options<wire::LeakyRelu>().alpha()},
         {c.input(0)});
}

void gelu(Context& c) {
  c.emit(c.option(&wire::Gelu::approximate) ? GeluTanh::options : Gelu::options, {c.input(0)});
}

// For an operator whose layers know nothing of its output's scale.
int unquantized_input(Context& c) {
  require(!is_quantized(c.b.type(c.input(0))), "its input must not be quantized");
  return c.input(0);
}

void add_all(Context& c) {
  if (const ModelTensor& first = c.b[c.input(0)]; first.info.type == ElementType::qasymm_s8) {
    if (first.zero_point != 0)
      warn("'", c.b.scope(),
           "' gives TFLite Micro's ADD_N, which takes its inputs' zero point off once too often");
    return c.emit(AddNOptions{.extra_term = true}, c.all_inputs());
  }
  int sum = unquantized_input(c);
  for (const int term : c.all_inputs(1)) sum = binary(c.b, Operation::add, sum, term);
  c.give(sum);
}

// The first form's condition may have one value per row.
template <bool Broadcasts>
void selection(Context& c) {
  int condition = c.input(0);
  const Shape& shape = c.b.shape(condition);
  const int rank = c.b.shape(c.input(1)).rank;
  if (!Broadcasts && shape.rank == 1 && rank > 1)
    condition = reshape(c.b, condition, shape.then(filled(rank, 1), 1, rank));
  const ModelTensor output = c.declared_output();
  const auto value = [&](int position) {
    return cast(c.b, c.input(position), output.info.type, output.scaling());
  };
  c.emit(Select{}, {condition, value(1), value(2)});
}

void quantize(Context& c) {
  const FileTensor output = c.translation.file.tensor(c.output_index());
  if (output.element != Element::int32 || output.scales.empty())
    return c.emit(ConvertOptions{c.declared_output().info.type}, {c.input(0)});
  const std::int32_t zero_point =
      output.zero_points.empty() ? 0 : detail::saturate_to_int32(output.zero_points[0]);
  c.give(c.b.add(ConvertOptions{ElementType::qsymm_s32}, {c.input(0)}, {output.scales[0], zero_point}));
}

void to_real(Context& c) {
  const FileTensor source = c.declared_input(0);
  if (!source.data.empty()) return c.give(c.b.add_constant(real_values_of(source)));
  require(!is_integer(c.b.type(c.input(0))), "its input has no scale");
  c.give(dequantize(c.b, c.input(0)));
}

// The file gives a sparse constant whole, so its readers take that.
void densify(Context& c) {
  require(!c.declared_input(0).data.empty(), "its input must be a constant");
  c.translation.densified[c.output_index()] = c.input_index(0);
}

void convert_type(Context& c) {
  const ModelTensor output = c.declared_output();
  c.give(cast(c.b, c.input(0), output.info.type, output.scaling()));
}

// Rounds to the steps of a range that is moved to hold zero.
void fake_quantize(Context& c) {
  const auto& stored = c.options<wire::FakeQuant>();
  require(stored.bits() >= 2 && stored.bits() <= 16 && stored.low() < stored.high(),
          "its range or its bits are not valid");
  const auto steps = static_cast<float>((1 << stored.bits()) - (stored.narrow() ? 2 : 1));
  const float scale = (stored.high() - stored.low()) / steps;
  const float low = -std::round(std::clamp(-stored.low() / scale, 0.0F, steps)) * scale;
  const int limited = unary(c.b, Function::clip, unquantized_input(c), low, low + steps * scale);
  const int step =
      unary(c.b, Function::floor,
            unary(c.b, Function::linear, unary(c.b, Function::linear, limited, 1, -low), 1 / scale, 0.5F));
  c.give(unary(c.b, Function::linear, step, scale, low));
}

constexpr Translator elementwise[] = {
    {"ABS", "abs", function<Abs>},
    {"ADD", "add", arithmetic<Add, wire::Add>},
    {"ADD_N", "add", add_all},
    {"ATAN2", "atan", arithmetic<Atan2>},
    {"CAST", "cast", convert_type},
    {"CEIL", "ceil", function<Ceil>},
    {"COS", "cos", function<Cos>},
    {"DENSIFY", "densify", densify},
    {"DEQUANTIZE", "dequantize", to_real},
    {"DIV", "div", arithmetic<Div, wire::Div>},
    {"ELU", "elu", function<Elu>},
    {"EQUAL", "equal", arithmetic<Equal>},
    {"EXP", "exp", function<Exp>},
    {"FAKE_QUANT", "steps", fake_quantize},
    {"FLOOR", "floor", function<Floor>},
    {"FLOOR_DIV", "div", arithmetic<FloorDiv>},
    {"FLOOR_MOD", "mod", arithmetic<FloorMod>},
    {"GELU", "gelu", gelu},
    {"GREATER", "greater", arithmetic<Greater>},
    {"GREATER_EQUAL", "greater", arithmetic<GreaterEqual>},
    {"HARD_SWISH", "swish", function<HardSwish>},
    {"LEAKY_RELU", "relu", leaky_relu},
    {"LESS", "less", arithmetic<Less>},
    {"LESS_EQUAL", "less", arithmetic<LessEqual>},
    {"LOG", "log", function<Log>},
    {"LOGICAL_AND", "and", arithmetic<LogicalAnd>},
    {"LOGICAL_NOT", "not", function<LogicalNot>},
    {"LOGICAL_OR", "or", arithmetic<LogicalOr>},
    {"LOGISTIC", "sigmoid", function<Sigmoid>},
    {"MAXIMUM", "max", extreme<Maximum>},
    {"MINIMUM", "min", extreme<Minimum>},
    {"MUL", "mul", arithmetic<Mul, wire::Mul>},
    {"NEG", "neg", function<Neg>},
    {"NOT_EQUAL", "unequal", arithmetic<NotEqual>},
    {"POW", "pow", arithmetic<Pow>},
    {"PRELU", "prelu", prelu},
    {"QUANTIZE", "quantize", quantize},
    {"RELU", "relu", function<Relu>},
    {"RELU6", "relu", function<Relu6>},
    {"RELU_0_TO_1", "relu", function<Relu0To1>},
    {"RELU_N1_TO_1", "relu", function<ReluN1To1>},
    {"ROUND", "round", function<Round>},
    {"RSQRT", "rsqrt", function<Rsqrt>},
    {"SELECT", "select", selection<false>},
    {"SELECT_V2", "select", selection<true>},
    {"SIGN", "sign", function<Sign>},
    {"SIN", "sin", function<Sin>},
    {"SQRT", "sqrt", function<Sqrt>},
    {"SQUARE", "square", function<Square>},
    {"SQUARED_DIFFERENCE", "squared", arithmetic<SquaredDifference>},
    {"SUB", "sub", arithmetic<Sub, wire::Sub>},
    {"TANH", "tanh", function<Tanh>},
};

}  // namespace

std::span<const Translator> elementwise_translators() { return elementwise; }

}  // namespace ingot::tool::tflite

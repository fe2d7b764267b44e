// Inside a graph every real number is a float. This keeps what that would lose: a tensor's type in the file,
// which CastLike asks for, and the digits of doubles, which decide the integers that are made from them.
#include <cmath>

#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

using Doubles = std::vector<double>;
using Exactly = double (*)(double, double);

// Null for an operator that has none. Those of one input ignore the second.
Exactly formula_of(const std::string& type) {
  using D = double;
  constexpr Exactly same = [](D a, D) { return a; };
  static const std::map<std::string, Exactly> formulas = {
      {"Abs", [](D a, D) { return std::abs(a); }},
      {"Add", [](D a, D b) { return a + b; }},
      {"Cast", same},
      {"CastLike", same},
      {"Ceil", [](D a, D) { return std::ceil(a); }},
      {"Div", [](D a, D b) { return a / b; }},
      {"Equal", [](D a, D b) -> D { return a == b ? 1 : 0; }},
      {"Flatten", same},
      {"Floor", [](D a, D) { return std::floor(a); }},
      {"Greater", [](D a, D b) -> D { return a > b ? 1 : 0; }},
      {"Identity", same},
      {"Less", [](D a, D b) -> D { return a < b ? 1 : 0; }},
      {"Mul", [](D a, D b) { return a * b; }},
      {"Neg", [](D a, D) { return -a; }},
      {"Pow", [](D a, D b) { return std::pow(a, b); }},
      {"Reciprocal", [](D a, D) { return 1 / a; }},
      {"Reshape", same},
      {"Round", [](D a, D) { return std::nearbyint(a); }},
      {"Sqrt", [](D a, D) { return std::sqrt(a); }},
      {"Squeeze", same},
      {"Sub", [](D a, D b) { return a - b; }},
      {"Unsqueeze", same}};
  return formulas.contains(type) ? formulas.at(type) : nullptr;
}

bool is_among(const std::string& type, std::string_view types) {
  return types.find(cat(" ", type, " ")) != std::string_view::npos;
}

bool is_widened(int element) {
  const std::optional<NarrowInteger> narrow = narrow_integer(element);
  return narrow && narrow->bits != 8 * size_of(narrow->stored);
}

// Empty if they are not known.
Doubles exact_values(Context& c, int position) {
  Precision own = c.scope.precision(c.node.inputs[position]);
  const ModelTensor& tensor = c.b[c.input(position)];
  if (!own.values.empty() || own.was_rounded || !tensor.is_constant()) return std::move(own.values);
  if (is_floating(tensor.info.type)) {
    const std::vector<float> floats = elements_of<float>(tensor);
    return {floats.begin(), floats.end()};
  }
  const Integers integers = elements_of<std::int64_t>(tensor);
  return {integers.begin(), integers.end()};
}

Doubles exact_result(Context& c, const Shape& shape) {
  const Exactly formula = formula_of(c.node.type);
  if (formula == nullptr) return {};
  const int last =
      is_among(c.node.type, " Add Div Equal Greater Less Mul Pow Sub ") ? c.input_count() - 1 : 0;
  const Doubles a = exact_values(c, 0);
  const Doubles b = exact_values(c, last);
  if (a.empty() || b.empty() || last > 1) return {};
  Doubles result(shape.elements());
  for (int i = 0; i < shape.elements(); ++i) {
    const auto place = [&](int input) {
      return last == 0 ? i : detail::broadcast_index(c.shape(input), shape, i);
    };
    result[i] = formula(a[place(0)], b[place(last)]);
  }
  return result;
}

ModelTensor narrowed(const TensorInfo& info, const Doubles& values) {
  if (!is_integer(info.type)) return constant_of(info, std::vector<float>(values.begin(), values.end()));
  Integers integers;
  for (const double value : values) {
    require(std::abs(value) <= 0x1p53, "a double is too large to be an exact integer");
    integers.push_back(static_cast<std::int64_t>(value));
  }
  return constant_of(info, integers);
}

// The type in the file of a node's float outputs.
Precision precision_given(Context& c, int position) {
  if (const Attribute* value = c.attribute("value"); value != nullptr && value->tensor) {
    Precision own = c.scope.precision_of(*value->tensor);
    if (c.node.type != "Constant" && !own.values.empty())
      own.values.resize(c.b.shape(c.scope.find(c.node.outputs[position])).elements(), own.values.front());
    return own;
  }
  for (const char* name : {"to", "dtype", "output_dtype"}) {
    if (c.integer(name, 0) != 0) return {c.integer(name)};
  }
  for (const char* name : {"then_branch", "body"}) {
    const Attribute* inner = c.attribute(name);
    const std::size_t place = position + (c.node.type == "Loop" ? 1 : 0);
    if (inner != nullptr && inner->graph && place < inner->graph->outputs.size())
      return {inner->graph->outputs[place].element};
  }
  for (int input = c.node.type == "CastLike" ? 1 : 0; input < c.input_count(); ++input) {
    if (c.has_input(input) && is_floating(c.b.type(c.input(input))))
      return {c.scope.precision(c.node.inputs[input]).element};
  }
  return {};
}

// The type in the file of a node's integer outputs, where that is narrower than they are.
int integer_element(Context& c) {
  const Attribute* value = c.attribute("value");
  int element = value != nullptr && value->tensor ? value->tensor->element : float_element;
  if (c.node.type == "QuantizeLinear")
    element = c.has_input(2) ? c.scope.precision(c.node.inputs[2]).element : c.integer("output_dtype", 0);
  else if (c.has_input(0) && is_among(c.node.type,
                                      " Concat Expand Flatten Gather Identity Pad Reshape Slice Split "
                                      "Squeeze Tile Transpose Unsqueeze "))
    element = c.scope.precision(c.node.inputs[0]).element;
  return is_widened(element) ? element : float_element;
}

}  // namespace

void follow_precision(Context& c) {
  bool reads_doubles = false;
  bool reads_rounded = false;
  for (const std::string& input : c.node.inputs) {
    const Precision own = c.scope.precision(input);
    reads_doubles = reads_doubles || own.element == double_element;
    reads_rounded = reads_rounded || own.was_rounded;
    require(!is_widened(own.element) || !is_among(c.node.type, " Add CastLike MatMul Mul Neg Pow Sub Sum "),
            "arithmetic in uint16, or in fewer than 8 bits, is not supported");
  }
  for (int position = 0; position < c.output_count(); ++position) {
    if (!c.has_output(position)) continue;
    const ModelTensor& result = c.b[c.scope.find(c.node.outputs[position])];
    Precision own =
        is_floating(result.info.type) ? precision_given(c, position) : Precision{integer_element(c)};
    const bool gives_doubles = own.element == double_element && own.values.empty();
    const Doubles exact = (reads_doubles || gives_doubles) && result.is_constant()
                              ? exact_result(c, result.info.shape)
                              : Doubles{};
    if (!exact.empty() && (gives_doubles || !is_floating(result.info.type))) {
      ModelTensor better = narrowed(result.info, exact);
      if (better.values != result.values && c.corrects())
        c.give(c.b.add_constant(std::move(better)), position);
    } else if (!is_floating(result.info.type) && !is_among(c.node.type, " Shape Size ")) {
      require(!reads_rounded, "it needs the exact value of a double that ingot computes as a float");
    }
    if (gives_doubles) {
      const bool only_moves =
          is_among(c.node.type, " Concat Expand Gather Max Min Slice Split Tile Transpose Where ");
      own.values = exact;
      own.was_rounded =
          exact.empty()
              ? reads_rounded || !only_moves
              : std::ranges::any_of(exact, [](double value) { return static_cast<float>(value) != value; });
    }
    c.scope.set_precision(c.node.outputs[position], std::move(own));
  }
}

int to_exact_integer(Context& c, int x, ElementType type) {
  ModelBuilder& b = c.b;
  if (!is_integer(type) || size_of(type) < 4 || !is_floating(b.type(x)) || !c.corrects())
    return cast(b, x, type);
  const int largest = reduce(b, Reduction::max, unary(b, Function::abs, x), all_axes(b.shape(x).rank), false);
  const int is_exact = binary(b, Operation::less_equal, largest, scalar(b, 0x1p24F));
  const std::optional<float> known = scalar_value(b, is_exact);
  require(known != 0, "its integer result is beyond 2^24, and ingot computes it as a float");
  const int integers = cast(b, x, type);
  return known ? integers : b.add(Require{}, {integers, is_exact});
}

}  // namespace ingot::tool::onnx

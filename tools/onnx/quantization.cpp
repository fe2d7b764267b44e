// Quantizing and dequantizing. One constant scale gives a tensor that the integer layers take; any other is
// arithmetic.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

std::optional<Scaling> fixed_scaling(Context& c, int first, ElementType type) {
  const std::optional<float> scale = scalar_value(c.b, c.input(first));
  const std::optional<float> zero_point = c.has_input(first + 1) ? scalar_value(c.b, c.input(first + 1)) : 0;
  if (size_of(type) != 1 || !(scale > 0) || !zero_point) return std::nullopt;
  return Scaling{scale.value_or(0), detail::cast<std::int32_t>(*zero_point)};
}

ElementType with_scale(ElementType type) {
  return type == ElementType::uint8 ? ElementType::qasymm_u8 : ElementType::qasymm_s8;
}

int spread_over(Context& c, int position, int x, int axis) {
  require(c.shape(position).rank <= 1, "scales per block are not supported");
  return along_axis(c.b, c.input(position), axis, c.b.shape(x).rank);
}

int saturated(ModelBuilder& b, int steps, ElementType type) {
  require(is_integer(type) && size_of(type) <= 2, "it quantizes only to 8 or 16 bits");
  const auto count = static_cast<float>(1 << 8 * size_of(type));
  const float lowest = type == ElementType::uint8 ? 0 : -count / 2;
  return cast(b, unary(b, Function::clip, steps, lowest, lowest + count - 1), type);
}

int in_steps(ModelBuilder& b, int x, int scale) {
  return unary(b, Function::round, binary(b, Operation::divide, x, scale));
}

void dynamic_quantization(Context& c) {
  ModelBuilder& b = c.b;
  const int zero = scalar(b, 0);
  const Shape axes = all_axes(c.shape().rank);
  const int low = binary(b, Operation::minimum, reduce(b, Reduction::min, c.input(), axes, false), zero);
  const int high = binary(b, Operation::maximum, reduce(b, Reduction::max, c.input(), axes, false), zero);
  const int span = binary(b, Operation::subtract, high, low);
  const int step = binary(b, Operation::divide, span, scalar(b, 255));
  const int scale = select(b, binary(b, Operation::equal, span, zero), scalar(b, 1), step);
  const int zero_point =
      saturated(b, in_steps(b, unary(b, Function::negate, low), scale), ElementType::uint8);
  const int offset = dequantize(b, zero_point);
  const int steps = binary(b, Operation::add, in_steps(b, c.input(), scale), offset);
  c.give_all({saturated(b, steps, ElementType::uint8), scale, zero_point});
}

void quantize(Context& c) {
  c.ignore({"saturate", "block_size"});
  require(c.integer("precision", 0) <= float_element, "it divides only in float");
  const int type = c.integer("output_dtype", 0);
  c.give(quantized(c, dequantize(c.b, c.input()), 1, c.integer("axis", 1),
                   type == 0 ? ElementType::uint8 : element_type_of(type)));
}

void to_real(Context& c) {
  c.ignore({"block_size", "output_dtype"});
  c.give(dequantized(c, c.input(), 1, c.integer("axis", 1)));
}

constexpr Translator quantizers[] = {
    {"DequantizeLinear", to_real},
    {"DynamicQuantizeLinear", dynamic_quantization},
    {"QuantizeLinear", quantize},
};

}  // namespace

int centered(Context& c, int x, int position, int axis) {
  const int wide = cast(c.b, x, ElementType::int32);
  if (!c.has_input(position)) return wide;
  return binary(c.b, Operation::subtract, wide,
                cast(c.b, spread_over(c, position, x, axis), ElementType::int32));
}

int dequantized(Context& c, int x, int first, int axis) {
  ModelBuilder& b = c.b;
  const ElementType type = b.type(x);
  require(is_integer(type), "its input must hold integers");
  if (const auto scaling = fixed_scaling(c, first, type))
    return dequantize(b, cast(b, x, with_scale(type), *scaling));
  const int factors = spread_over(c, first, x, axis);
  const int real = binary(b, Operation::multiply, dequantize(b, centered(c, x, first + 1, axis)), factors);
  if (!b[real].is_constant() || size_of(type) != 1 || b.shape(real) != b.shape(x)) return real;
  const std::vector<int> zero_points =
      c.has_input(first + 1) ? elements_of<int>(b[c.input(first + 1)]) : std::vector{0};
  ModelTensor weights = b[real];
  const std::vector<float> scales = elements_of<float>(b[c.input(first)]);
  if (std::ranges::count(zero_points, type == ElementType::uint8 ? 128 : 0) == std::ssize(zero_points) &&
      std::ranges::min(scales) > 0)
    weights.grid = {scales, 0, scales.size() == 1 ? 0 : existing_axis(axis, b.shape(x).rank)};
  return b.add_constant(std::move(weights), "weights");
}

int quantized(Context& c, int x, int first, int axis, ElementType otherwise) {
  ModelBuilder& b = c.b;
  const ElementType type = c.has_input(first + 1) ? b.type(c.input(first + 1)) : otherwise;
  if (const auto scaling = fixed_scaling(c, first, type))
    return cast(b, b.add(ConvertOptions{with_scale(type), Rounding::ties_to_even}, {x}, *scaling), type);
  const int steps = in_steps(b, x, spread_over(c, first, x, axis));
  return saturated(b,
                   c.has_input(first + 1)
                       ? binary(b, Operation::add, steps, dequantize(b, spread_over(c, first + 1, x, axis)))
                       : steps,
                   type);
}

std::span<const Translator> quantization_translators() { return quantizers; }

}  // namespace ingot::tool::onnx

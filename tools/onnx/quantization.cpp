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

// Gives 0 unless a node's scales are for blocks.
int block_size(Context& c, int position, int x) {
  const int size = c.integer("block_size", 0);
  return size > 0 && c.shape(position).rank == c.b.shape(x).rank && c.shape(position).elements() > 1 ? size
                                                                                                     : 0;
}

int spread_over(Context& c, int position, int x, int axis) {
  const Shape& shape = c.b.shape(x);
  const int block = block_size(c, position, x);
  if (block == 0) {
    require(c.shape(position).rank <= 1 || c.shape(position).elements() == 1,
            "scales of several dimensions need a block_size");
    return along_axis(c.b, c.input(position), axis, shape.rank);
  }
  Integers places(shape[existing_axis(axis, shape.rank)]);
  for (int i = 0; std::int64_t& place : places) place = i++ / block;
  const int indices = integers(c.b, places, ElementType::int32);
  return with_length(c.b, c.b.add(GatherOptions{axis}, {c.input(position), indices}),
                     existing_axis(axis, shape.rank), c.b.length(x, existing_axis(axis, shape.rank)));
}

// The file's type of a node's integers, which have the type `stored` here.
NarrowInteger integers_of(ElementType stored, int element) {
  if (const std::optional<NarrowInteger> narrow = narrow_integer(element); narrow && narrow->stored == stored)
    return *narrow;
  return {stored, 8 * size_of(stored), stored != ElementType::uint8};
}

// Keeps a matrix's few bits beside its floats, for the layer that multiplies them as they are.
std::optional<int> in_blocks(Context& c, int x, int first, int axis, const NarrowInteger& narrow) {
  ModelBuilder& b = c.b;
  const Shape& shape = b.shape(x);
  const int given = block_size(c, first, x);
  const bool has_zero_points = c.has_input(first + 1);
  if (shape.rank != 2 || narrow.bits > 8 ||
      (given == 0 && (narrow.bits == 8 || c.shape(first).elements() == 1)) || !b[x].is_constant() ||
      !b[c.input(first)].is_constant() || (has_zero_points && !b[c.input(first + 1)].is_constant()))
    return std::nullopt;
  const int depth_axis = given > 0 ? existing_axis(axis, 2) : 1 - existing_axis(axis, 2);
  const int depth = shape[depth_axis];
  const int block = given > 0 && given < depth ? given : detail::round_up(depth, 16);
  const int count = detail::ceil_div(depth, block);
  if (block % (32 / narrow.bits) != 0) return std::nullopt;
  const std::vector<float> scales = elements_of<float>(b[c.input(first)]);
  const auto points = has_zero_points ? elements_of<std::int16_t>(b[c.input(first + 1)])
                                      : std::vector<std::int16_t>(scales.size());
  const int units = shape[1 - depth_axis];
  require(std::ssize(scales) == units * count && points.size() == scales.size(),
          "its scales do not fit its input");
  const auto place = [&](int unit, int index, int length) {
    return depth_axis == 1 ? unit * length + index : index * units + unit;
  };
  const std::vector<std::int16_t> steps = elements_of<std::int16_t>(b[x]);
  std::vector<float> values(steps.size());
  Blocks blocks{{narrow.bits, block}, {}, {}, {}};
  for (int unit = 0; unit < units; ++unit) {
    for (int i = 0; i < count; ++i) {
      blocks.scales.push_back(scales[place(unit, i, count)]);
      if (has_zero_points || !narrow.is_signed)
        blocks.zero_points.push_back(
            static_cast<std::uint8_t>(points[place(unit, i, count)] - narrow.lowest()));
    }
    for (int k = 0; k < depth; ++k) {
      const int own = place(unit, k / block, count);
      const int step = steps[place(unit, k, depth)];
      blocks.steps.push_back(static_cast<std::uint8_t>(step - narrow.lowest()));
      values[place(unit, k, depth)] = static_cast<float>(step - points[own]) * scales[own];
    }
  }
  ModelTensor weights = constant_of({ElementType::float32, shape}, values);
  weights.blocks = std::make_shared<Blocks>(std::move(blocks));
  weights.depth_axis = depth_axis;
  if (given == 0 && std::ranges::count(points, 0) == std::ssize(points) && std::ranges::min(scales) > 0)
    weights.grid = {scales, 0, 1 - depth_axis, narrow.is_signed ? 4 : 8};
  return b.add_constant(std::move(weights), "weights");
}

// Returns the floats that a quantizer of this graph has just made integers of, or -1.
int steps_behind(ModelBuilder& b, int x) {
  const ModelNode* conversion = b.producer_of_kind<CastOptions>(x);
  const ModelNode* limit =
      conversion == nullptr ? nullptr : b.producer_of_kind<UnaryOptions>(conversion->inputs[0]);
  return limit != nullptr && limit->as<UnaryOptions>()->function == Function::clip ? conversion->inputs[0]
                                                                                   : -1;
}

int saturated(ModelBuilder& b, int steps, const NarrowInteger& narrow) {
  const auto lowest = static_cast<float>(narrow.lowest());
  return cast(b, unary(b, Function::clip, steps, lowest, lowest + static_cast<float>((1 << narrow.bits) - 1)),
              narrow.stored);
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
      saturated(b, in_steps(b, unary(b, Function::negate, low), scale), {ElementType::uint8, 8, false});
  const int offset = dequantize(b, zero_point);
  const int steps = binary(b, Operation::add, in_steps(b, c.input(), scale), offset);
  c.give_all({saturated(b, steps, {ElementType::uint8, 8, false}), scale, zero_point});
}

void quantize(Context& c) {
  c.ignore({"saturate", "block_size"});
  require(c.integer("precision", 0) <= float_element, "it divides only in float");

  c.give(quantized(c, dequantize(c.b, c.input()), 1, c.integer("axis", 1), c.integer("output_dtype", 0)));
}

void to_real(Context& c) {
  c.ignore({"block_size", "output_dtype"});
  c.give(dequantized(c, c.input(), 1, c.integer("axis", 1), c.scope.precision(c.node.inputs[0]).element));
}

constexpr Translator quantizers[] = {
    {"DequantizeLinear", to_real},
    {"DynamicQuantizeLinear", dynamic_quantization},
    {"QuantizeLinear", quantize},
    {"com.microsoft.DequantizeLinear", to_real},
    {"com.microsoft.QuantizeLinear", quantize},
};

}  // namespace

int centered(Context& c, int x, int position, int axis) {
  const int wide = cast(c.b, x, ElementType::int32);
  if (!c.has_input(position)) return wide;
  return binary(c.b, Operation::subtract, wide,
                cast(c.b, spread_over(c, position, x, axis), ElementType::int32));
}

int dequantized(Context& c, int x, int first, int axis, int element) {
  ModelBuilder& b = c.b;
  const ElementType type = b.type(x);
  require(is_integer(type), "its input must hold integers");
  const NarrowInteger narrow = integers_of(type, element);
  const int bits = narrow.is_signed && narrow.bits <= 4 ? 4 : 8;
  if (const std::optional<int> weights = c.is_recent() ? in_blocks(c, x, first, axis, narrow) : std::nullopt)
    return *weights;
  if (const auto scaling = fixed_scaling(c, first, type)) {
    const int real = dequantize(b, cast(b, x, with_scale(type), *scaling));
    if (bits == 8 || !b[real].is_constant()) return real;
    ModelTensor weights = b[real];
    weights.grid.bits = bits;
    return b.add_constant(std::move(weights), "weights");
  }
  // Other integers than bytes stay floats between a quantizer and this, so that the two are one vector loop.
  const FileNode* quantizer = c.scope.producer(c.node.inputs[std::max(first - 1, 0)]);
  if (const int steps = steps_behind(b, x);
      steps >= 0 && c.is_recent() && quantizer != nullptr && quantizer->type == "QuantizeLinear") {
    const int moved = c.has_input(first + 1) ? binary(b, Operation::subtract, steps,
                                                      dequantize(b, spread_over(c, first + 1, x, axis)))
                                             : steps;
    return binary(b, Operation::multiply, moved, spread_over(c, first, x, axis));
  }
  const int factors = spread_over(c, first, x, axis);
  const int real = binary(b, Operation::multiply, dequantize(b, centered(c, x, first + 1, axis)), factors);
  if (!b[real].is_constant() || size_of(type) != 1 || b.shape(real) != b.shape(x) ||
      block_size(c, first, x) > 0)
    return real;
  const std::vector<int> zero_points =
      c.has_input(first + 1) ? elements_of<int>(b[c.input(first + 1)]) : std::vector{0};
  ModelTensor weights = b[real];
  const std::vector<float> scales = elements_of<float>(b[c.input(first)]);
  if (std::ranges::count(zero_points, type == ElementType::uint8 ? 128 : 0) == std::ssize(zero_points) &&
      std::ranges::min(scales) > 0)
    weights.grid = {scales, 0, scales.size() == 1 ? 0 : existing_axis(axis, b.shape(x).rank), bits};
  return b.add_constant(std::move(weights), "weights");
}

int quantized(Context& c, int x, int first, int axis, int element) {
  ModelBuilder& b = c.b;
  if (c.has_input(first + 1)) element = c.scope.precision(c.node.inputs[first + 1]).element;
  const std::optional<NarrowInteger> named = narrow_integer(element);
  const ElementType type = c.has_input(first + 1) ? b.type(c.input(first + 1))
                           : named                ? named->stored
                           : element == 0         ? ElementType::uint8
                                                  : element_type_of(element);
  const NarrowInteger narrow = integers_of(type, element);
  require(is_integer(type) && narrow.bits <= 16, "it quantizes only to integers of up to 16 bits");
  if (const auto scaling = narrow.bits == 8 ? fixed_scaling(c, first, type) : std::nullopt)
    return cast(b, b.add(ConvertOptions{with_scale(type), Rounding::ties_to_even}, {x}, *scaling), type);
  const int steps = in_steps(b, x, spread_over(c, first, x, axis));
  return saturated(b,
                   c.has_input(first + 1)
                       ? binary(b, Operation::add, steps, dequantize(b, spread_over(c, first + 1, x, axis)))
                       : steps,
                   narrow);
}

std::span<const Translator> quantization_translators() { return quantizers; }

}  // namespace ingot::tool::onnx

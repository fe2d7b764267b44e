#include <cmath>

#include "rewrite/rules.hpp"

namespace ingot::tool {
namespace {

// Layers whose outputs are some of their one input's elements, or real zeros.
bool only_picks(const ModelNode& node) {
  return traits_of(node.layer).keeps_quantization && node.as<BilinearOptions>() == nullptr &&
         node.as<PoolOptions<Pooling::average, 2>>() == nullptr &&
         node.as<PoolOptions<Pooling::average, 3>>() == nullptr &&
         node.as<PoolOptions<Pooling::l2, 2>>() == nullptr &&
         node.as<PoolOptions<Pooling::l2, 3>>() == nullptr;
}

// The 8-bit tensor that a float one was dequantized from, or -1.
int bytes_behind(ModelBuilder& b, int x) {
  const ModelNode* node = b.producer_of_kind<ConvertOptions>(x);
  return node != nullptr && b.type(x) == ElementType::float32 && size_of(b.type(node->inputs[0])) == 1
             ? node->inputs[0]
             : -1;
}

// A constant's integers again, as `type`. With `channel_axis` they are weights.
int on_its_grid(ModelBuilder& b, int x, ElementType type, int channel_axis = -1) {
  const Grid& grid = b[x].grid;
  require(
      grid.scales.size() == 1 || (!grid.scales.empty() && grid.axis == channel_axis && grid.zero_point == 0),
      "it is not quantized");
  if (channel_axis >= 0 && grid.zero_point == 0) type = ElementType::qsymm_s8;
  const std::int32_t zero_point = grid.zero_point + (type == ElementType::qasymm_u8 ? 128 : 0);
  std::vector<float> values = elements_of<float>(b[x]);
  const std::size_t run = grid.scales.size() == 1 ? 1 : detail::stride_of(b.shape(x), grid.axis);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] =
        std::round(values[i] / grid.scales[i / run % grid.scales.size()]) + static_cast<float>(zero_point);
  ModelTensor result = constant_of({type, b.shape(x)}, values);
  if (grid.scales.size() > 1) result.channel_scales = grid.scales;
  if (grid.scales.size() == 1) static_cast<Scaling&>(result) = {grid.scales[0], zero_point};
  return b.add_constant(std::move(result), channel_axis < 0 ? "constant" : "weights");
}

int integer_bias(ModelBuilder& b, int bias, int x, int weights) {
  require(b[bias].is_constant(), "it is not a constant");
  std::vector<std::int64_t> steps;
  for (const float value : elements_of<float>(b[bias])) {
    const double unit =
        double{b[x].scale} * b[weights].quantization().scale_of(static_cast<int>(steps.size()));
    steps.push_back(detail::round_to_integer(value / unit));
    require(std::abs(steps.back()) < 1 << 30, "it is too large");
  }
  return b.add_constant(constant_of({ElementType::int32, b.shape(bias)}, steps), "bias");
}

// Another calibration may make equal scales differ, so only `specialize` drops a conversion between them.
int requantized(ModelBuilder& b, int x, ElementType type, Scaling scaling) {
  return b.level() < portable_level && b.type(x) == type && b[x].scaling() == scaling
             ? x
             : b.add(ConvertOptions{type, Rounding::in_float}, {x}, scaling);
}

// `x` computed in integers. Throws a Refusal where that is not possible.
// NOLINTNEXTLINE(misc-no-recursion)
int in_integers(ModelBuilder& b, int x, ElementType type, Scaling scaling, Clamp clamp = Clamp::none) {
  if (clamp == Clamp::none && bytes_behind(b, x) >= 0)
    return requantized(b, bytes_behind(b, x), type, scaling);
  const ModelNode* node = b.producer(x);
  require(node != nullptr && !node->inputs.empty() && node->outputs.size() == 1 && b.has_one_use(x),
          "it has no such form");
  Layer layer = node->layer;
  Ids inputs = node->inputs;
  const auto* one = node->as<UnaryOptions>();
  const bool is_view = node->as<ReshapeOptions>() != nullptr || node->as<TransposeOptions>() != nullptr;
  if (bytes_behind(b, inputs[0]) < 0 && is_view)
    return b.add(layer, {in_integers(b, inputs[0], type, scaling, clamp)});
  if (bytes_behind(b, inputs[0]) < 0 && one != nullptr && one->function == Function::clamp &&
      clamp == Clamp::none)
    return in_integers(b, inputs[0], type, scaling, one->bounds);

  b.set_scope(node->name);
  if (clamp != Clamp::none) {
    Clamp* own = traits_of(layer).keeps_quantization ? nullptr : activation_of(layer);
    if (own == nullptr || *own != Clamp::none) throw Refusal{"it cannot take the activation"};
    *own = clamp;
  }
  const auto operand = [&](int input) {
    if (b[input].is_constant()) return on_its_grid(b, input, type);
    require(bytes_behind(b, input) >= 0, "it is not quantized");
    return bytes_behind(b, input);
  };
  if (const int axis = channel_axis_of(layer); axis >= 0) {
    inputs[0] = operand(inputs[0]);
    const int bits = b[inputs[1]].grid.bits;
    inputs[1] = on_its_grid(b, inputs[1], b.type(inputs[0]), axis);
    if (inputs.size() > 2) inputs[2] = integer_bias(b, inputs[2], inputs[0], inputs[1]);
    std::visit(
        [&](auto& options) {
          if constexpr (requires { options.rounds_once; }) options.rounds_once = true;
          if constexpr (requires { options.weight_bits; })
            options.weight_bits = b.type(inputs[1]) == ElementType::qsymm_s8 ? bits : 8;
        },
        layer);
  } else {
    const bool has_exact_form = one != nullptr || node->as<BinaryOptions>() != nullptr ||
                                node->as<MatMulOptions>() != nullptr || node->as<MeanOptions>() != nullptr ||
                                traits_of(layer).keeps_quantization;
    require(has_exact_form, "it has no such form");
    for (int& input : inputs)
      input = node->as<ConcatOptions>() != nullptr ? requantized(b, operand(input), type, scaling)
                                                   : operand(input);
  }
  require(b.type(inputs[0]) == type, "it changes the type");
  auto* average = std::get_if<PoolOptions<Pooling::average, 2>>(&layer);
  if (average != nullptr && b.level() >= portable_level) average->rescales = true;
  if (!traits_of(layer).keeps_quantization || node->as<ConcatOptions>() != nullptr)
    return b.add(layer, inputs, scaling);
  // An interpolation is rounded to its input's steps, which must not be much coarser than the output's.
  require(
      only_picks(*node) || b[inputs[0]].scale <= (b.level() >= portable_level ? 2.0F : 1.0F) * scaling.scale,
      "it would lose precision");
  return requantized(b, b.add(layer, inputs), type, scaling);
}

// The uint8 tensor as int8, if it came from one or `may_convert`. Otherwise -1.
int signed_form(ModelBuilder& b, int x, bool may_convert) {
  const Scaling scaling{b[x].scale, b[x].zero_point - 128};
  if (const ModelNode* node = b.producer_of_kind<ConvertOptions>(x)) {
    const int source = node->inputs[0];
    if (b.type(source) == ElementType::qasymm_s8 && b[source].scaling() == scaling) return source;
  }
  if (!may_convert) return -1;
  if (!b[x].is_constant()) return b.add(ConvertOptions{ElementType::qasymm_s8}, {x}, scaling);
  ModelTensor flipped = b[x];
  flipped.info.type = ElementType::qasymm_s8;
  flipped.zero_point -= 128;
  for (char& byte : flipped.values) byte = static_cast<char>(byte ^ 128);
  return b.add_constant(std::move(flipped));
}

}  // namespace

std::optional<int> use_integer_layers(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<ConvertOptions>();
  if (options != nullptr && options->rounding == Rounding::ties_to_even && size_of(options->to) == 1)
    return in_integers(b, node.inputs[0], options->to, b[node.outputs[0]].scaling());
  if (node.inputs.size() == 1 && only_picks(node) && bytes_behind(b, node.inputs[0]) >= 0)
    return dequantize(b, b.add(node.layer, {bytes_behind(b, node.inputs[0])}));
  return std::nullopt;
}

std::optional<int> use_signed_bytes(ModelBuilder& b, const ModelNode& node) {
  const auto is_unsigned = [&](int x) { return b.type(x) == ElementType::qasymm_u8; };
  if (node.inputs.empty() || !is_unsigned(node.inputs[0])) return std::nullopt;
  const auto* conversion = node.as<ConvertOptions>();
  const auto* average = node.as<PoolOptions<Pooling::average, 2>>();
  const bool computes = channel_axis_of(node.layer) >= 0 || node.as<BinaryOptions>() != nullptr ||
                        node.as<UnaryOptions>() != nullptr || node.as<MatMulOptions>() != nullptr ||
                        node.as<MeanOptions>() != nullptr ||
                        node.as<PoolOptions<Pooling::max, 2>>() != nullptr ||
                        (average != nullptr && average->rescales);
  const bool is_indifferent = only_picks(node) || conversion != nullptr ||
                              node.as<SoftmaxOptions>() != nullptr || node.as<ArgOptions<true>>() != nullptr;
  // An average rounds its ties up as uint8, and away from zero as int8.
  if (!computes && (!is_indifferent || signed_form(b, node.inputs[0], false) < 0)) return std::nullopt;

  Ids inputs = node.inputs;
  for (int& input : inputs) input = is_unsigned(input) ? signed_form(b, input, true) : input;
  const ModelTensor& output = b[node.outputs[0]];
  if (!is_unsigned(node.outputs[0])) return b.add(node.layer, inputs, output.scaling());
  const Layer layer =
      conversion != nullptr ? ConvertOptions{ElementType::qasymm_s8, conversion->rounding} : node.layer;
  const int result = b.add(layer, inputs, {output.scale, output.zero_point - 128});
  b.set_scope(node.name + ".unsigned");
  return b.add(ConvertOptions{ElementType::qasymm_u8}, {result}, output.scaling());
}

}  // namespace ingot::tool

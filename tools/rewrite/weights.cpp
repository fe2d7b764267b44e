#include "model/folding.hpp"
#include "model/quantized_products.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool {
namespace {

// A constant that is one finite value, or one per element of the last axis.
std::vector<float> per_channel(const ModelBuilder& b, int x, int channels) {
  const Shape& shape = b.shape(x);
  if (!b[x].is_constant() ||
      (shape.elements() != 1 && (shape.elements() != channels || shape.back() != channels)))
    return {};
  std::vector<float> values = elements_of<float>(b[x]);
  values.resize(channels, values.front());
  return std::ranges::all_of(values, detail::is_finite) ? values : std::vector<float>{};
}

bool has_constant_weights(const ModelBuilder& b, const ModelNode& node) {
  return b[node.inputs[1]].is_constant() && (node.inputs.size() < 3 || b[node.inputs[2]].is_constant());
}

// The builder would keep a second copy of what it folds.
ModelTensor transposed(const ModelTensor& matrix) {
  ModelTensor result;
  static_cast<Scaling&>(result) = matrix.scaling();
  result.info = {matrix.info.type, {matrix.info.shape[1], matrix.info.shape[0]}};
  result.follows_shapes = matrix.follows_shapes;
  require(matrix.info.type != ElementType::qsymm_s8, "its scales would move");
  const ModelTensor* const inputs[] = {&matrix};
  fold(TransposeOptions{{1, 0}}, inputs, result);
  return result;
}

// The convolution's operands for `count` new output channels, of which channel c is the old `channel(c)`.
Ids with_channels(ModelBuilder& b, const ModelNode& node, int x, ModelTensor weights, int count,
                  auto channel) {
  const std::vector<float> scales = std::exchange(weights.channel_scales, {});
  for (int c = 0; !scales.empty() && c < count; ++c) weights.channel_scales.push_back(scales[channel(c)]);
  Ids inputs = {x, b.add_constant(std::move(weights), "weights")};
  if (node.inputs.size() > 2)
    inputs.push_back(b.add_constant(rearranged(b[node.inputs[2]], {count}, channel), "bias"));
  if (node.inputs.size() > 3) inputs.push_back(node.inputs[3]);
  return inputs;
}

int split_groups(ModelBuilder& b, const ModelNode& node) {
  Conv2dOptions options = *node.as<Conv2dOptions>();
  const int groups = std::exchange(options.groups, 1);
  Shape shape = b.shape(node.inputs[1]);
  const int filters = shape.dims[0] /= groups;
  Ids parts = b.add_all(SplitOptions{3, groups}, {node.inputs[0]});
  for (int group = 0; int& part : parts) {
    const ModelTensor weights =
        rearranged(b[node.inputs[1]], shape, [&](int i) { return group * shape.elements() + i; });
    part = b.add(options,
                 with_channels(b, node, part, weights, filters, [&](int c) { return group * filters + c; }),
                 b[node.outputs[0]].scaling());
    ++group;
  }
  return concat(b, parts, 3);
}

// One axis of a transposed convolution. Output `stride * j + phase` takes the taps `phase + stride * t` from
// the inputs `j - t`. The positions j from `first` to `last` cover the output.
struct Phases {
  detail::WindowAxis axis;
  int taps = detail::ceil_div(axis.span(), axis.stride);
  int first = axis.before / axis.stride;
  int last = (axis.before + axis.output - 1) / axis.stride;
  int leading = std::max(taps - 1 - first, 0);
  int trailing = std::max(last + 1 - axis.input, 0);
  int crop = axis.before - (taps - 1 - leading) * axis.stride;

  [[nodiscard]] int old_tap(int phase, int tap) const {
    const int spread = phase + axis.stride * (taps - 1 - tap);
    return spread % axis.dilation == 0 && spread < axis.span() ? spread / axis.dilation : -1;
  }
};

// One convolution gives all the phases as channels, which a strided copy then interleaves.
int convolve_phases(ModelBuilder& b, const ModelNode& node) {
  const auto& options = *node.as<TransposeConv2dOptions>();
  const Shape& old = b.shape(node.inputs[1]);
  const detail::Volume volume = options.volume(b.shape(node.inputs[0]), old);
  const Phases y{volume.axes[1]};
  const Phases x{volume.axes[2]};
  const Shape spread{y.axis.stride, x.axis.stride, old[0], y.taps, x.taps, old[3]};
  require(spread.valid() && spread.elements() / 16 <= old.elements(), "most of the weights would be zeros");
  const Shape shape{spread.product(0, 3), y.taps, x.taps, old[3]};
  const ModelTensor weights = rearranged(b[node.inputs[1]], shape, [&](int i) {
    const auto at = [&](int axis) { return detail::coordinate_of(spread, axis, i); };
    const int ky = y.old_tap(at(0), at(3));
    const int kx = x.old_tap(at(1), at(4));
    return ky < 0 || kx < 0 ? -1 : ((at(2) * old[1] + ky) * old[2] + kx) * old[3] + at(5);
  });
  const Conv2dOptions plain{.padding = {y.leading, y.trailing, x.leading, x.trailing},
                            .activation = options.activation};
  int result = b.add(
      plain, with_channels(b, node, node.inputs[0], weights, shape[0], [&](int c) { return c % old[0]; }),
      b[node.outputs[0]].scaling());
  const Shape sums = b.shape(result);
  result =
      transpose(b, reshape(b, result, {sums[0] * sums[1], sums[2], y.axis.stride, x.axis.stride * old[0]}),
                {0, 2, 1, 3});
  result = reshape(b, result, {sums[0], sums[1] * y.axis.stride, sums[2] * x.axis.stride, old[0]});
  return slice(b, result, {{0, y.crop, x.crop, 0}, b.shape(node.outputs[0])});
}

}  // namespace

std::optional<int> multiply_by_weights(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<MatMulOptions>();
  if (options == nullptr || !b[node.inputs[1]].is_constant()) return std::nullopt;
  const Shape& right = b.shape(node.inputs[1]);
  const ElementType type = b.type(node.inputs[0]);
  if (right.product(0, right.rank - 2) != 1 || (type != ElementType::float32 && size_of(type) != 1))
    return std::nullopt;
  const ModelTensor& matrix = b[reshape(b, node.inputs[1], right.part(right.rank - 2, right.rank))];
  ModelTensor weights = options->transpose_b ? matrix : transposed(matrix);
  if (type == ElementType::qasymm_s8 && weights.zero_point == 0) weights.info.type = ElementType::qsymm_s8;
  Shape order = all_axes(b.shape(node.inputs[0]).rank);
  if (options->transpose_a) std::swap(order.dims[order.rank - 1], order.dims[order.rank - 2]);
  const int result =
      b.add(FullyConnectedOptions{.keep_dims = true},
            {transpose(b, node.inputs[0], order), b.add_constant(std::move(weights), "weights")},
            b[node.outputs[0]].scaling());
  return reshape(b, result, b.shape(node.outputs[0]));
}

std::optional<int> keep_weights_in_blocks(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<FullyConnectedOptions>();
  if (options == nullptr || options->activation != Clamp::none) return std::nullopt;
  const ModelTensor& weights = b[node.inputs[1]];
  // Between quantized activations, weights with one scale for each unit go to an integer layer.
  const bool has_integer_form =
      !weights.grid.scales.empty() && b.producer_of_kind<ConvertOptions>(node.inputs[0]) != nullptr;
  if (!weights.blocks || weights.depth_axis != 1 || has_integer_form ||
      b.shape(node.inputs[0]).back() != weights.info.shape[1])
    return std::nullopt;
  const int product =
      reshape(b, blockwise_product(b, node.inputs[0], *weights.blocks), b.shape(node.outputs[0]));
  return node.inputs.size() > 2 ? binary(b, Operation::add, product, node.inputs[2]) : product;
}

std::optional<int> fold_into_weights(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<BinaryOptions>();
  if (options == nullptr || options->operation > Operation::divide ||
      b.type(node.outputs[0]) != ElementType::float32)
    return std::nullopt;
  const Operation operation = options->operation;
  const int side =
      (operation == Operation::add || operation == Operation::multiply) && b[node.inputs[0]].is_constant()
          ? 1
          : 0;
  const int x = node.inputs[side];
  const int sums = b.producer_of_kind<ReshapeOptions>(x) != nullptr ? b.producer(x)->inputs[0] : x;
  ModelNode* layer = b.producer(sums);
  const int channels = b.shape(x).back();
  const std::vector<float> values = per_channel(b, node.inputs[1 - side], channels);
  if (layer == nullptr || channel_axis_of(layer->layer) < 0 || values.empty() || !b.has_one_use(x) ||
      !b.has_one_use(sums) || b.shape(sums).back() != channels || b.shape(x) != b.shape(node.outputs[0]) ||
      !has_constant_weights(b, *layer) || *activation_of(layer->layer) != Clamp::none)
    return std::nullopt;

  const auto apply = [&](float& value, int channel) {
    value = operation == Operation::divide ? value / values[channel]
                                           : detail::combine(operation, value, values[channel]);
  };
  b.set_scope(layer->name);
  if (b[node.inputs[1 - side]].follows_shapes) b.settle(node.inputs[1 - side]);
  if (operation >= Operation::multiply) {
    const ModelTensor& old = b[layer->inputs[1]];
    if (old.info.type != ElementType::float32 || !old.grid.scales.empty() ||
        (operation == Operation::divide && std::ranges::count(values, 0.0F) > 0))
      return std::nullopt;
    std::vector<float> weights = elements_of<float>(old);
    const int run = detail::stride_of(old.info.shape, channel_axis_of(layer->layer));
    for (int i = 0; float& weight : weights) apply(weight, i++ / run % channels);
    layer->inputs[1] = b.add_constant(constant_of(old.info, weights), "weights");
  }
  std::vector<float> bias =
      layer->inputs.size() > 2 ? elements_of<float>(b[layer->inputs[2]]) : std::vector<float>(channels);
  for (int i = 0; float& value : bias) apply(value, i++);
  layer->inputs.resize(std::max<std::size_t>(layer->inputs.size(), 3));
  layer->inputs[2] = b.add_constant(constant_of({ElementType::float32, {channels}}, bias), "bias");
  *activation_of(layer->layer) = options->activation;
  for (const int changed : {sums, x}) b.origins.erase(changed);
  return x;
}

std::optional<int> use_plain_convolutions(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<Conv2dOptions>();
  if (options != nullptr && options->groups > 1 && options->groups <= 64 && has_constant_weights(b, node))
    return split_groups(b, node);
  if (node.as<TransposeConv2dOptions>() != nullptr && has_constant_weights(b, node))
    return convolve_phases(b, node);
  return std::nullopt;
}

}  // namespace ingot::tool

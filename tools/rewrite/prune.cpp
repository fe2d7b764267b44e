#include "rewrite/prune.hpp"

#include <algorithm>
#include <numeric>

#include "model/constants.hpp"

namespace ingot::tool {
namespace {

// What a channel holds at every position, whatever the model's inputs are. An integer is relative to its zero
// point.
using Uniform = std::optional<double>;

// A convolution, a depthwise one or a fully connected layer, in float or int8, with constant weights.
class WeightedNode {
 public:
  static std::optional<WeightedNode> of(const Model& model, const ModelNode& node) {
    if (node.inputs.size() < 2 || node.inputs.size() > 3) return std::nullopt;
    const auto is_constant = [&](int id) { return model.tensor(id).is_constant(); };
    const ElementType input = model.tensor(node.inputs[0]).info.type;
    const ElementType weights = model.tensor(node.inputs[1]).info.type;
    if (!std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_constant) ||
        !(input == ElementType::qasymm_s8 || (input == ElementType::float32 && weights == input)))
      return std::nullopt;
    if (const auto* plain = node.as<Conv2dOptions>(); plain != nullptr && plain->groups == 1)
      return WeightedNode(model, node, *plain);
    if (const auto* depthwise = node.as<DepthwiseConv2dOptions>())
      return WeightedNode(model, node, *depthwise);
    if (const auto* dense = node.as<FullyConnectedOptions>()) return WeightedNode(model, node, *dense);
    return std::nullopt;
  }

  bool is_depthwise;
  int channels;
  int filter;  // the weights of one channel
  int depth;   // of those, the ones at one position
  bool is_padded = false;

  [[nodiscard]] double weight(int channel, int index) const {
    const int at = is_depthwise ? index * channels + channel : channel * filter + index;
    if (!is_integer()) return values_.at<float>(at);
    return values_.at<std::int8_t>(at) - weight_zero_point_;
  }

  [[nodiscard]] double bias(int channel) const {
    if (biases_.size() == 0) return 0;
    return is_integer() ? static_cast<double>(biases_.at<std::int32_t>(channel)) : biases_.at<float>(channel);
  }

  // Returns the result of a channel that no input can change.
  [[nodiscard]] Uniform fixed_result(int channel) const {
    const double below = INT8_MIN - input_->zero_point;
    const double above = INT8_MAX - input_->zero_point;
    double lowest = bias(channel);
    double highest = lowest;
    for (int i = 0; i < filter; ++i) {
      const double own = weight(channel, i);
      if (own == 0) continue;
      if (!is_integer()) return std::nullopt;
      lowest += std::min(own * below, own * above);
      highest += std::max(own * below, own * above);
      if (result(channel, lowest) != result(channel, highest)) return std::nullopt;
    }
    return result(channel, lowest);
  }

  // Of a depthwise layer.
  [[nodiscard]] Uniform result_for(int channel, Uniform input) const {
    if (!input || (*input != 0 && is_padded)) return fixed_result(channel);
    return result(channel, bias(channel) + *input * total(channel, 0));
  }

  // Returns the sum of the weights that `channel` has for one of the input's channels.
  [[nodiscard]] double total(int channel, int source) const {
    double sum = 0;
    for (int i = source; i < filter; i += depth) sum += weight(channel, i);
    return sum;
  }

  [[nodiscard]] bool reads(int source) const {
    for (int channel = 0; channel < channels; ++channel) {
      for (int i = source; i < filter; i += depth) {
        if (weight(channel, i) != 0) return true;
      }
    }
    return false;
  }

 private:
  template <class Options>
  WeightedNode(const Model& model, const ModelNode& node, const Options& options)
      : is_depthwise(Options::channel_axis != 0),
        channels(model.tensor(node.inputs[1]).info.shape[Options::channel_axis]),
        filter(model.tensor(node.inputs[1]).info.shape.elements() / channels),
        depth(is_depthwise ? 1 : model.tensor(node.inputs[1]).info.shape.back()),
        input_(&model.tensor(node.inputs[0])),
        output_(&model.tensor(node.outputs[0])),
        values_(model.tensor(node.inputs[1]).numbers().values),
        biases_(node.inputs.size() > 2 ? model.tensor(node.inputs[2]).numbers().values : Values{}),
        weight_zero_point_(model.tensor(node.inputs[1]).zero_point),
        activation_(options.activation),
        rounds_once_(options.rounds_once) {
    const ModelTensor& weights = model.tensor(node.inputs[1]);
    if constexpr (requires { options.padding; }) {
      const detail::Window window =
          detail::convolution_window(options, input_->info.shape, weights.info.shape);
      is_padded = window.y.padded() || window.x.padded();
    }
    for (int channel = 0; is_integer() && channel < channels; ++channel) {
      rescales_.push_back(detail::rescale_of(options, weights.info.type, input_->quantization(),
                                             weights.quantization(), output_->quantization(), channel));
    }
  }

  [[nodiscard]] bool is_integer() const { return is_quantized(input_->info.type); }

  [[nodiscard]] Uniform result(int channel, double sum) const {
    if (!is_integer()) {
      const float value = detail::bounds_of(activation_)(static_cast<float>(sum));
      return detail::is_finite(value) ? Uniform(value) : std::nullopt;
    }
    if (sum < INT32_MIN || sum > INT32_MAX) return std::nullopt;
    const auto whole = static_cast<std::int32_t>(sum);
    const auto& rescale = rescales_[channel];
    const auto range = detail::OutputRange<>::of(output_->quantization(), activation_);
    return range(rounds_once_ ? detail::Rescale::once(whole, rescale.as_float()) : rescale(whole)) -
           range.zero_point;
  }

  const ModelTensor* input_;
  const ModelTensor* output_;
  Values values_;
  Values biases_;
  std::int32_t weight_zero_point_;
  Clamp activation_;
  bool rounds_once_;
  std::vector<detail::Rescale> rescales_;
};

// Returns whether a layer without weights treats each channel alone, and turns zeros into zeros.
bool passes_channels_on(const Model& model, const ModelNode& node) {
  if (node.inputs.size() != 1 || node.outputs.size() != 1) return false;
  const TensorInfo& input = model.tensor(node.inputs[0]).info;
  const TensorInfo& output = model.tensor(node.outputs[0]).info;
  if (output.shape.rank == 0 || output.shape.back() != input.shape.back()) return false;
  if (const auto* mean = node.as<MeanOptions>()) return mean->kept_shape(input.shape).back() > 1;
  const Traits traits = traits_of(node.layer);
  return traits.is_clamp || traits.is_border || node.as<ReshapeOptions>() != nullptr ||
         node.as<PoolOptions<Pooling::average, 2>>() != nullptr ||
         node.as<PoolOptions<Pooling::max, 2>>() != nullptr;
}

// The nodes from one that makes some channels to the only one that mixes them.
struct Passage {
  std::vector<int> nodes;
  std::vector<Uniform> uniform;  // as the last node reads them
  std::vector<int> kept;
};

class PassageFinder {
 public:
  explicit PassageFinder(const Model& model) : model_(&model), only_reader_(model.tensors.size(), unread) {
    const auto read = [&](int tensor, int node) {
      only_reader_[tensor] = only_reader_[tensor] == unread ? node : shared;
    };
    for (int index = 0; const ModelNode& node : model.nodes) {
      for (const int input : node.inputs)
        read(input, input == node.inputs[0] && node.length < 0 ? index : shared);
      ++index;
    }
    for (const Port& output : model.outputs) read(output.tensor, shared);
  }

  // Returns the passage that starts at a node, if enough of its channels are idle.
  [[nodiscard]] std::optional<Passage> from(int first) const {
    const auto maker = WeightedNode::of(*model_, model_->nodes[first]);
    if (!maker || maker->is_depthwise || model_->nodes[first].length >= 0) return std::nullopt;
    Passage passage{{first}, {}, {}};
    for (int channel = 0; channel < maker->channels; ++channel)
      passage.uniform.push_back(maker->fixed_result(channel));
    for (;;) {
      const int next = only_reader_[model_->nodes[passage.nodes.back()].outputs[0]];
      if (next < 0) return std::nullopt;
      passage.nodes.push_back(next);
      const ModelNode& node = model_->nodes[next];
      const auto weighted = WeightedNode::of(*model_, node);
      if (weighted && !weighted->is_depthwise)
        return weighted->depth == maker->channels && choose(passage, *weighted) ? std::optional(passage)
                                                                                : std::nullopt;
      if (weighted ? weighted->channels != maker->channels : !passes_channels_on(*model_, node))
        return std::nullopt;
      for (int channel = 0; Uniform & value : passage.uniform) {
        value = weighted ? weighted->result_for(channel, value) : passed_on(node, value);
        ++channel;
      }
    }
  }

 private:
  static constexpr int unread = -1;
  static constexpr int shared = -2;

  [[nodiscard]] Uniform passed_on(const ModelNode& node, Uniform value) const {
    if (!value || *value == 0 || node.as<ReshapeOptions>() != nullptr) return value;
    const Traits traits = traits_of(node.layer);
    if (!traits.is_clamp || is_quantized(model_->tensor(node.inputs[0]).info.type)) return std::nullopt;
    return detail::bounds_of(traits.activation)(static_cast<float>(*value));
  }

  // Kernels are fastest on whole vectors, so some idle channels stay. Returns false if no vector would go.
  static bool choose(Passage& passage, const WeightedNode& reader) {
    std::vector<int> idle;
    for (int channel = 0; const Uniform value : passage.uniform) {
      const bool is_idle = (value && (*value == 0 || !reader.is_padded)) || !reader.reads(channel);
      (is_idle ? idle : passage.kept).push_back(channel++);
    }
    const int count = detail::round_up(std::max<int>(passage.kept.size(), 1), 8);
    const int vector = reader.depth > 16 ? 16 : 8;
    if (detail::ceil_div(count, vector) >= detail::ceil_div(reader.depth, vector)) return false;
    passage.kept.insert(passage.kept.end(), idle.begin(), idle.begin() + (count - std::ssize(passage.kept)));
    std::ranges::sort(passage.kept);
    return true;
  }

  const Model* model_;
  std::vector<int> only_reader_;  // by tensor: the node that has it as its first input
};

// Other nodes may share a constant, and the general graph keeps it, so a changed one is a new tensor.
int add_changed(Model& model, ModelTensor constant) {
  const auto id = static_cast<int>(model.tensors.size());
  constant.name = cat(constant.name.substr(0, constant.name.find(".kept")), ".kept", id);
  model.tensors.push_back(std::move(constant));
  return id;
}

ModelTensor narrowed(const ModelTensor& constant, int axis, const std::vector<int>& kept) {
  Shape shape = constant.info.shape;
  const int inner = shape.product(axis + 1, shape.rank);
  const int count = static_cast<int>(kept.size());
  const int before = std::exchange(shape.dims[axis], count);
  return rearranged(constant, shape, [&](int i) {
    return (i / inner / count * before + kept[i / inner % count]) * inner + i % inner;
  });
}

void keep_outputs(Model& model, ModelNode& node, const std::vector<int>& kept) {
  const int count = static_cast<int>(kept.size());
  Shape& shape = model.tensors[node.outputs[0]].info.shape;
  shape.dims[shape.rank - 1] = count;
  if (auto* reshape = std::get_if<ReshapeOptions>(&node.layer)) reshape->shape = shape;
  if (node.inputs.size() == 1) return;
  ModelTensor weights = narrowed(model.tensor(node.inputs[1]), channel_axis_of(node.layer), kept);
  if (!weights.channel_scales.empty()) {
    for (int i = 0; i < count; ++i) weights.channel_scales[i] = weights.channel_scales[kept[i]];
    weights.channel_scales.resize(kept.size());
  }
  node.inputs[1] = add_changed(model, std::move(weights));
  if (node.inputs.size() > 2)
    node.inputs[2] =
        add_changed(model, rearranged(model.tensor(node.inputs[2]), {count}, [&](int i) { return kept[i]; }));
  if (auto* convolution = std::get_if<Conv2dOptions>(&node.layer)) convolution->filters = 0;
  if (auto* dense = std::get_if<FullyConnectedOptions>(&node.layer)) dense->units = 0;
}

// The uniform channels that go are added to the reader's biases.
ModelTensor biases_without(const Model& model, const ModelNode& node, const Passage& passage) {
  const WeightedNode reader = WeightedNode::of(model, node).value();
  std::vector<double> sums(reader.channels);
  for (int channel = 0; channel < reader.channels; ++channel) {
    sums[channel] = reader.bias(channel);
    for (int source = 0; source < reader.depth; ++source) {
      const double value = passage.uniform[source].value_or(0);
      if (value != 0 && !std::ranges::binary_search(passage.kept, source))
        sums[channel] += value * reader.total(channel, source);
    }
  }
  // An integer bias wraps, as the sum would have.
  ModelTensor biases = is_quantized(model.tensor(node.inputs[0]).info.type)
                           ? constant_of({ElementType::int32, {reader.channels}},
                                         std::vector<std::int64_t>(sums.begin(), sums.end()))
                           : constant_of({ElementType::float32, {reader.channels}},
                                         std::vector<float>(sums.begin(), sums.end()));
  biases.name = node.name + ".bias";
  return biases;
}

void remove(Model& model, const Passage& passage) {
  ModelNode& reader = model.nodes[passage.nodes.back()];
  const int biases = add_changed(model, biases_without(model, reader, passage));
  const ModelTensor& weights = model.tensor(reader.inputs[1]);
  const int last_axis = weights.info.shape.rank - 1;
  reader.inputs = {reader.inputs[0], add_changed(model, narrowed(weights, last_axis, passage.kept)), biases};
  for (const int index : std::span(passage.nodes).first(passage.nodes.size() - 1))
    keep_outputs(model, model.nodes[index], passage.kept);
}

}  // namespace

bool has_idle_channels(const Model& model) {
  const PassageFinder finder(model);
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    if (finder.from(node)) return true;
  }
  return false;
}

void remove_idle_channels(Model& model) {
  const PassageFinder finder(model);
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    if (const std::optional<Passage> passage = finder.from(node)) remove(model, *passage);
  }
}

}  // namespace ingot::tool

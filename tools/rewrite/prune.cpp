#include "rewrite/prune.hpp"

#include <algorithm>

#include "model/constants.hpp"
#include "rewrite/weighted_node.hpp"

namespace ingot::tool {
namespace {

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
  std::vector<double> biases;  // of the last node, with what the uniform channels that go gave it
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
    Passage passage{{first}, {}, {}, {}};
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
    for (int channel = 0; channel < reader.channels; ++channel) {
      double& sum = passage.biases.emplace_back(reader.bias(channel));
      for (const int source : std::span(idle).last(reader.depth - count)) {
        if (const double value = passage.uniform[source].value_or(0); value != 0)
          sum += value * reader.total(channel, source);
      }
    }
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

ModelTensor biases_of(const Model& model, const ModelNode& node, const Passage& passage) {
  const std::vector<double>& sums = passage.biases;
  const Shape shape{static_cast<int>(sums.size())};
  // An integer bias wraps, as the sum would have.
  ModelTensor biases =
      is_quantized(model.tensor(node.inputs[0]).info.type)
          ? constant_of({ElementType::int32, shape}, std::vector<std::int64_t>(sums.begin(), sums.end()))
          : constant_of({ElementType::float32, shape}, std::vector<float>(sums.begin(), sums.end()));
  biases.name = node.name + ".bias";
  return biases;
}

void remove(Model& model, const Passage& passage) {
  ModelNode& reader = model.nodes[passage.nodes.back()];
  const int biases = add_changed(model, biases_of(model, reader, passage));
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

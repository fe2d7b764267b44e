// What the values of a layer's weights say about each of its channels.
#pragma once

#include <algorithm>
#include <optional>

#include "model/model.hpp"

namespace ingot::tool {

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

}  // namespace ingot::tool

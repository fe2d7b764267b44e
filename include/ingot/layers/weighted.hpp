// What the layers that have weights and a bias share.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Inputs are the data, the weights and an optional bias. `channel_axis` is the weights' output axis.
constexpr Status check_weighted_inputs(Inputs inputs, int weight_rank, int channel_axis) {
  if (inputs.count != 2 && inputs.count != 3) return "takes an input, weights and an optional bias";
  if (!is_activation_type(inputs[0].type)) return "the input must be float or QAsymmS8";
  const bool quantized = is_quantized(inputs[0].type);
  if (inputs[1].type != (quantized ? ElementType::qsymm_s8 : ElementType::float32)) {
    return "a float input needs float weights, and a QAsymmS8 input QSymmS8 weights";
  }
  if (inputs[1].shape.rank != weight_rank) {
    return weight_rank == 4 ? "the weights must have 4 dimensions" : "the weights must have 2 dimensions";
  }
  if (inputs.count == 2) return {};
  if (inputs[2].type != (quantized ? ElementType::int32 : ElementType::float32)) {
    return "a float input needs a float bias, and a QAsymmS8 input an int32_t bias";
  }
  const bool one_per_channel = inputs[2].shape.elements() == inputs[1].shape[channel_axis];
  return one_per_channel ? "" : "the bias must have one value per output channel";
}

constexpr Status check_channel_scales(const Quantization& weights, int channels) {
  const auto count = static_cast<int>(weights.channel_scales.size());
  return count == 0 || count == channels ? "" : "the weights need one scale, or one per output channel";
}

constexpr Parameters weights_and_bias(ElementType input, const Shape& weights, int channels) {
  const bool quantized = is_quantized(input);
  return {2,
          {"weights", "bias"},
          {{quantized ? ElementType::qsymm_s8 : input, weights},
           {quantized ? ElementType::int32 : input, {channels}}}};
}

// From an accumulator of `channel` to the output's scale.
constexpr Rescale accumulator_rescale(const Quantization& input, const Quantization& weights,
                                      const Quantization& output, int channel) {
  return Rescale::of(double{input.scale} * double{weights.scale_of(channel)} / double{output.scale});
}

}  // namespace ingot::inline INGOT_ISA::detail

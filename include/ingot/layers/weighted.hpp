// What the layers that have weights and a bias share.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/core/tuning.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr const char* rounds_only_bytes = "`rounds_once` needs an 8-bit input";

// A float layer may store its weights in fewer bits, and computes in float all the same.
constexpr Status check_weight_type(ElementType input, ElementType weights) {
  using enum ElementType;
  if (!is_activation_type(input)) return not_an_activation_type;
  if (input == float32) {
    return is_floating(weights) || is_one_of(weights, qsymm_s8, qasymm_s8)
               ? ""
               : "a float input needs float, Float16, BFloat16, QSymmS8 or QAsymmS8 weights";
  }
  return weights == qsymm_s8 || (weights == input && input != qsymm_s16)
             ? ""
             : "a quantized input needs QSymmS8 weights, or 8-bit ones of its own type";
}

constexpr Status check_bias_type(ElementType input, ElementType bias) {
  using enum ElementType;
  if (bias == (is_quantized(input) ? int32 : float32) || (input == qsymm_s16 && bias == int64)) return {};
  return "a float input needs a float bias, and a quantized one an int32_t bias, or for QSymmS16 int64_t";
}

// Returns whether a layer takes the two outputs of a QuantizeDynamically, as its first and its fourth input.
constexpr bool is_dynamic(Inputs inputs) { return inputs.count == 4 && inputs[0].type == ElementType::int8; }

constexpr ElementType result_of_products(Inputs inputs) {
  return is_dynamic(inputs) ? ElementType::float32 : inputs[0].type;
}

// Inputs are the data, the weights and an optional bias. `channel_axis` is the weights' output axis.
// A layer that can be dynamic has one range, or one for each of its `items`.
constexpr Status check_weighted_inputs(Inputs inputs, int weight_rank, int channel_axis, int items = 0) {
  if (items > 0 && is_dynamic(inputs)) {
    if (!is_quantized(inputs[1].type)) return "an int8_t input needs QSymmS8 or QAsymmS8 weights";
    if (inputs[3] != TensorInfo{ElementType::float32, {inputs[3].shape[0] == 1 ? 1 : items, 2}})
      return "it needs one range, or one for each image or row";
  } else if (inputs.count != 2 && inputs.count != 3) {
    return "takes an input, weights and an optional bias";
  }
  const ElementType type = result_of_products(inputs);
  if (const Status status = check_weight_type(type, inputs[1].type); !status.ok()) return status;
  if (inputs[1].shape.rank != weight_rank) {
    return weight_rank == 5   ? "the weights must have 5 dimensions"
           : weight_rank == 4 ? "the weights must have 4 dimensions"
                              : "the weights must have 2 dimensions";
  }
  if (inputs.count == 2) return {};
  if (const Status status = check_bias_type(type, inputs[2].type); !status.ok()) return status;
  const bool one_per_channel = inputs[2].shape.elements() == inputs[1].shape[channel_axis];
  return one_per_channel ? "" : "the bias must have one value per output channel";
}

constexpr Status check_channel_scales(const Quantization& weights, int channels) {
  const auto count = static_cast<int>(weights.channel_scales.size());
  return count == 0 || count == channels ? "" : "the weights need one scale, or one per output channel";
}

constexpr Status check_weight_bits(int bits, Inputs inputs) {
  if (bits == 8) return {};
  if (bits != 4) return "`weight_bits` must be 4 or 8";
  return inputs.count > 1 && inputs[1].type == ElementType::qsymm_s8 ? ""
                                                                     : "`weight_bits` needs QSymmS8 weights";
}

// A compiler could not read all weights in one constant expression. There the packer checks them.
constexpr Status check_weight_range(int bits, const OperandNumbers& numbers) {
  if (bits == 8 || std::is_constant_evaluated()) return {};
  const Values weights = numbers.values(1);
  for (int i = 0; i < static_cast<int>(weights.size()); ++i) {
    if (const auto weight = weights.at<std::int8_t>(i); weight < -8 || weight > 7)
      return "4-bit weights must lie between -8 and 7";
  }
  return {};
}

constexpr Parameters weights_and_bias(ElementType input, const Shape& weights, int channels) {
  using enum ElementType;
  return {2,
          {"weights", "bias", ""},
          {{is_one_of(input, qasymm_s8, qsymm_s16) ? qsymm_s8 : input, weights},
           {input == qsymm_s16    ? int64
            : is_quantized(input) ? int32
                                  : input,
            {channels}}}};
}

// Returns the factor that takes a sum of `channel` to the output's scale.
constexpr Rescale accumulator_rescale(const Quantization& input, const Quantization& weights,
                                      const Quantization& output, int channel) {
  return Rescale::of(double{input.scale} * double{weights.scale_of(channel)} / double{output.scale});
}

// Some of TFLite's layers with one scale round the product of the scales to float.
constexpr Rescale single_scale_rescale(const Quantization& input, const Quantization& weights,
                                       const Quantization& output) {
  return Rescale::of(double{product(input.scale, weights.scale_of(0))} / double{output.scale});
}

// Returns the factor that a layer uses for a channel, with weights of this type.
template <class Options>
constexpr Rescale rescale_of([[maybe_unused]] const Options& options, ElementType type,
                             const Quantization& input, const Quantization& weights,
                             const Quantization& output, int channel) {
  if constexpr (requires { options.rounds_once; }) {
    if (options.rounds_once)
      return Rescale::of(quotient(input.scale * weights.scale_of(channel), output.scale));
  }
  constexpr bool is_fully_connected = requires { options.units; };
  if (is_one_of(type, ElementType::qasymm_s8, ElementType::qasymm_u8) ||
      (is_fully_connected && weights.channel_scales.size() <= 1))
    return single_scale_rescale(input, weights, output);
  return accumulator_rescale(input, weights, output, channel);
}

}  // namespace ingot::inline INGOT_ISA::detail

// Layers that are another layer, with its first input arranged differently.
#pragma once

#include "ingot/core/workload.hpp"
#include "ingot/layers/rearrange.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// `Wrapper::inner_input(inputs)` is the first input as `Layer` gets it.
template <class Wrapper, class Layer>
struct Wrapping {
  static constexpr auto rules = rules_of<Layer>();
  static constexpr int most_inputs = 3;

  struct InnerInputs {
    TensorInfo tensors[most_inputs];
    int ids[most_inputs] = {0, 1, 2};
    int count = 0;

    constexpr explicit InnerInputs(Inputs outer) : count(min(outer.count, most_inputs)) {
      for (int i = 0; i < count; ++i) tensors[i] = outer[i];
      tensors[0].shape = Wrapper::inner_input(outer);
    }
    [[nodiscard]] constexpr Inputs view() const { return {tensors, ids, count}; }
  };

  static constexpr const char* name() { return layer_name(rules); }
  static constexpr const char* family() { return layer_family(rules); }
  static constexpr Traits traits() {
    return {.keeps_quantization = detail::traits(rules).keeps_quantization};
  }

  static constexpr Inference infer_inner(Inputs inputs) {
    if (inputs.count > most_inputs || output_count(rules) != 1)
      return "takes up to 3 inputs, and has one output";
    const InnerInputs inner(inputs);
    return inner.tensors[0].shape.valid() ? detail::infer(rules, inner.view(), 0) : invalid_shape;
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_numbers(rules, InnerInputs(inputs).view(), numbers);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& /*output*/) {
    return detail::macs(rules, InnerInputs(inputs).view(), infer_inner(inputs).output);
  }
};

// The transposition from channels-first to channels-last.
constexpr TransposeOptions channels_to_last(int rank) {
  TransposeOptions result{{0}};
  for (int axis = 2; axis < rank; ++axis) result.order.append(axis);
  result.order.append(1);
  return result;
}

constexpr Shape transposed(const Shape& shape, const TransposeOptions& options) {
  Shape result = shape;
  options.output_shape(shape, result);
  return result;
}

}  // namespace detail

// The layer, on an NCHW or NCDHW input and output. Its weights and options stay as they are.
template <class Layer>
struct ChannelsFirst : detail::Wrapping<ChannelsFirst<Layer>, Layer> {
  static constexpr Shape inner_input(Inputs inputs) {
    return detail::transposed(inputs[0].shape, detail::channels_to_last(inputs[0].shape.rank));
  }
  static constexpr Inference infer(Inputs inputs) {
    if (inputs[0].shape.rank < 3) return "the input must have 3 dimensions or more";
    Inference result = ChannelsFirst::infer_inner(inputs);
    Shape& shape = result.output.shape;
    if (result.status.ok() && shape.rank != inputs[0].shape.rank)
      return "the layer must keep its input's rank";
    shape = detail::transposed(shape, detail::channels_to_last(shape.rank).inverse());
    return result;
  }
  static constexpr Parameters parameters(const TensorInfo& input)
    requires detail::HasWeights<decltype(detail::rules_of<Layer>())>
  {
    const int id = 0;
    return ChannelsFirst::rules.parameters({input.type, inner_input({&input, &id, 1})});
  }
};

// A Conv2d or DepthwiseConv2d whose height is time. It keeps the rows that the next run's first outputs need.
template <class Layer>
struct Causal : detail::Wrapping<Causal<Layer>, Layer> {
  static constexpr Shape inner_input(Inputs inputs) {
    Shape shape = inputs[0].shape;
    const std::int64_t span = std::int64_t{inputs[1].shape[1] - 1} * Layer::options.dilation.height + 1;
    shape.dims[1] =
        detail::to_dimension(shape[1] + detail::max<std::int64_t>(span - Layer::options.stride.height, 0));
    return shape;
  }
  static constexpr Inference infer(Inputs inputs) {
    const Padding& padding = Layer::options.padding;
    if (inputs.count < 2 || inputs[0].shape.rank != 4)
      return "takes an NHWC input, weights and an optional bias";
    if (padding.automatic || padding.top != 0 || padding.bottom != 0) return "time cannot be padded";
    if (inputs[0].shape[1] % detail::max(Layer::options.stride.height, 1) != 0)
      return "the stride must divide the steps of one run";
    return Causal::infer_inner(inputs);
  }
  static constexpr Parameters parameters(const TensorInfo& input) { return Layer::options.parameters(input); }
};

}  // namespace ingot::inline INGOT_ISA

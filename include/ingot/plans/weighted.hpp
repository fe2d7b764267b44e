// What every backend needs to know about a step that starts with a layer with weights and a bias.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/layers/convolution.hpp"
#include "ingot/layers/fully_connected.hpp"
#include "ingot/plans/claims.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Input `index` of a step, whose output channels run along `axis`.
struct WeightsInput {
  const StepView* step;
  int index = 1;
  int axis = 0;

  [[nodiscard]] constexpr ElementType type() const { return step->input(index).type; }
  [[nodiscard]] constexpr bool has_zero_point() const {
    return is_one_of(type(), ElementType::qasymm_s8, ElementType::qasymm_u8);
  }
  [[nodiscard]] constexpr bool multiplies_integers() const {
    return step->is_quantized() || step->input().type == ElementType::int8;
  }
  [[nodiscard]] constexpr bool is_converted() const {
    return multiplies_integers() ? has_zero_point() : type() != ElementType::float32;
  }
  // Returns what reading one weight costs a constant expression, against one that needs no conversion.
  [[nodiscard]] constexpr int read_cost() const { return is_converted() ? 32 : 1; }

  constexpr StoredWeights operator()(const OperandNumbers& numbers) const {
    const Shape& shape = step->input(index).shape;
    if (!is_converted()) return {numbers.values(index), type()};
    return {numbers.values(index),
            type(),
            true,
            !multiplies_integers(),
            numbers.input(index),
            shape[axis],
            shape.product(axis + 1, shape.rank)};
  }
};

template <class Options>
concept IsMatrixLayer = OneOf<Options, Conv2dOptions, DepthwiseConv2dOptions, FullyConnectedOptions>;

template <class Options>
struct WeightedLayer {
  Options options;
  const StepView* step;

  [[nodiscard]] constexpr WeightsInput weights() const { return {step, 1, Options::channel_axis}; }
  [[nodiscard]] constexpr bool has_bias() const { return step->own_inputs() >= 3; }
  [[nodiscard]] constexpr bool is_dynamic() const { return step->own_inputs() == 4; }
  [[nodiscard]] constexpr int channels() const { return step->input(1).shape[Options::channel_axis]; }
  [[nodiscard]] constexpr bool rounds_once() const {
    if constexpr (requires { options.rounds_once; })
      return options.rounds_once;
    else
      return false;
  }
  [[nodiscard]] constexpr int weight_bits() const {
    if constexpr (requires { options.weight_bits; })
      return options.weight_bits;
    else
      return 8;
  }
  // Returns whether the sums have 64 bits.
  [[nodiscard]] constexpr bool is_wide() const {
    return step->input().type == ElementType::qsymm_s16 &&
           (!has_bias() || step->input(2).type != ElementType::int32);
  }
  [[nodiscard]] constexpr Window window() const {
    return convolution_window(options, step->input(0).shape, step->input(1).shape, step->border);
  }

  template <class T>
  [[nodiscard]] constexpr T bias(const OperandNumbers& numbers, int channel) const {
    return has_bias() ? numbers.values(2).at<T>(channel) : 0;
  }
  [[nodiscard]] constexpr Rescale rescale(const OperandNumbers& numbers, int channel) const {
    return rescale_of(options, weights().type(), numbers.input(0), numbers.input(1), step->result(numbers),
                      channel);
  }
  template <class T = std::int8_t>
  [[nodiscard]] constexpr OutputRange<T> range(const OperandNumbers& numbers) const {
    return OutputRange<T>::of(step->result(numbers), options.activation);
  }

  // Returns the step's layer that adds a residual, or 0 if it has none.
  [[nodiscard]] constexpr int add_layer() const {
    for (int layer = 1; layer < step->layer_count; ++layer) {
      if (step->traits[layer].is_add) return layer;
    }
    return 0;
  }
  // Returns the step's input that is added, or 0.
  [[nodiscard]] constexpr int residual() const {
    const int add = add_layer();
    return add == 0 ? 0 : 2 * step->first_input[add] + 1 - step->chained_input[add];
  }
  // Operand 0 is the layer's result, and operand 1 the residual.
  [[nodiscard]] constexpr BinaryRescales add_rescales(const OperandNumbers& numbers) const {
    const BinaryOptions add{Operation::add, step->traits[add_layer()].activation};
    return binary_rescales(add, numbers.input(step->chained_input[add_layer()]), numbers.input(residual()),
                           numbers.output());
  }

  // Each family of kernels adapts this in its `key_of`.
  [[nodiscard]] constexpr MatrixKey key() const {
    MatrixKey key{window(), {}, {}, std::is_same_v<Options, DepthwiseConv2dOptions>};
    const ElementType stored = weights().has_zero_point() ? ElementType::qasymm_s8 : ElementType::qsymm_s8;
    if (step->is_quantized()) key.types = {step->input().type, stored, step->input().type, 8};
    if (is_dynamic()) key.types = MatrixTypes::int8(stored, ElementType::int32);
    EpilogueKey& epilogue = key.epilogue;
    epilogue = {.bounds = bounds_of(options.activation),
                .raw = is_dynamic(),
                .rounds_once = rounds_once(),
                .wide = is_wide()};
    for (int layer = 1; layer < step->layer_count; ++layer) {
      epilogue.residual = epilogue.residual || step->traits[layer].is_add;
      Bounds& bounds = epilogue.residual ? epilogue.residual_bounds : epilogue.bounds;
      bounds = bounds.then(bounds_of(step->traits[layer].activation));
    }
    return key;
  }
  [[nodiscard]] constexpr std::uint64_t packed_inputs() const { return has_bias() ? 0b110 : 0b010; }
};

template <class Options>
WeightedLayer(Options, const StepView*) -> WeightedLayer<Options>;

constexpr int groups_of([[maybe_unused]] const auto& options) {
  if constexpr (requires { options.groups; })
    return options.groups;
  else
    return 1;
}

constexpr Status with_constant_weights(const NodeView& node) {
  if (!node.is_constant(1) || (node.inputs.count > 2 && !node.is_constant(2)))
    return "the weights and the bias must be Constant nodes";
  return node.output.type == ElementType::qsymm_s16 || is_dynamic(node.inputs) ? "" : float_or_int8(node);
}

constexpr Status claim_weighted(const auto& options, const NodeView& node) {
  return groups_of(options) != 1 ? "it has no kernel for grouped convolution" : with_constant_weights(node);
}

// The planners whose kernels take a zero Pad before a convolution, and an epilogue after a matrix layer.
struct FusingPlanner : Planner {};

template <IsMatrixLayer Options>
constexpr bool folds_border(const FusingPlanner& /*planner*/, const Options& /*options*/) {
  return !std::is_same_v<Options, FullyConnectedOptions>;
}

// An epilogue has one add of an equal shape. It has a separate clamp too, unless that is quantized and so
// rescales.
constexpr bool absorbs(const FusingPlanner& /*planner*/, const IsMatrixLayer auto& /*options*/,
                       const NodeView* run, int length, const NodeView& next) {
  if (is_dynamic(run->inputs)) return next.traits.is_clamp;
  if (!float_or_int8(*run).ok()) return false;
  if (next.traits.is_clamp) return !is_quantized(next.output.type);
  for (int layer = 1; layer < length; ++layer) {
    if (run[layer].traits.is_add) return false;
  }
  const int elements = next.output.shape.elements();
  return next.traits.is_add && next.inputs[0].shape.elements() == elements &&
         next.inputs[1].shape.elements() == elements;
}

// The table "edges" of an int8 matrix layer on CpuAcc.
struct MatrixEdges {
  std::int16_t zero_point;  // of the input
  std::int16_t weight_zero_point;
  OutputRange<> range;
  Statistics statistics;
};

constexpr int same_channel(int slot) { return slot; }

// For a kernel that stores raw sums, the table "channels" has what takes the zero point out of them.
constexpr void add_offsets(PlanWriter& plan, const MatrixPlan& kernel, int channels, auto stored,
                           auto zero_point) {
  const int lanes = kernel.lanes;
  plan.add_words<std::int32_t>({"channels", kernel.channel_items(channels), lanes, kernel.channel_alignment,
                                lanes * (kernel.offset_cost() + 60)},
                               [&](const OperandNumbers& numbers, int item, std::int32_t* offsets) {
                                 for (int lane = 0; lane < min(lanes, channels - item * lanes); ++lane)
                                   offsets[lane] = static_cast<std::int32_t>(kernel.bias_offset(
                                       stored(numbers), item * lanes + lane, zero_point(numbers)));
                               });
}

// An item of a float layer's table "channels" is a vector of biases, and one of scales if the kernel reads
// bytes.
constexpr void add_float_channels(PlanWriter& plan, const MatrixPlan& kernel, int channels, auto write_biases,
                                  auto scale_of) {
  const int lanes = kernel.lanes;
  const int words = kernel.reads_bytes ? 2 * lanes : lanes;
  plan.add_words<float>({"channels", kernel.channel_items(channels), words, kernel.channel_alignment,
                         kernel.reads_bytes ? 32 * lanes : lanes + 16},
                        [&](const OperandNumbers& numbers, int item, float* biases) {
                          const int count = min(lanes, channels - item * lanes);
                          if (count > 0) write_biases(numbers, item * lanes, count, biases);
                          for (int lane = 0; kernel.reads_bytes && lane < count; ++lane)
                            biases[lanes + lane] = scale_of(numbers, item * lanes + lane);
                        });
}

// The kernel of a dynamic layer stores raw sums in the output. These tables then turn them into floats.
constexpr void plan_dynamic_layer(const auto& layer, const PacksMatrix auto& kernel, PlanWriter& plan) {
  const int channels = layer.channels();
  plan.kernel << "dynamic " << kernel.name.data();
  plan.scratch_bytes = kernel.scratch_bytes;
  plan.division = kernel.division;
  plan.packed = layer.packed_inputs();
  add_packed_weights(plan, kernel, channels, layer.weights().read_cost(), layer.weights(),
                     [&](int slot) { return slot < channels ? slot : -1; });
  add_offsets(plan, kernel, channels, layer.weights(), [](const OperandNumbers& /*numbers*/) { return 0; });
  plan.add_item("zero_point", [](const OperandNumbers& numbers) { return numbers.input(1).zero_point; });
  plan.add_items("scales", channels, 16, [](const OperandNumbers& numbers, int channel) {
    return numbers.input(1).scale_of(channel);
  });
  plan.add_items("biases", channels, 16, [&](const OperandNumbers& numbers, int channel) {
    return layer.template bias<float>(numbers, channel);
  });
  plan.add_items("totals", channels, 8 * kernel.filter, [&](const OperandNumbers& numbers, int channel) {
    return static_cast<std::int32_t>(
        layer.weights()(numbers).sum(channel * kernel.channel_stride, kernel.tap_stride, kernel.filter));
  });
}

// Declares what the matrix layers have in common on both families of CpuAcc's kernels.
constexpr void plan_matrix_layer(const auto& layer, const PacksMatrix auto& kernel, PlanWriter& plan) {
  plan.kernel = kernel.name;
  plan.scratch_bytes = kernel.scratch_bytes;
  plan.division = kernel.division;
  plan.overlap = kernel.overlap;
  plan.in_place = layer.residual() == 0 ? 0 : std::uint64_t{1} << layer.residual();
  plan.packed = layer.packed_inputs();
  if (layer.step->is_quantized()) {
    plan.add_item("edges", [&](const OperandNumbers& numbers) {
      OutputRange<> range = layer.range(numbers);
      if (size_of(layer.step->input().type) == 2)
        range = __builtin_bit_cast(OutputRange<>, layer.template range<std::int16_t>(numbers));
      return MatrixEdges{static_cast<std::int16_t>(numbers.input().zero_point),
                         static_cast<std::int16_t>(numbers.input(1).zero_point), range,
                         plan.measured.statistics};
    });
    return;
  }
  const int channels = layer.channels();
  add_packed_weights(plan, kernel, channels, kernel.reads_bytes ? 1 : layer.weights().read_cost(),
                     layer.weights(), [&](int slot) { return slot < channels ? slot : -1; });
  add_float_channels(
      plan, kernel, channels,
      [&](const OperandNumbers& numbers, int first, int count, float* biases) {
        if (layer.has_bias()) numbers.values(2).gather<float>(first, 1, count, biases);
      },
      [](const OperandNumbers& numbers, int channel) { return numbers.input(1).scale_of(channel); });
}

}  // namespace ingot::inline INGOT_ISA::detail

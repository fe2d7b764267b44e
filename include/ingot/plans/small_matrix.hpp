// CpuAcc's plans for the layers that multiply matrices, on small cores.
#pragma once

#include "ingot/plans/packed_rows.hpp"
#include "ingot/small/plans/convolution.hpp"
#include "ingot/small/plans/depthwise.hpp"
#include "ingot/small/plans/matmul.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct SmallPlanner : CpuAccPlanner {
  static constexpr int packing_version = 3;
};

// What the numbers of an int8 matrix layer allow: which channels are constants, and the form of its rescale.
//
// A channel's note says in bit 0 whether it is constant, and above that its Form. If some channels are left
// out, the upper half of note N is the Nth channel that is computed.
template <class Layer, class Kernel>
class Int8Channels {
 public:
  constexpr Int8Channels(const Layer& layer, const Kernel& kernel, const Measurements& measured)
      : layer_(layer), kernel_(&kernel), measured_(&measured), count_(layer.channels()) {}

  // A channel is constant if its weights are zero, or if no sum of theirs can move the result by a step.
  [[nodiscard]] constexpr std::int32_t note(const OperandNumbers& numbers, int channel) const {
    const Rescale rescale = layer_.rescale(numbers, channel);
    const OutputRange<> range = layer_.range(numbers);
    const std::int64_t largest_sum = std::int64_t{kernel_->filter} * (is_offset() ? 255 : 128) * 255;
    const std::int64_t lowest = bias(numbers, channel) - largest_sum;
    const std::int64_t highest = bias(numbers, channel) + largest_sum;
    const bool unmoved = lowest >= INT32_MIN && highest <= INT32_MAX &&
                         range(apply(rescale, static_cast<std::int32_t>(lowest))) ==
                             range(apply(rescale, static_cast<std::int32_t>(highest)));
    const bool constant =
        unmoved ||
        numbers.values(1).all_equal(static_cast<std::int8_t>(numbers.input(1).zero_point),
                                    channel * kernel_->channel_stride, kernel_->tap_stride, kernel_->filter);
    const Form form =
        layer_.rounds_once() ? Form::once : form_of(constant && !is_offset() ? quarter : rescale, range);
    return 2 * static_cast<int>(form) + (constant ? 1 : 0);
  }

  constexpr Statistics summarize(std::int32_t* notes) const {
    Statistics statistics{0, 0};
    int varying = 0;
    for (int channel = 0; channel < count_; ++channel) {
      statistics.rescale_form = max<int>(statistics.rescale_form, (notes[channel] & 0xff) / 2);
      if ((notes[channel] & 1) == 0)
        notes[varying++] |= static_cast<std::int32_t>(static_cast<unsigned>(channel) << 16);
    }
    statistics.computed_channels = kernel_->gains_by_pruning(varying) ? varying : count_;
    return statistics;
  }

  [[nodiscard]] constexpr int computed() const {
    return measured_->statistics.computed_channels < 0 ? count_ : measured_->statistics.computed_channels;
  }
  // Returns -1 for a slot that only fills up a vector.
  [[nodiscard]] constexpr int channel_in(int slot) const {
    if (slot >= computed()) return -1;
    return computed() < count_ ? measured_->notes[slot] >> 16 & 0xffff : slot;
  }
  [[nodiscard]] constexpr int varying_in(int slot) const {
    const int channel = channel_in(slot);
    return channel < 0 || ((measured_->notes[channel] & 1) != 0 && !is_offset()) ? -1 : channel;
  }

  // Returns the result of a constant channel.
  [[nodiscard]] constexpr std::int8_t constant(const OperandNumbers& numbers, int channel) const {
    return layer_.range(numbers)(apply(layer_.rescale(numbers, channel), bias(numbers, channel)));
  }

  // Writes an `IntegerChannel`. A constant channel that is computed all the same has zeros for weights
  // and a plain scale, so that its own, often extreme, numbers do not decide the form.
  constexpr void pack(const OperandNumbers& numbers, int item, std::int32_t* words) const {
    const int lanes = kernel_->lanes;
    for (int lane = 0; lane < lanes; ++lane) {
      const int channel = channel_in(item * lanes + lane);
      const bool varies = varying_in(item * lanes + lane) >= 0;
      small_core::set_scale(words + lanes, lanes, lane, varies ? layer_.rescale(numbers, channel) : quarter,
                            static_cast<Form>(measured_->statistics.rescale_form));
      if (varies) {
        words[lane] = static_cast<std::int32_t>(
            bias(numbers, channel) +
            kernel_->bias_offset(layer_.weights()(numbers), channel, numbers.input().zero_point));
      } else if (channel >= 0) {
        words[lane] = 4 * (constant(numbers, channel) - layer_.range(numbers).zero_point);
      }
    }
  }

 private:
  static constexpr Rescale quarter = Rescale::of(0.25);

  // A tile adds the share of the weights' zero point to every sum, so it cannot make a constant of zeros.
  [[nodiscard]] constexpr bool is_offset() const { return layer_.weights().has_zero_point(); }
  [[nodiscard]] constexpr std::int32_t bias(const OperandNumbers& numbers, int channel) const {
    return layer_.template bias<std::int32_t>(numbers, channel);
  }
  [[nodiscard]] constexpr std::int32_t apply(const Rescale& factor, std::int32_t sum) const {
    return layer_.rounds_once() ? Rescale::once(sum, factor.as_float()) : factor(sum);
  }

  Layer layer_;
  const Kernel* kernel_;
  const Measurements* measured_;
  int count_;
};

// An item of "channels" is a WideChannel, or an IntegerChannel if the sums have 32 bits.
constexpr void plan_int16_channels(const auto& layer, const auto& kernel, PlanWriter& plan) {
  using small_core::WideScale;
  const int channels = layer.channels();
  const int lanes = kernel.lanes;
  const bool has_forms = layer.is_wide() && kernel.filter <= small_core::most_int16_products;
  const auto wide_bias = [&](const OperandNumbers& numbers, int channel) {
    return layer.template bias<std::int64_t>(numbers, channel);
  };
  const auto note = [&](const OperandNumbers& numbers, int channel) {
    return static_cast<std::int32_t>(WideScale::form_of(wide_bias(numbers, channel),
                                                        layer.rescale(numbers, channel),
                                                        layer.template range<std::int16_t>(numbers)));
  };
  const auto summarize = [&](const std::int32_t* forms) {
    Statistics statistics{channels, 0};
    for (int i = 0; i < channels; ++i) statistics.rescale_form = max<int>(statistics.rescale_form, forms[i]);
    return statistics;
  };
  if (has_forms) plan.measure(channels, 200, note, summarize);
  add_packed_weights(plan, kernel, channels, 1, layer.weights(),
                     [&](int slot) { return slot < channels ? slot : -1; });
  const Form form = has_forms ? static_cast<Form>(plan.measured.statistics.rescale_form) : Form::general;
  plan.add_words<std::int32_t>(
      {"channels", kernel.channel_items(channels), (layer.is_wide() ? 4 : 3) * lanes, 4, 200 * lanes},
      [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
        for (int lane = 0, channel = item * lanes; lane < lanes && channel < channels; ++lane, ++channel) {
          const Rescale rescale = layer.rescale(numbers, channel);
          if (layer.is_wide()) {
            WideScale::of(wide_bias(numbers, channel), rescale, form).write(words + lane, lanes);
          } else {
            words[lane] = layer.template bias<std::int32_t>(numbers, channel);
            small_core::set_scale(words + lanes, lanes, lane, rescale, form);
          }
        }
      });
}

constexpr void plan_small_matrix(const auto& layer, const auto& kernel, PlanWriter& plan) {
  if (layer.is_dynamic()) return plan_dynamic_layer(layer, kernel, plan);
  plan_matrix_layer(layer, kernel, plan);
  if (!layer.step->is_quantized()) return;
  if (size_of(layer.step->input().type) == 2) return plan_int16_channels(layer, kernel, plan);
  const Int8Channels channels(layer, kernel, plan.measured);
  const int lanes = kernel.lanes;
  const int computed = channels.computed();
  plan.measure(
      layer.channels(), kernel.filter + 300,
      [&](const OperandNumbers& numbers, int channel) { return channels.note(numbers, channel); },
      [&](std::int32_t* notes) { return channels.summarize(notes); });
  add_packed_weights(plan, kernel, computed, 1, layer.weights(),
                     [&](int slot) { return channels.varying_in(slot); });
  plan.add_words<std::int32_t>(
      {"channels", kernel.channel_items(computed), 3 * lanes, 4, lanes * (kernel.offset_cost() + 400)},
      [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
        channels.pack(numbers, item, words);
      });
  if (layer.residual() != 0) {
    plan.add_words<std::int32_t>({"adder", 1, small_core::combiner_words(lanes)},
                                 [&](const OperandNumbers& numbers, int /*item*/, std::int32_t* words) {
                                   small_core::write_combiner(words, lanes, Operation::add,
                                                              layer.add_rescales(numbers));
                                 });
  }
  if (!kernel.gains_by_pruning(0)) return;
  const bool may_be_pruned = plan.measured.statistics.computed_channels < layer.channels();
  plan.add_items("places", may_be_pruned ? computed : 0, 8, [&](const OperandNumbers& /*numbers*/, int slot) {
    return static_cast<std::uint16_t>(channels.channel_in(slot));
  });
  plan.add_items(
      "constants", may_be_pruned ? layer.channels() : 0, 250,
      [&](const OperandNumbers& numbers, int channel) { return channels.constant(numbers, channel); });
}

constexpr Status claim(const SmallPlanner& planner, const IsMatrixLayer auto& options, const NodeView& node) {
  if (options.rounds_once && planner.machine.lanes > 1 && !planner.machine.has_float_vectors)
    return "`rounds_once` needs Helium's float instructions";
  if (std::is_same_v<decltype(options), const DepthwiseConv2dOptions&> &&
      node.output.type == ElementType::qsymm_s16 &&
      node.inputs[1].shape.product(1, 3) > small_core::most_int16_products)
    return "its int16 kernel takes at most 496 taps";
  return claim_weighted(options, node);
}

// Flash is scarce, so a float layer keeps its 8-bit weights, and 4-bit weights stay in pairs.
constexpr MatrixKey with_narrow_weights(MatrixKey key, ElementType stored, int bits = 8) {
  if (stored != ElementType::qsymm_s8 || key.needs_depthwise_kernel()) return key;
  key.types.weights = stored;
  key.types.weight_bits = bits;
  return key;
}

constexpr MatrixKey key_of(const SmallPlanner& /*planner*/, const auto& layer) {
  return with_narrow_weights(layer.key(), layer.weights().type(), layer.weight_bits());
}

template <IsMatrixLayer Options>
constexpr void plan_step(const SmallPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  const WeightedLayer layer{options, &step};
  const MatrixKey key = key_of(planner, layer);
  if constexpr (std::is_same_v<Options, DepthwiseConv2dOptions>) {
    if (key.needs_depthwise_kernel())
      return plan_small_matrix(layer, small_core::DepthwisePlan(key, planner.machine), plan);
  }
  plan_small_matrix(layer, small_core::ConvolutionPlan(key, planner.machine), plan);
}

constexpr void plan_step(const SmallPlanner& planner, const AttentionOptions& options, const StepView& step,
                         auto& plan) {
  const AttentionKey key = options.key(step.inputs, step.input_count);
  plan.kernel << "attention";
  plan.scratch_bytes = sizeof(float) * round_up(key.keys, planner.machine.lanes);
  plan.division = key.division(1);
}

// Each row of a tile takes two registers.
constexpr int blockwise_rows(const Machine& machine) { return machine.has_float_vectors ? 2 : 4; }

constexpr void plan_step(const SmallPlanner& planner, const BlockwiseOptions& options, const StepView& step,
                         auto& plan) {
  const BlockwiseKey key = options.key(step.inputs, step.input_count);
  plan.kernel << "blockwise " << key.bits;
  plan.scratch_bytes =
      sizeof(float) * min(key.rows, blockwise_rows(planner.machine)) * key.row_bytes() * key.per_byte();
}

constexpr const char* recurrent_kernel(const SmallPlanner& /*planner*/) { return "recurrent"; }

constexpr MatrixKey small_key_of_rows(const StepView& step, const MatrixRows& rows) {
  return with_narrow_weights(key_of_rows(step, rows), step.input(rows.input).type);
}

constexpr std::size_t plan_rows(const SmallPlanner& planner, const StepView& step, const MatrixRows& rows,
                                auto& plan) {
  const small_core::ConvolutionPlan kernel(small_key_of_rows(step, rows), planner.machine);
  plan.kernel << " 1x" << kernel.tile.group;  // the name is part of the key of packed weights
  return plan_packed_rows(kernel, step, rows, plan);
}

constexpr Status claim(const SmallPlanner& /*planner*/, const MatMulOptions& /*options*/,
                       const NodeView& node) {
  return node.output.type == ElementType::qsymm_s16 ? "" : float_or_int8(node);
}

constexpr void plan_step(const SmallPlanner& planner, const MatMulOptions& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  const small_core::MatMulPlan kernel(options.product(step.input(0).shape, step.input(1).shape),
                                      step.input().type, planner.machine);
  plan.kernel = KernelName{} << "matmul";
  plan.scratch_bytes = kernel.scratch_bytes;
}

}  // namespace ingot::inline INGOT_ISA::detail

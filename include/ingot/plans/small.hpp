// CpuAcc's plans for small cores.
#pragma once

#include "ingot/plans/cpu_acc.hpp"
#include "ingot/small/plans/convolution.hpp"
#include "ingot/small/plans/depthwise.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct SmallPlanner : CpuAccPlanner {
  static constexpr int packing_version = 1;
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
    const std::int64_t largest_sum = std::int64_t{kernel_->filter} * 128 * 255;
    const std::int64_t lowest = bias(numbers, channel) - largest_sum;
    const std::int64_t highest = bias(numbers, channel) + largest_sum;
    const bool unmoved = lowest >= INT32_MIN && highest <= INT32_MAX &&
                         range(apply(rescale, static_cast<std::int32_t>(lowest))) ==
                             range(apply(rescale, static_cast<std::int32_t>(highest)));
    const bool constant =
        unmoved || numbers.values(1).all_zero<std::int8_t>(channel * kernel_->channel_stride,
                                                           kernel_->tap_stride, kernel_->filter);
    const Form form = layer_.rounds_once() ? Form::once : form_of(constant ? quarter : rescale, range);
    return 2 * static_cast<int>(form) + (constant ? 1 : 0);
  }

  constexpr Statistics summarize(std::int32_t* notes, bool may_prune) const {
    Statistics statistics{0, 0};
    int varying = 0;
    for (int channel = 0; channel < count_; ++channel) {
      statistics.rescale_form = max<int>(statistics.rescale_form, (notes[channel] & 0xff) / 2);
      if ((notes[channel] & 1) == 0)
        notes[varying++] |= static_cast<std::int32_t>(static_cast<unsigned>(channel) << 16);
    }
    statistics.computed_channels = may_prune && kernel_->gains_by_pruning(varying) ? varying : count_;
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
    return channel < 0 || (measured_->notes[channel] & 1) != 0 ? -1 : channel;
  }

  // Returns the result of a constant channel.
  [[nodiscard]] constexpr std::int8_t constant(const OperandNumbers& numbers, int channel) const {
    return layer_.range(numbers)(apply(layer_.rescale(numbers, channel), bias(numbers, channel)));
  }

  // Writes a `Channels<std::int8_t>`. A constant channel that is computed all the same has zeros for weights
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

constexpr void plan_small_matrix(const Machine& machine, const auto& layer, const auto& kernel,
                                 PlanWriter& plan) {
  plan_matrix_layer(layer, kernel, plan);
  if (!layer.step->is_quantized()) return;
  const Int8Channels channels(layer, kernel, plan.measured);
  const int lanes = kernel.lanes;
  const int computed = channels.computed();
  plan.measure(
      layer.channels(), kernel.filter + 300,
      [&](const OperandNumbers& numbers, int channel) { return channels.note(numbers, channel); },
      [&](std::int32_t* notes) { return channels.summarize(notes, !machine.keeps_constant_channels); });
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
  return claim_weighted(options, node, false);
}

template <IsMatrixLayer Options>
constexpr void plan_step(const SmallPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  const WeightedLayer layer{options, &step};
  const MatrixKey key = layer.key();
  if constexpr (std::is_same_v<Options, DepthwiseConv2dOptions>) {
    if (key.needs_depthwise_kernel())
      return plan_small_matrix(planner.machine, layer, small_core::DepthwisePlan(key, planner.machine), plan);
  }
  plan_small_matrix(planner.machine, layer, small_core::ConvolutionPlan(key, planner.machine), plan);
}

constexpr Status claim(const SmallPlanner& /*planner*/, const UnaryOptions& /*options*/,
                       const NodeView& node) {
  return float_or_int8(node);
}

constexpr bool absorbs(const SmallPlanner& /*planner*/, const UnaryOptions& /*options*/,
                       const NodeView* /*run*/, int /*length*/, const NodeView& next) {
  return next.traits.is_elementwise && next.inputs.count == 1 && is_quantized(next.output.type);
}

constexpr void plan_step(const SmallPlanner& planner, const UnaryOptions& options, const StepView& step,
                         auto& plan) {
  if (!step.is_quantized()) return plan_as_reference(planner, options, step, plan);
  plan_lookup(step, plan);
  add_activation_entries(step, plan);
}

constexpr Status claim(const SmallPlanner& /*planner*/, const BinaryOptions& options, const NodeView& node) {
  return is_ring(options.operation) ? float_or_int8(node) : no_kernel_for_function;
}

constexpr void plan_step(const SmallPlanner& planner, const BinaryOptions& options, const StepView& step,
                         auto& plan) {
  plan.kernel << "elementwise";
  plan.in_place = 0b11;
  if (!step.is_quantized()) return;
  const int lanes = planner.machine.lanes;
  plan.template add_words<std::int32_t>(
      {"combiner", 1, small_core::combiner_words(lanes)},
      [&](const OperandNumbers& numbers, int /*item*/, std::int32_t* words) {
        small_core::write_combiner(
            words, lanes, options.operation,
            binary_rescales(options, numbers.input(0), numbers.input(1), numbers.output()));
      });
}

constexpr void plan_step(const SmallPlanner& planner, const ConvertOptions& options, const StepView& step,
                         auto& plan) {
  if (size_of(step.input().type) == 1)
    plan_byte_conversion(options, step, plan);
  else
    plan_as_reference(planner, options, step, plan);
}

constexpr void plan_step(const SmallPlanner& planner, const MeanOptions& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  if (mean_window(options, step.input().shape).taps() == 0) return;
  plan.kernel = KernelName{} << "pool";
  plan.scratch_bytes = 0;
}

constexpr void plan_step(const SmallPlanner& planner, const SoftmaxOptions& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
}

}  // namespace ingot::inline INGOT_ISA::detail

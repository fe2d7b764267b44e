// What the numbers of an int8 layer with weights allow: which channels are constants, and the rescale's form.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/weighted_fusion.hpp"
#include "ingot/cortex_m/epilogue.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

#if defined(INGOT_KEEP_CONSTANT_CHANNELS)  // to measure what leaving them out gains
inline constexpr bool prunes_constant_channels = false;
#else
inline constexpr bool prunes_constant_channels = true;
#endif

struct ChannelFacts {
  int computed = 0;  // fewer than all if the constant channels are left out
  cortex_m::Form form = cortex_m::Form::rectified;
};

template <class S, class Kernel>
struct Int8Channels {
  using Layer = WeightedStep<S>;
  using Form = cortex_m::Form;
  static constexpr int count = Layer::window.output_channels;

  struct Kind {
    bool constant;
    Form form;
  };

  struct Findings {
    ChannelFacts facts;
    bool constant[count];
    std::uint16_t places[min(count, +UINT16_MAX)];  // of the computed channels, if some are left out

    [[nodiscard]] constexpr bool pruned() const { return facts.computed < count; }
    // -1 for a slot that only fills up a vector.
    [[nodiscard]] constexpr int channel_in(int slot) const {
      return slot >= facts.computed ? -1 : pruned() ? places[slot] : slot;
    }
  };

  // A channel is constant if its weights are zero, or if no sum of theirs can move the result by a step.
  static constexpr Kind survey(const OperandNumbers& numbers, int channel) {
    const Rescale rescale = Layer::rescale(numbers, channel);
    const OutputRange<> range = Layer::range(numbers);
    const std::int64_t lowest = bias(numbers, channel) - largest_sum;
    const std::int64_t highest = bias(numbers, channel) + largest_sum;
    const bool unmoved = lowest >= INT32_MIN && highest <= INT32_MAX &&
                         range(Layer::apply(rescale, static_cast<std::int32_t>(lowest))) ==
                             range(Layer::apply(rescale, static_cast<std::int32_t>(highest)));
    const bool constant =
        unmoved || numbers.values(1).all_zero<std::int8_t>(Kernel::first_weight(channel),
                                                           Kernel::filter_stride, Kernel::filter);
    return {constant,
            Layer::rounds_once ? Form::once : cortex_m::form_of(constant ? quarter : rescale, range)};
  }

  static constexpr Findings conclude(const Kind* kinds) {
    Findings findings{};
    int varying = 0;
    for (int channel = 0; channel < count; ++channel) {
      findings.facts.form = max(findings.facts.form, kinds[channel].form);
      findings.constant[channel] = kinds[channel].constant;
      if (!kinds[channel].constant && count <= UINT16_MAX)
        findings.places[varying++] = static_cast<std::uint16_t>(channel);
    }
    findings.facts.computed = prunes_constant_channels && Kernel::gains_by_pruning(varying) ? varying : count;
    return findings;
  }

  // The result of a constant channel.
  static constexpr std::int8_t constant(const OperandNumbers& numbers, int channel) {
    return Layer::range(numbers)(Layer::apply(Layer::rescale(numbers, channel), bias(numbers, channel)));
  }

  // The input's zero point goes into the biases. A constant channel that is computed all the same has
  // zeros for weights and a plain scale, so that its own, often extreme, numbers do not decide the form.
  static constexpr cortex_m::Channels<std::int8_t> pack(const OperandNumbers& numbers, int vector,
                                                        const Findings& findings) {
    cortex_m::Channels<std::int8_t> packed{};
    for (int lane = 0; lane < cortex_m::Int8Lanes::count; ++lane) {
      const int channel = findings.channel_in(vector * cortex_m::Int8Lanes::count + lane);
      const bool varies = channel >= 0 && !findings.constant[channel];
      packed.scale.set(lane, varies ? Layer::rescale(numbers, channel) : quarter, findings.facts.form);
      if (varies) {
        packed.biases[lane] = static_cast<std::int32_t>(
            bias(numbers, channel) - numbers.input().zero_point * weight_sum(numbers.values(1), channel));
      } else if (channel >= 0) {
        packed.biases[lane] = 4 * (constant(numbers, channel) - Layer::range(numbers).zero_point);
      }
    }
    return packed;
  }

 private:
  static constexpr Rescale quarter = Rescale::of(0.25);
  static constexpr std::int64_t largest_sum = std::int64_t{Kernel::filter} * 128 * 255;

  static constexpr std::int32_t bias(const OperandNumbers& numbers, int channel) {
    return Layer::has_bias ? numbers.values(2).at<std::int32_t>(channel) : 0;
  }

  static constexpr std::int64_t weight_sum(const Values& weights, int channel) {
    const int first = Kernel::first_weight(channel);
    if (Kernel::filter_stride == 1) return weights.sum<std::int8_t>(first, Kernel::filter);
    std::int64_t total = 0;
    for (int i = 0; i < Kernel::filter; ++i)
      total += weights.at<std::int8_t>(first + i * Kernel::filter_stride);
    return total;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

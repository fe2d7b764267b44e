// Convolution, depthwise convolution and fully connected layers on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/cortex_m/int8_channels.hpp"
#include "ingot/cortex_m/convolution.hpp"
#include "ingot/cortex_m/depthwise.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

// Tables 0 and 1 are the weights and the channels.
template <class S, class Kernel>
struct WeightedWorkload : FusedWeighted<S> {
  using Fused = FusedWeighted<S>;
  using Value = typename Kernel::Value;
  static constexpr int channel_count = Fused::Layer::window.output_channels;

  static constexpr KernelName kernel = Kernel::name;
  static constexpr std::size_t scratch_bytes = Kernel::scratch_bytes;
  static constexpr Overlap overlap = Kernel::overlap;
  static constexpr Division division = Kernel::division;

  INGOT_INLINE static cortex_m::Job<Value> job(const auto& arguments, Value zero, int computed) {
    cortex_m::Job<Value> result{arguments.input(),
                                arguments.output(),
                                arguments.scratch,
                                static_cast<const Value*>(arguments.tables[0]),
                                arguments.template table<1>(),
                                zero};
    if constexpr (Fused::add != 0) result.residual = arguments.template input<Fused::residual>();
    result.computed = computed;
    return result;
  }
};

template <class S, class Kernel>
struct FloatWeighted : WeightedWorkload<S, Kernel> {
  using Base = WeightedWorkload<S, Kernel>;
  using Base::channel_count;
  static constexpr EpilogueKey key = convolution_key<S>().epilogue;

  static constexpr auto weights(const OperandNumbers& numbers, int index) {
    return Kernel::pack(Base::Layer::Weights::values(numbers), index,
                        [](int slot) { return slot < channel_count ? slot : -1; });
  }
  static constexpr cortex_m::Channels<float> channels(const OperandNumbers& numbers, int vector) {
    constexpr int lanes = cortex_m::FloatLanes::count;
    const Values bias = Base::bias(numbers);
    const int count = min(lanes, static_cast<int>(bias.size()) - vector * lanes);
    cortex_m::Channels<float> packed{};
    if (count > 0) bias.gather<float>(vector * lanes, 1, count, packed.biases);
    return packed;
  }
  using Tables = std::tuple<
      Table<&weights, Kernel::slab_count(channel_count), Kernel::pack_cost * Base::Layer::Weights::cost>,
      Table<&channels, Kernel::vector_count(channel_count), 16>>;

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    Kernel::run(Base::job(arguments, 0, channel_count), cortex_m::FloatEpilogue<key.bounds>{},
                cortex_m::FloatCombiner<Operation::add, key.residual_bounds>{}, part);
  }
};

template <class S, class Kernel>
struct Int8Weighted : WeightedWorkload<S, Kernel> {
  using Base = WeightedWorkload<S, Kernel>;
  using Base::channel_count;
  using Channels = Int8Channels<S, Kernel>;
  using Findings = typename Channels::Findings;
  using Adder = cortex_m::Int8Combiner<Operation::add>;

  using Survey = Table<&Channels::survey, channel_count, Kernel::filter + 300>;
  static constexpr Findings conclude(const OperandNumbers& /*numbers*/,
                                     const typename Channels::Kind* kinds) {
    return Channels::conclude(kinds);
  }

  static constexpr auto weights(const OperandNumbers& numbers, int index, const Findings& findings) {
    return Kernel::pack(numbers.values(1), index, [&](int slot) {
      const int channel = findings.channel_in(slot);
      return channel < 0 || findings.constant[channel] ? -1 : channel;
    });
  }
  static constexpr int slabs(const Findings& findings) { return Kernel::slab_count(findings.facts.computed); }
  static constexpr int vectors(const Findings& findings) {
    return Kernel::vector_count(findings.facts.computed);
  }

  struct Edges {
    ChannelFacts facts;
    std::int8_t input_zero_point;
    OutputRange<> range;
  };
  static constexpr Edges edges(const OperandNumbers& numbers, int /*index*/, const Findings& findings) {
    return {findings.facts, static_cast<std::int8_t>(numbers.input().zero_point),
            Base::Layer::range(numbers)};
  }

  static constexpr Adder adder(const OperandNumbers& numbers) {
    return Adder::of(Base::add_rescales(numbers));
  }

  static constexpr bool may_prune = Kernel::gains_by_pruning(0);
  static constexpr std::uint16_t place(const OperandNumbers& /*numbers*/, int slot,
                                       const Findings& findings) {
    return findings.places[slot];
  }
  static constexpr int places(const Findings& findings) {
    return findings.pruned() ? findings.facts.computed : 0;
  }
  static constexpr int constants(const Findings& findings) { return findings.pruned() ? channel_count : 0; }

  // A step that adds a residual leaves no channel out, so table 3 is the one or the other.
  using Tables = decltype(std::tuple_cat(
      std::tuple<Table<&weights, Kernel::slab_count(channel_count), Kernel::pack_cost, &slabs>,
                 Table<&Channels::pack, Kernel::vector_count(channel_count),
                       cortex_m::Int8Lanes::count*(Kernel::filter + 300), &vectors>,
                 Table<&edges>>{},
      TablesIf<Base::add != 0, Table<&adder>>{},
      TablesIf<may_prune, Table<&place, channel_count, 1, &places>,
               Table<&Channels::constant, channel_count, 200, &constants>>{}));

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    const ChannelFacts facts = arguments.template table<2>()->facts;
    const int computed = may_prune ? facts.computed : channel_count;
    if constexpr (Base::Layer::rounds_once)
      run_as<cortex_m::Form::once>(arguments, computed, part);
    else
      cortex_m::with_form(facts.form, [&](auto form) { run_as<form>(arguments, computed, part); });
  }

  template <ChannelFacts Facts>
  struct Knowing {
    template <class Extent = Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      run_as<Facts.form>(arguments, Facts.computed, part);
    }
  };

  template <cortex_m::Form F>
  INGOT_INLINE static void run_as(const auto& arguments, int computed, const auto& part) {
    const Edges& own = *arguments.template table<2>();
    auto job = Base::job(arguments, own.input_zero_point, computed);
    if constexpr (may_prune) {
      job.places = arguments.template table<3>();
      job.constants = arguments.template table<4>();
    }
    const cortex_m::Int8Epilogue<F> epilogue{own.range};
    if constexpr (Base::add != 0)
      Kernel::run(job, epilogue, *arguments.template table<3>(), part);
    else
      Kernel::run(job, epilogue, nullptr, part);
  }
};

template <class S, class Kernel>
using WeightedFor =
    std::conditional_t<WeightedStep<S>::quantized, Int8Weighted<S, Kernel>, FloatWeighted<S, Kernel>>;

template <class Base, bool RoundsOnce>
struct Rounded : Base {
  static constexpr Status claim(const NodeView& node) {
    return !RoundsOnce || cortex_m::Int8Lanes::can_round_once
               ? Base::claim(node)
               : "`rounds_once` needs Helium's float instructions";
  }
};

}  // namespace detail::acc

template <Conv2dOptions Options>
struct Implementation<CpuAcc, Conv2d<Options>>
    : detail::acc::Rounded<detail::acc::Ungrouped<Options.groups>, Options.rounds_once> {
  template <class S>
  using For = detail::acc::WeightedFor<S, detail::cortex_m::Convolution<detail::acc::convolution_key<S>()>>;
};

template <DepthwiseConv2dOptions Options>
struct Implementation<CpuAcc, DepthwiseConv2d<Options>>
    : detail::acc::Rounded<detail::acc::Weighted<>, Options.rounds_once> {
  static constexpr bool folds_border = true;

  template <class S, auto Key = detail::acc::convolution_key<S>()>
  using For = detail::acc::WeightedFor<
      S, std::conditional_t<Key.window.input_channels == 1 && (Key.window.output_channels > 1),
                            detail::cortex_m::Convolution<Key, true>, detail::cortex_m::Depthwise<Key>>>;
};

template <FullyConnectedOptions Options>
struct Implementation<CpuAcc, FullyConnected<Options>>
    : detail::acc::Rounded<detail::acc::Weighted<>, Options.rounds_once> {
  template <class S>
  using For = detail::acc::WeightedFor<S, detail::cortex_m::Convolution<detail::acc::convolution_key<S>()>>;
};

}  // namespace ingot::inline INGOT_ISA

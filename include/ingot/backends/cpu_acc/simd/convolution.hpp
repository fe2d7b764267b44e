// Convolution, depthwise convolution and fully connected layers on CpuAcc's vector kernels.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_acc/simd/int16_convolution.hpp"
#include "ingot/backends/weighted_fusion.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/depthwise.hpp"
#include "ingot/simd/winograd.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S, class Kernel>
struct WeightedWorkload : FusedWeighted<S> {
  using Fused = FusedWeighted<S>;
  using Fused::add;
  using Fused::residual;
  using Layer = WeightedStep<S>;
  using Output = typename Kernel::Output;

  static constexpr KernelName kernel = Kernel::name;
  static constexpr std::size_t scratch_bytes = Kernel::scratch_bytes;
  static constexpr Division division = Kernel::division;

  static constexpr auto weights(const OperandNumbers& numbers, int index) {
    return Kernel::pack(Layer::Weights::values(numbers), index);
  }

  static constexpr auto channels(const OperandNumbers& numbers, int vector) {
    const Values bias = Fused::bias(numbers);
    if constexpr (Layer::quantized) {
      return Output::pack(
          bias, vector,
          [&](int channel) {
            return Kernel::bias_offset(Layer::Weights::values(numbers), channel, numbers.input().zero_point);
          },
          [&](int channel) { return Layer::rescale(numbers, channel); });
    } else {
      return Output::pack(bias, vector);
    }
  }

  struct Edges {
    std::int32_t input_zero_point;
    std::int32_t weight_zero_point;
    OutputRange<> range;
  };
  static constexpr Edges edges(const OperandNumbers& numbers) {
    return {numbers.input().zero_point, numbers.input(1).zero_point, Layer::range(numbers)};
  }

  static constexpr simd::Combiner<Kernel::lanes> sum(const OperandNumbers& numbers) {
    return simd::Combiner<Kernel::lanes>::of(Fused::add_rescales(numbers));
  }

  static constexpr int channel_cost() {
    if constexpr (Layer::quantized)
      return Kernel::lanes * (Kernel::offset_cost + 100);
    else
      return Kernel::lanes;
  }
  using Tables = decltype(std::tuple_cat(
      std::tuple<Table<&weights, Kernel::packed_count, Kernel::pack_cost * Layer::Weights::cost>,
                 Table<&channels, Output::vector_count, channel_cost()>>{},
      TablesIf<Layer::quantized, Table<&edges>>{}, TablesIf<Layer::quantized && add != 0, Table<&sum>>{}));

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    Output output{};
    output.vectors = arguments.template table<1>();
    output.output = arguments.output();
    if constexpr (add != 0) output.residual = arguments.template input<residual>();
    std::int32_t zero_point = 0;
    if constexpr (Layer::quantized) {
      zero_point = arguments.template table<2>()->input_zero_point;
      output.weight_zero_point = arguments.template table<2>()->weight_zero_point;
      output.range = arguments.template table<2>()->range;
      if constexpr (add != 0) output.sum = arguments.template table<3>();
    }
    Kernel::run(arguments.input(), zero_point, arguments.template table<0>(), output, arguments.scratch,
                part);
  }
};

template <class S, class Kernel>
using WeightedFor = std::conditional_t<S::input().type == ElementType::qsymm_s16, Int16Workload<S, Kernel>,
                                       WeightedWorkload<S, Kernel>>;

}  // namespace detail::acc

template <Conv2dOptions Options>
struct Implementation<CpuAcc, Conv2d<Options>> : detail::acc::Ungrouped<Options.groups, true> {
  template <class S, auto Key = detail::acc::convolution_key<S>()>
  using For = detail::acc::WeightedFor<
      S, std::conditional_t<detail::simd::suits_winograd(Key), detail::simd::Winograd<Key>,
                            detail::simd::Convolution<Key>>>;
};

template <DepthwiseConv2dOptions Options>
struct Implementation<CpuAcc, DepthwiseConv2d<Options>> : detail::acc::Weighted<true> {
  static constexpr bool folds_border = true;

  static constexpr Status claim(const NodeView& node) {
    const bool exact =
        node.inputs[1].shape.product(1, 3) <=
        detail::simd::max_int8_depthwise_taps / (node.inputs[1].type == ElementType::qsymm_s8 ? 1 : 2);
    return exact || !is_quantized(node.output.type)
               ? Weighted::claim(node)
               : "its int8 kernel takes at most 514 taps, or 257 with a zero point";
  }

  // Several filters on one channel are a plain convolution.
  template <class S, auto Key = detail::acc::convolution_key<S>()>
  using For = detail::acc::WeightedFor<
      S, std::conditional_t<(Key.window.input_channels == 1 && Key.window.output_channels > 1),
                            detail::simd::Convolution<Key, true>, detail::simd::Depthwise<Key>>>;
};

template <FullyConnectedOptions Options>
struct Implementation<CpuAcc, FullyConnected<Options>> : detail::acc::Weighted<true> {
  template <class S>
  using For = detail::acc::WeightedFor<S, detail::simd::Convolution<detail::acc::convolution_key<S>()>>;
};

}  // namespace ingot::inline INGOT_ISA

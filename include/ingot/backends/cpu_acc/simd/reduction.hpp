// Reductions, layer normalization and softmax on CpuAcc. Rare forms of mean and softmax run CpuRef's loop.
#pragma once

#include "ingot/backends/cpu_acc/pooling.hpp"
#include "ingot/backends/cpu_ref/softmax.hpp"
#include "ingot/layers/standardize.hpp"
#include "ingot/simd/lines.hpp"
#include "ingot/simd/softmax.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S>
struct FloatReduction : Workload {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Lines lines = Lines::reducing(S::input().shape, options.kept_shape(S::input().shape));
  static constexpr const char* kernel = "reduce";

  static void run(const auto& arguments) {
    constexpr Operation kind = !options.picks                   ? Operation::add
                               : options.kind == Reduction::max ? Operation::maximum
                                                                : Operation::minimum;
    simd::reduce<lines, kind, options.kind == Reduction::mean ? lines.length : 1>(arguments.input(),
                                                                                  arguments.output());
  }
};

template <class S>
struct MeanWorkload : Workload {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr int lanes = simd::lanes_for(window.input_channels);
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool along_rows = !quantized && window.input_channels == 1;
  static constexpr const char* kernel = along_rows ? "reduce" : "pool";

  static constexpr simd::MeanRescaler<lanes> scaling(const OperandNumbers& numbers) {
    const auto scalar = MeanRescale<std::int8_t>::of(numbers.input(), numbers.output(), window.taps());
    return {simd::Rescaler<lanes>::uniform(scalar.rescale), scalar.offset, scalar.range};
  }
  using Tables = TablesIf<quantized, Table<&scaling>>;

  static void run(const auto& arguments) {
    if constexpr (quantized)
      simd::mean<window>(arguments.input(), *arguments.table(), arguments.output());
    else if constexpr (along_rows)
      FloatReduction<S>::run(arguments);
    else
      simd::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
  }
};

template <class S>
struct SoftmaxWorkload : Workload {
  static constexpr const char* kernel = "softmax";
  static constexpr std::uint64_t in_place = 1;

  static void run(const auto& arguments) {
    constexpr Lines lines = ref::FloatSoftmax<S>::lines;
    simd::softmax<lines.outer, lines.length>(arguments.input(), S::template Layer<0>::options.beta,
                                             arguments.output());
  }
};

}  // namespace detail::acc

template <Reduction Kind, ReduceOptions<Kind> Options>
  requires(Kind != Reduction::mean && Kind != Reduction::product)
struct Implementation<CpuAcc, Reduce<Kind, Options>> {
  static constexpr Status claim(const NodeView& node) {
    const Shape& shape = node.inputs[0].shape;
    const bool apart = detail::Lines::reducing(shape, Options.kept_shape(shape)).length == 0;
    return apart ? "it has no kernel for axes that lie apart" : detail::acc::only_float(node);
  }

  template <class S>
  using For = detail::acc::FloatReduction<S>;
};

template <bool Largest, ArgOptions<Largest> Options>
struct Implementation<CpuAcc, ArgMinMax<Largest, Options>> {
  static constexpr Status claim(const NodeView& node) {
    const auto lines = detail::Lines::along(node.inputs[0].shape, Options.axis);
    const bool rows = lines.inner == 1 && lines.length >= 4 && lines.length < 1 << 22;
    return size_of(node.inputs[0].type) == 1 && rows && !Options.last_of_ties
               ? ""
               : "its kernel takes only rows of 4 bytes or more";
  }

  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "extreme";

    static void run(const auto& arguments) {
      constexpr auto lines = detail::Lines::along(S::input().shape, Options.axis);
      detail::simd::place_of_extreme<lines.outer, lines.length, Largest>(arguments.input(),
                                                                         arguments.output());
    }
  };
};

template <LayerNormOptions Options>
struct Implementation<CpuAcc, LayerNorm<Options>> {
  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "layer norm";
    static constexpr std::uint64_t in_place = 1;

    static void run(const auto& arguments) {
      detail::simd::layer_norm<Options.lines(S::input().shape)>(
          arguments.input(), Options.epsilon, Options.gamma, Options.beta, arguments.output());
    }
  };
};

// The quantized reference already works from tables.
template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type) ||
                                     (detail::Lines::along(S::input().shape, Options.axis).inner > 1),
                                 detail::ref::ReferenceFor<S>, detail::acc::SoftmaxWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

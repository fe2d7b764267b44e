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
struct FloatReduction : Tuned<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Lines lines = Lines::reducing(S::input().shape, options.kept_shape(S::input().shape));

  static void run(const auto& arguments) {
    constexpr Operation kind = !options.picks                   ? Operation::add
                               : options.kind == Reduction::max ? Operation::maximum
                                                                : Operation::minimum;
    simd::reduce<lines, kind, options.kind == Reduction::mean ? lines.length : 1>(arguments.input(),
                                                                                  arguments.output());
  }
};

template <class S>
struct MeanWorkload : Tuned<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr int lanes = simd::lanes_for(window.input_channels);
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool along_rows = !quantized && window.input_channels == 1;

  static void run(const auto& arguments) {
    if constexpr (quantized)
      simd::mean<window>(arguments.input(), *table<"rescaler", simd::MeanRescaler<lanes>>(arguments),
                         arguments.output());
    else if constexpr (along_rows)
      FloatReduction<S>::run(arguments);
    else
      simd::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
  }
};

template <class S>
struct SoftmaxWorkload : Tuned<S> {
  static void run(const auto& arguments) {
    constexpr Lines lines = ref::FloatSoftmax<S>::lines;
    simd::softmax<lines.outer, lines.length>(arguments.input(), S::template Layer<0>::options.beta,
                                             arguments.output());
  }
};

}  // namespace detail::acc

template <Reduction Kind, ReduceOptions<Kind> Options>
  requires(Kind != Reduction::mean && Kind != Reduction::product)
struct Implementation<CpuAcc, Reduce<Kind, Options>> : detail::acc::ClaimsOf<Reduce<Kind, Options>> {
  template <class S>
  using For = detail::acc::FloatReduction<S>;
};

template <bool Largest, ArgOptions<Largest> Options>
struct Implementation<CpuAcc, ArgMinMax<Largest, Options>>
    : detail::acc::ClaimsOf<ArgMinMax<Largest, Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      constexpr auto lines = detail::Lines::along(S::input().shape, Options.axis);
      detail::simd::place_of_extreme<lines.outer, lines.length, Largest>(arguments.input(),
                                                                         arguments.output());
    }
  };
};

template <LayerNormOptions Options>
struct Implementation<CpuAcc, LayerNorm<Options>> : detail::acc::ClaimsOf<LayerNorm<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::simd::layer_norm<Options.lines(S::input().shape)>(
          arguments.input(), Options.epsilon, Options.gamma, Options.beta, arguments.output());
    }
  };
};

template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::runs_reference<S>, detail::ref::ReferenceFor<S>,
                                 detail::acc::SoftmaxWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

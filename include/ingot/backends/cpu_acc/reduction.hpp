// Reductions, layer normalization and softmax on CpuAcc. Rare forms of softmax run CpuRef's loop.
#pragma once

#include "ingot/backends/cpu_acc/pooling.hpp"
#include "ingot/backends/cpu_ref/softmax.hpp"
#include "ingot/layers/standardize.hpp"

#if defined(INGOT_SIMD)
#include "ingot/simd/lines.hpp"
#else
#include "ingot/small/lines.hpp"
#endif

namespace ingot::inline INGOT_ISA {

namespace detail::acc {

constexpr Operation operation_of(Reduction kind) {
  return kind == Reduction::max   ? Operation::maximum
         : kind == Reduction::min ? Operation::minimum
                                  : Operation::add;
}

// Each family of kernels defines them.
template <class S>
struct ReductionWorkload;
template <class S>
struct SoftmaxWorkload;

}  // namespace detail::acc

template <Reduction Kind, ReduceOptions<Kind> Options>
  requires(Kind != Reduction::mean && Kind != Reduction::product)
struct Implementation<CpuAcc, Reduce<Kind, Options>> : detail::acc::ClaimsOf<Reduce<Kind, Options>> {
  template <class S>
  using For = detail::acc::ReductionWorkload<S>;
};

template <bool Largest, ArgOptions<Largest> Options>
struct Implementation<CpuAcc, ArgMinMax<Largest, Options>>
    : detail::acc::ClaimsOf<ArgMinMax<Largest, Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      constexpr auto lines = detail::Lines::along(S::input().shape, Options.axis);
      detail::acc::tuned::place_of_extreme<lines.outer, lines.length, Largest>(arguments.input(),
                                                                               arguments.output());
    }
  };
};

template <LayerNormOptions Options>
struct Implementation<CpuAcc, LayerNorm<Options>> : detail::acc::ClaimsOf<LayerNorm<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::acc::tuned::layer_norm<Options.lines(S::input().shape)>(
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

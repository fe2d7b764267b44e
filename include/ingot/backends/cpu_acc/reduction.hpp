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

// Calls `kernel(Int<count>, input, output)` for all of a plan's groups of lines, or for each one of a part.
template <Division Rows, class Extent>
INGOT_INLINE void each_line_group(const auto& arguments, [[maybe_unused]] const Extent& part, auto kernel) {
  if constexpr (std::is_same_v<Extent, Whole>) {
    kernel(Int<Rows.row_blocks()>{}, arguments.input(), arguments.output());
  } else {
    for (int i = part.row_block_range.begin; i < part.row_block_range.end; ++i)
      kernel(Int<1>{}, arguments.input() + i * Rows.input_row, arguments.output() + i * Rows.output_row);
  }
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
    static constexpr detail::Lines lines = Options.lines(S::input().shape);
    static constexpr int size = lines.length * lines.inner;

    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      detail::acc::each_line_group<detail::Division::of_rows(lines.outer, size, size)>(
          arguments, part, [](auto outer, const float* input, float* output) {
            detail::acc::tuned::layer_norm<detail::Lines{outer, lines.length, lines.inner}>(
                input, Options.epsilon, Options.gamma, Options.beta, output);
          });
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

// Matrix products and attention on CpuAcc's vector kernel.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/attention.hpp"
#include "ingot/backends/cpu_ref/blockwise.hpp"
#include "ingot/layers/matmul.hpp"
#include "ingot/simd/attention.hpp"
#include "ingot/simd/blockwise.hpp"
#include "ingot/simd/matmul.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA {

template <MatMulOptions Options>
struct Implementation<CpuAcc, MatMul<Options>> : detail::acc::ClaimsOf<MatMul<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    using T = Storage<S::input().type>;
    static constexpr bool quantized = is_quantized(S::input().type);
    using Kernel = detail::simd::MatMul<Options.product(S::input(0).shape, S::input(1).shape), T>;
    static constexpr int lanes = Kernel::plan.lanes;

    struct Edges {
      detail::simd::Rescaler<lanes> rescaler;
      std::int32_t zero_points[3];
    };

    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      const auto finish = [&](detail::simd::Wide<lanes, T> sums, T* to, auto count) INGOT_INLINE_LAMBDA {
        if constexpr (quantized) {
          const typename detail::simd::Isa<lanes>::Narrower narrow(
              {detail::table<"edges", Edges>(arguments)->zero_points[2]});
          detail::simd::store<lanes, count>(
              detail::table<"edges", Edges>(arguments)->rescaler.template apply<false>(sums), narrow, to);
        } else {
          detail::simd::store<lanes, count>(sums, to);
        }
      };
      typename Kernel::Job job{arguments.input(), arguments.template input<1>(), arguments.output(),
                               arguments.scratch};
      if constexpr (quantized) {
        job.a_zero = detail::table<"edges", Edges>(arguments)->zero_points[0];
        job.b_zero = detail::table<"edges", Edges>(arguments)->zero_points[1];
      }
      Kernel::run(job, part, finish);
    }
  };
};

template <BlockwiseOptions Options>
struct Implementation<CpuAcc, BlockwiseMatMul<Options>> : detail::acc::ClaimsOf<BlockwiseMatMul<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      detail::simd::Blockwise<detail::ref::blockwise_key<S>>::run(
          arguments.input(), detail::table<"weights", std::int32_t>(arguments), arguments.output(),
          arguments.scratch, part);
    }
  };
};

template <AttentionOptions Options>
struct Implementation<CpuAcc, Attention<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      detail::simd::Attention<detail::ref::attention_key<S>>::run(detail::ref::attention_job<S>(arguments),
                                                                  part);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

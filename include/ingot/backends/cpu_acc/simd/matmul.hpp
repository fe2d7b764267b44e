// Matrix products on CpuAcc's vector kernel.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/layers/matmul.hpp"
#include "ingot/simd/matmul.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA {

template <MatMulOptions Options>
struct Implementation<CpuAcc, MatMul<Options>> : detail::acc::ClaimsOf<MatMul<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    using T = Storage<S::input().type>;
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr detail::MatrixProduct sizes = Options.product(S::input(0).shape, S::input(1).shape);
    using Kernel = detail::simd::MatMul<T, sizes.rows, sizes.depth, sizes.columns, Options.transpose_a,
                                        Options.transpose_b>;
    static constexpr int lanes = Kernel::lanes;

    struct Edges {
      detail::simd::Rescaler<lanes> rescaler;
      std::int32_t zero_points[3];
    };

    static void run(const auto& arguments) {
      const auto finish = [&](typename Kernel::Vector sums, T* to, auto count) INGOT_INLINE_LAMBDA {
        if constexpr (quantized) {
          const typename detail::simd::Isa<lanes>::Narrower narrow(
              {detail::table<"edges", Edges>(arguments)->zero_points[2]});
          detail::simd::store<lanes, count>(
              detail::table<"edges", Edges>(arguments)->rescaler.template apply<false>(sums), narrow, to);
        } else {
          detail::simd::store<lanes, count>(sums, to);
        }
      };
      typename Kernel::Staged zeros[2] = {};
      if constexpr (quantized)
        __builtin_memcpy(zeros, detail::table<"edges", Edges>(arguments)->zero_points, sizeof zeros);
      for (int item = 0; item < sizes.batch.elements(); ++item) {
        Kernel::run(arguments.input() + sizes.a_start(item), zeros[0],
                    arguments.template input<1>() + sizes.b_start(item), zeros[1],
                    arguments.output() + item * sizes.rows * sizes.columns, arguments.scratch, finish);
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

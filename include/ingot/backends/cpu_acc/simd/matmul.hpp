// Matrix products on CpuAcc's vector kernel.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/layers/matmul.hpp"
#include "ingot/simd/matmul.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA {

template <MatMulOptions Options>
struct Implementation<CpuAcc, MatMul<Options>> {
  static constexpr Status claim(const NodeView& node) { return detail::acc::float_or_int8(node); }

  template <class S>
  struct For : Workload {
    using T = Storage<S::input().type>;
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr detail::MatrixProduct sizes = Options.product(S::input(0).shape, S::input(1).shape);
    using Kernel = detail::simd::MatMul<T, sizes.rows, sizes.depth, sizes.columns, Options.transpose_a,
                                        Options.transpose_b>;
    static constexpr int lanes = Kernel::lanes;

    static constexpr const char* kernel = "matmul";
    static constexpr std::size_t scratch_bytes = Kernel::scratch_bytes;

    struct Edges {
      detail::simd::Rescaler<lanes> rescaler;
      std::int32_t zero_points[3];
    };
    static constexpr Edges edges(const OperandNumbers& numbers) {
      return {detail::simd::Rescaler<lanes>::uniform(
                  detail::single_scale_rescale(numbers.input(0), numbers.input(1), numbers.output())),
              {numbers.input(0).zero_point, numbers.input(1).zero_point, numbers.output().zero_point}};
    }
    using Tables = detail::TablesIf<quantized, Table<&edges>>;

    static void run(const auto& arguments) {
      const auto finish = [&](typename Kernel::Vector sums, T* to, auto count) INGOT_INLINE_LAMBDA {
        if constexpr (quantized) {
          const typename detail::simd::Isa<lanes>::Narrower narrow({arguments.table()->zero_points[2]});
          detail::simd::store<lanes, count>(arguments.table()->rescaler.template apply<false>(sums), narrow,
                                            to);
        } else {
          detail::simd::store<lanes, count>(sums, to);
        }
      };
      typename Kernel::Staged zeros[2] = {};
      if constexpr (quantized) std::memcpy(zeros, arguments.table()->zero_points, sizeof zeros);
      for (int item = 0; item < sizes.batch.elements(); ++item) {
        Kernel::run(arguments.input() + sizes.a_start(item), zeros[0],
                    arguments.template input<1>() + sizes.b_start(item), zeros[1],
                    arguments.output() + item * sizes.rows * sizes.columns, arguments.scratch, finish);
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

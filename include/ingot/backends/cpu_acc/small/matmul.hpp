// Matrix products on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/small/matmul.hpp"

namespace ingot::inline INGOT_ISA {

template <MatMulOptions Options>
struct Implementation<CpuAcc, MatMul<Options>> : detail::acc::ClaimsOf<MatMul<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      using Kernel =
          detail::small_core::MatMul<Options.product(S::input(0).shape, S::input(1).shape), S::input().type>;
      const auto multiply = [&](const auto&... numbers) {
        Kernel::run(arguments.input(), arguments.template input<1>(), arguments.output(), arguments.scratch,
                    numbers...);
      };
      if constexpr (is_quantized(S::input().type)) {
        const auto& edges = *detail::table<"edges", detail::ProductEdges<typename Kernel::T>>(arguments);
        multiply(typename Kernel::Numbers{{edges.input_zero_point, edges.weight_zero_point},
                                          *detail::table<"rescales", detail::Rescale>(arguments),
                                          edges.range});
      } else {
        multiply();
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

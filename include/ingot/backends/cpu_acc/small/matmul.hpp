// Matrix products and attention on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/attention.hpp"
#include "ingot/backends/cpu_ref/blockwise.hpp"
#include "ingot/small/blockwise.hpp"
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

template <BlockwiseOptions Options>
struct Implementation<CpuAcc, BlockwiseMatMul<Options>> : detail::acc::ClaimsOf<BlockwiseMatMul<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::small_core::
          Blockwise<detail::ref::blockwise_key<S>, detail::blockwise_rows(detail::native_machine)>::run(
              arguments.input(), arguments.template input<1>(), arguments.template input<2>(),
              static_cast<const std::uint8_t*>(arguments.inputs[S::input_count - 1]), arguments.output(),
              reinterpret_cast<float*>(arguments.scratch));
    }
  };
};

template <AttentionOptions Options>
struct Implementation<CpuAcc, Attention<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      detail::attend_each<detail::ref::attention_key<S>, detail::small_core::LaneRows>(
          detail::ref::attention_job<S>(arguments), part);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

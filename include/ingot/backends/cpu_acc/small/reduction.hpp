// Mean and softmax on CpuAcc's kernels for small cores. Softmax and rare forms run CpuRef's loop.
#pragma once

#include "ingot/backends/cpu_acc/pooling.hpp"
#include "ingot/backends/cpu_ref/softmax.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S>
struct MeanWorkload : Tuned<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type)) {
      small_core::reduce_windows<window, false>(
          arguments.input(), arguments.output(), Whole{}, [&](std::int32_t sum, int /*taps*/) {
            return (*table<"rescale", MeanRescale<std::int8_t>>(arguments))(sum);
          });
    } else {
      small_core::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
    }
  }
};

}  // namespace detail::acc

template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> : Implementation<CpuRef, Softmax<Options>> {};

}  // namespace ingot::inline INGOT_ISA

// Pooling, mean and softmax on CpuAcc's kernels for small cores. Softmax and rare forms run CpuRef's loop.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_acc/mean_window.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"
#include "ingot/cortex_m/pooling.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S>
struct PoolWorkload : ref::ReferenceFor<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Window window = ref::ReferenceFor<S>::window;
  static constexpr bool maximum = options.kind == Pooling::max;
  static constexpr const char* kernel = "pool";

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type)) {
      cortex_m::pool<window, maximum>(arguments.input(), *arguments.table(), arguments.output());
    } else {
      cortex_m::pool<window, maximum, bounds_of(options.activation)>(arguments.input(), arguments.output());
    }
  }
};

template <class S>
struct MeanWorkload : ref::ReferenceFor<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr const char* kernel = "pool";
  static constexpr std::size_t scratch_bytes = 0;

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type)) {
      cortex_m::reduce_windows<window, false>(
          arguments.input(), arguments.output(),
          [&](std::int32_t sum, int /*taps*/) { return (*arguments.table())(sum); });
    } else {
      cortex_m::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
    }
  }
};

}  // namespace detail::acc

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuAcc, Pool2d<Kind, Options>> {
  static constexpr bool huge =
      std::int64_t{Options.window.height} * Options.window.width > detail::cortex_m::max_int8_average_taps;

  template <class S>
  using For = std::conditional_t<huge, detail::ref::ReferenceFor<S>, detail::acc::PoolWorkload<S>>;
};

template <MeanOptions Options>
struct Implementation<CpuAcc, Mean<Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::mean_window(Options, S::input().shape).taps() == 0,
                                 detail::ref::ReferenceFor<S>, detail::acc::MeanWorkload<S>>;
};

template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> : Implementation<CpuRef, Softmax<Options>> {};

}  // namespace ingot::inline INGOT_ISA

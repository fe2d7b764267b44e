// Pooling, mean and softmax on CpuAcc. The rare forms that have no vector kernel run CpuRef's.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_acc/mean_window.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"
#include "ingot/simd/pooling.hpp"
#include "ingot/simd/softmax.hpp"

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
      simd::pool<window, maximum>(arguments.input(), *arguments.table(), arguments.output());
    } else {
      simd::pool<window, maximum, bounds_of(options.activation)>(arguments.input(), arguments.output());
    }
  }
};

template <class S>
struct MeanWorkload : Workload {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr int lanes = simd::lanes_for(window.input_channels);
  static constexpr const char* kernel = "pool";

  static constexpr simd::MeanRescaler<lanes> scaling(const OperandNumbers& numbers) {
    const MeanRescale scalar = MeanRescale::of(numbers.input(), numbers.output(), window.taps());
    return {simd::Rescaler<lanes>::uniform(scalar.rescale), scalar.offset, scalar.range};
  }
  using Tables = TablesIf<is_quantized(S::input().type), Table<&scaling>>;

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type))
      simd::mean<window>(arguments.input(), *arguments.table(), arguments.output());
    else
      simd::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
  }
};

template <class S>
struct SoftmaxWorkload : Workload {
  static constexpr const char* kernel = "softmax";
  static constexpr std::uint64_t in_place = 1;

  static void run(const auto& arguments) {
    constexpr int depth = S::input().shape.back();
    simd::softmax<S::input().shape.elements() / depth, depth>(
        arguments.input(), S::template Layer<0>::options.beta, arguments.output());
  }
};

}  // namespace detail::acc

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuAcc, Pool2d<Kind, Options>> {
  static constexpr bool huge_average =
      Kind == Pooling::average &&
      std::int64_t{Options.window.height} * Options.window.width > detail::simd::max_int8_average_taps;

  template <class S>
  using For = std::conditional_t<huge_average && is_quantized(S::input().type), detail::ref::ReferenceFor<S>,
                                 detail::acc::PoolWorkload<S>>;
};

template <MeanOptions Options>
struct Implementation<CpuAcc, Mean<Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::mean_window(Options, S::input().shape).taps() == 0,
                                 detail::ref::ReferenceFor<S>, detail::acc::MeanWorkload<S>>;
};

// The int8 reference already works from a table.
template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::ref::ReferenceFor<S>,
                                 detail::acc::SoftmaxWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

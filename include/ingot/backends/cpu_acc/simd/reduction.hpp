// Mean and softmax on CpuAcc. The rare forms that have no vector kernel run CpuRef's.
#pragma once

#include "ingot/backends/cpu_acc/pooling.hpp"
#include "ingot/simd/softmax.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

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

// The int8 reference already works from a table.
template <SoftmaxOptions Options>
struct Implementation<CpuAcc, Softmax<Options>> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::ref::ReferenceFor<S>,
                                 detail::acc::SoftmaxWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

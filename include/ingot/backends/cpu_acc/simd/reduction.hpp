// Reductions and softmax on CpuAcc's vector kernels.
#pragma once

#include "ingot/backends/cpu_acc/reduction.hpp"
#include "ingot/simd/softmax.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <class S>
struct ReductionWorkload : Tuned<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Lines lines = Lines::reducing(S::input().shape, options.kept_shape(S::input().shape));

  static void run(const auto& arguments) {
    simd::reduce<lines, operation_of(options.kind), options.kind == Reduction::mean ? lines.length : 1>(
        arguments.input(), arguments.output());
  }
};

template <class S>
struct MeanWorkload : Tuned<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr int lanes = simd::lanes_for(window.input_channels);
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool along_rows = !quantized && window.input_channels == 1;

  static void run(const auto& arguments) {
    if constexpr (quantized)
      simd::mean<window>(arguments.input(), *table<"rescaler", simd::MeanRescaler<lanes>>(arguments),
                         arguments.output());
    else if constexpr (along_rows)
      ReductionWorkload<S>::run(arguments);
    else
      simd::pool<window, false, Bounds{}>(arguments.input(), arguments.output());
  }
};

template <class S>
struct SoftmaxWorkload : Tuned<S> {
  static void run(const auto& arguments) {
    constexpr Lines lines = ref::FloatSoftmax<S>::lines;
    simd::softmax<lines.outer, lines.length>(arguments.input(), S::template Layer<0>::options.beta,
                                             arguments.output());
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

// Reductions and softmax on CpuAcc's vector kernels.
#pragma once

#include "ingot/backends/cpu_acc/reduction.hpp"
#include "ingot/simd/softmax.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <class S>
struct ReductionWorkload : Tuned<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Lines lines = Lines::reducing(S::input().shape, options.kept_shape(S::input().shape));

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    each_line_group<ReductionWorkload::division>(
        arguments, part, [](auto outer, const float* input, float* output) {
          simd::reduce<Lines{outer, lines.length, lines.inner}, operation_of(options.kind),
                       options.kind == Reduction::mean ? lines.length : 1>(input, output);
        });
  }
};

template <class S>
struct MeanWorkload : Tuned<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);
  static constexpr int lanes = simd::lanes_for(window.input_channels);
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool along_rows = !quantized && window.input_channels == 1;

  template <class Extent = Whole>
  static void run(const auto& arguments, [[maybe_unused]] const Extent part = {}) {
    if constexpr (quantized)
      simd::mean<window>(arguments.input(), *table<"rescaler", simd::MeanRescaler<lanes>>(arguments),
                         arguments.output());
    else if constexpr (along_rows)
      ReductionWorkload<S>::run(arguments, part);
    else
      simd::pool<window, false, Bounds{}>(arguments.input(), arguments.output(), part);
  }
};

template <class S>
struct SoftmaxWorkload : Tuned<S> {
  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    each_line_group<SoftmaxWorkload::division>(arguments, part,
                                               [](auto outer, const float* input, float* output) {
                                                 simd::softmax<outer, ref::FloatSoftmax<S>::lines.length>(
                                                     input, S::template Layer<0>::options.beta, output);
                                               });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

// Reductions and softmax on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/reduction.hpp"
#include "ingot/small/softmax.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <class S>
struct ReductionWorkload : Tuned<S> {
  using T = Storage<S::input().type>;
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr bool is_mean = options.kind == Reduction::mean;
  static constexpr Lines lines = Lines::reducing(S::input().shape, options.kept_shape(S::input().shape));

  // Takes a line's sum or extreme to the output.
  static T finish([[maybe_unused]] const auto& arguments, auto result) {
    if constexpr (is_quantized(S::input().type) && !options.picks)
      return (*table<"rescale", std::conditional_t<is_mean, MeanRescale<T>, SumRescale<T>>>(arguments))(
          result);
    else
      return static_cast<T>(is_mean ? result / lines.length : result);
  }

  static void run(const auto& arguments) {
    small_core::reduce<lines, operation_of(options.kind)>(
        arguments.input(), arguments.output(), [&](auto result) { return finish(arguments, result); });
  }
};

template <class S>
struct MeanWorkload : ReductionWorkload<S> {
  static constexpr Window window = mean_window(S::template Layer<0>::options, S::input().shape);

  static void run(const auto& arguments) {
    if constexpr (window.input_channels == 1) {
      ReductionWorkload<S>::run(arguments);
    } else {
      small_core::reduce_windows<window, false>(
          arguments.input(), arguments.output(), Whole{},
          [&](auto sum, int /*taps*/) { return MeanWorkload::finish(arguments, sum); });
    }
  }
};

template <class S>
struct SoftmaxWorkload : Tuned<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Lines lines = Lines::along(S::input().shape, options.axis);

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type))
      small_core::softmax<lines.outer, lines.length>(
          arguments.input(), table<"exponentials", std::int32_t>(arguments), arguments.output());
    else
      small_core::softmax<lines.outer, lines.length>(arguments.input(), options.beta, arguments.output());
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

// Reductions, and the other layers that order or add up the elements of an axis, on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/binary.hpp"
#include "ingot/layers/reduction.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// `kept` is `shape` with 1 on the axes to reduce. A mean is left as a sum.
template <Reduction Kind, class Result, class T>
INGOT_INLINE void reduce(const Shape& shape, const Shape& kept, const T* input, Result* results) {
  constexpr Result lowest =
      std::is_integral_v<Result> ? std::numeric_limits<Result>::lowest() : Result(0 - highest<Result>);
  constexpr Result starts[] = {0, 0, lowest, highest<Result>, 1};
  for (int i = 0; i < kept.elements(); ++i) results[i] = starts[static_cast<int>(Kind)];
  broadcast({kept}, shape, [&](int i, const int* at) INGOT_INLINE_LAMBDA {
    results[*at] = calculate(ReduceOptions<Kind>::operation(), results[*at], static_cast<Result>(input[i]));
  });
}

template <class T>
void running_sum(const CumSumOptions& options, const Lines& lines, const T* input, T* output) {
  for (int line = 0; line < lines.count(); ++line) {
    T sum = 0;
    for (int step = 0; step < lines.length; ++step) {
      const int at = lines.start(line) + (options.reverse ? lines.length - 1 - step : step) * lines.inner;
      const T next = calculate(Operation::add, sum, input[at]);
      output[at] = options.exclusive ? sum : next;
      sum = next;
    }
  }
}

}  // namespace detail::ref

template <Reduction Kind, ReduceOptions<Kind> Options>
struct Implementation<CpuRef, Reduce<Kind, Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr bool rescales = is_quantized(S::input().type) && !Options.picks;
    static constexpr Shape shape = S::input().shape;
    static constexpr Shape kept = Options.kept_shape(shape);
    static constexpr int count = shape.elements() / kept.elements();

    static void run(const auto& arguments) {
      T* output = arguments.output();
      if constexpr (rescales) {
        auto* sums = reinterpret_cast<std::int32_t*>(arguments.scratch);
        detail::ref::reduce<Kind>(shape, kept, arguments.input(), sums);
        using Rescale =
            std::conditional_t<Kind == Reduction::mean, detail::MeanRescale<T>, detail::SumRescale<T>>;
        for (int i = 0; i < kept.elements(); ++i)
          output[i] = (*detail::table<"rescale", Rescale>(arguments))(sums[i]);
      } else {
        detail::ref::reduce<Kind>(shape, kept, arguments.input(), output);
        if constexpr (Kind == Reduction::mean) {
          for (int i = 0; i < kept.elements(); ++i) output[i] = static_cast<T>(output[i] / count);
        }
      }
    }
  };
};

template <bool Largest, ArgOptions<Largest> Options>
struct Implementation<CpuRef, ArgMinMax<Largest, Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::Lines lines = detail::Lines::along(S::input().shape, Options.axis);

    static void run(const auto& arguments) {
      for (int line = 0; line < lines.count(); ++line) {
        const auto* values = arguments.input() + lines.start(line);
        auto best = *values;
        int place = 0;
        for (int i = 1; i < lines.length; ++i) {
          const auto value = values[i * lines.inner];
          const bool wins =
              (Largest ? value > best : value < best) || (Options.last_of_ties && value == best);
          place = wins ? i : place;
          best = wins ? value : best;
        }
        arguments.output()[line] = place;
      }
    }
  };
};

template <TopKOptions Options>
struct Implementation<CpuRef, TopK<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::Lines lines = detail::Lines::along(S::input().shape, Options.axis);
    static constexpr detail::Lines top{lines.outer, Options.count, lines.inner};

    // Each element sinks into the sorted list of the best so far.
    static void run(const auto& arguments) {
      constexpr int apart = lines.inner;
      for (int line = 0; line < lines.count(); ++line) {
        auto* values = arguments.output() + top.start(line);
        auto* places = arguments.template output<1>() + top.start(line);
        for (int i = 0; i < lines.length; ++i) {
          const auto value = arguments.input()[lines.start(line) + i * apart];
          const auto beats = [&](auto other) { return Options.smallest ? value < other : value > other; };
          if (i >= top.length && !beats(values[(top.length - 1) * apart])) continue;
          int slot = detail::min(i, top.length - 1);
          for (; slot > 0 && beats(values[(slot - 1) * apart]); --slot) {
            values[slot * apart] = values[(slot - 1) * apart];
            places[slot * apart] = places[(slot - 1) * apart];
          }
          values[slot * apart] = value;
          places[slot * apart] = i;
        }
      }
    }
  };
};

template <CumSumOptions Options>
struct Implementation<CpuRef, CumSum<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::ref::running_sum(Options, detail::Lines::along(S::input().shape, Options.axis),
                               arguments.input(), arguments.output());
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

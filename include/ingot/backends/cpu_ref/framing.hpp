// Framer and OverlapAdd on CpuRef. They only copy and add runs, so CpuAcc has the same code.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/plans/signal.hpp"
#include "ingot/signal/samples.hpp"

namespace ingot::inline INGOT_ISA {

template <FramerOptions Options>
struct Implementation<CpuRef, Framer<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr int fresh = S::input().shape.back();
    static constexpr int kept = Options.history + fresh;
    static constexpr int rows = S::input().shape.elements() / fresh;

    static void reset(const auto& arguments) {
      detail::fill_run<rows * kept>(*detail::table<"zero", T>(arguments), state(arguments));
    }
    static void each_quantized_state(const auto& arguments, auto visit) {
      visit(std::span(state(arguments), rows * kept),
            Quantization{*detail::table<"scale", float>(arguments), *detail::table<"zero", T>(arguments)});
    }

    static void run(const auto& arguments) {
      T* const samples = state(arguments);
      int missing = 0;  // of the samples that it keeps, those from before the stream
      if constexpr (Options.lead != Lead::silence) {
        int seen = 0;
        __builtin_memcpy(&seen, samples + rows * kept, sizeof seen);
        if (takes_input(arguments)) seen = detail::min(seen + fresh, kept);
        __builtin_memcpy(static_cast<void*>(samples + rows * kept), &seen, sizeof seen);
        missing = kept - seen;
      }
      for (int row = 0; row < rows; ++row) {
        T* const own = samples + row * kept;
        if (takes_input(arguments)) append(arguments.input() + row * fresh, missing == Options.history, own);
        if constexpr (!Options.gives_its_state(S::input().shape)) {
          for (int start = 0; start < fresh; start += Options.step) {
            T* const frame = arguments.output() + (row * fresh + start) / Options.step * Options.size;
            if (Options.lead == Lead::nothing && start < missing)
              detail::fill_run<Options.size>(*detail::table<"zero", T>(arguments), frame);
            else
              detail::copy_run<Options.size>(own + start, frame);
          }
        }
      }
    }

   private:
    static T* state(const auto& arguments) { return reinterpret_cast<T*>(arguments.state); }
    static bool takes_input([[maybe_unused]] const auto& arguments) {
      if constexpr (S::input_count > 1) return *arguments.template input<1>();
      return true;
    }
    INGOT_INLINE static void append(const T* input, bool is_first, T* own) {
      if (Options.lead == Lead::first_input && is_first) {
        for (int i = 1; i <= Options.history; ++i)
          own[Options.history - i] = input[(fresh - i % fresh) % fresh];
      } else {
        detail::signal::slide<Options.history, fresh>(own);
      }
      detail::copy_run<fresh>(input, own + Options.history);
    }
  };
};

template <OverlapAddOptions Options>
struct Implementation<CpuRef, OverlapAdd<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr int size = S::input().shape.back();
    static constexpr int frames = S::output().shape.back() / Options.step;

    static void run(const auto& arguments) {
      for (int frame = 0; frame < S::input().shape.elements() / size; ++frame) {
        T* const sums = reinterpret_cast<T*>(arguments.state) + frame / frames * size;
        const T* const input = arguments.input() + frame * size;
        const auto sum_at = [&](int i) INGOT_INLINE_LAMBDA {
          if constexpr (std::is_integral_v<T>)
            return static_cast<T>(detail::clamp(input[i] + sums[i], INT16_MIN, INT16_MAX));
          else
            return input[i] + sums[i];
        };
        detail::generate<Options.step>(arguments.output() + frame * Options.step, sum_at);
        // The last `step` sums stay 0.
        detail::generate<size - Options.step>(
            sums, [&](int i) INGOT_INLINE_LAMBDA { return sum_at(i + Options.step); });
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

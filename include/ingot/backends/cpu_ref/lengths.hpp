// The layers for lengths that vary. They only move and count, so CpuAcc shares these loops.
#pragma once

#include <algorithm>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/lengths.hpp"

namespace ingot::inline INGOT_ISA {

template <LengthOptions Options>
struct Implementation<CpuRef, Length<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static Status run(const auto& arguments) {
      std::int64_t sum = Options.offset;
      for (int i = 0; i < S::input_count; ++i)
        sum += std::int64_t{Options.factors[i]} * *static_cast<const std::int32_t*>(arguments.inputs[i]);
      const auto length = detail::min<std::int64_t>(
          (sum < 0 ? sum + 1 - Options.divisor : sum) / Options.divisor, Options.cap);
      *arguments.output() = static_cast<std::int32_t>(length);
      return length > Options.most    ? detail::length_past_bound
             : length < Options.least ? detail::length_too_short
                                      : "";
    }
  };
};

template <FillPastOptions Options>
struct Implementation<CpuRef, FillPast<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;

    static T filler([[maybe_unused]] const auto& arguments) {
      if constexpr (Options.filler == Filler::zero)
        return *detail::table<"zero", T>(arguments);
      else
        return Options.template value<T>();
    }

    static void run(const auto& arguments) {
      constexpr auto lines = detail::Lines::along(S::input().shape, Options.axis);
      constexpr int size = lines.length * lines.inner;
      const int real = detail::clamp<int>(*arguments.template input<1>(), 0, lines.length) * lines.inner;
      const T* from = arguments.input();
      T* to = arguments.output();
      for (int outer = 0; outer < lines.outer; ++outer, from += size, to += size) {
        if (to != from) __builtin_memcpy(to, from, real * sizeof(T));
        std::fill(to + real, to + size, filler(arguments));
      }
    }
  };
};

template <AppendOptions Options>
struct Implementation<CpuRef, Append<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static Status run(const auto& arguments) {
      constexpr auto lines = detail::Lines::along(S::input().shape, Options.axis);
      constexpr int size = lines.length * lines.inner;
      const std::int32_t position = *arguments.template input<1>();
      if (position < 0 || position > Options.capacity - lines.length) return detail::length_past_bound;
      auto* const state = reinterpret_cast<Storage<S::input().type>*>(arguments.state);
      for (int outer = 0; outer < lines.outer; ++outer)
        __builtin_memcpy(state + (outer * Options.capacity + position) * lines.inner,
                         arguments.input() + outer * size, size * sizeof *state);
      return {};
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

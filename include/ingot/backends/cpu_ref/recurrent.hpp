// The recurrent layers on CpuRef: one element at a time.
#pragma once

#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/backends/recurrent/integer_lstm.hpp"
#include "ingot/backends/recurrent/svdf.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct PlainEngine {
  using Planner = ReferencePlanner;

  template <class S, MatrixRows Rows, int Part>
  struct Matrix {
    static constexpr int depth = S::input(Rows.input).shape.back();
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr std::size_t scratch_bytes = 0;

    template <class Sum>
    static void multiply(const auto& arguments, const auto* vector, Sum* sums) {
      const auto arithmetic = [&] {
        if constexpr (quantized) {
          return IntegerArithmetic<std::int8_t, std::int32_t>{
              *table<"zero_points", ProductEdges<std::int8_t>, Part>(arguments)};
        } else {
          FloatArithmetic<Storage<S::input(Rows.input).type>> floats;
          if constexpr (is_quantized(S::input(Rows.input).type))
            floats.scales = table<"weight_scales", WeightScale, Part>(arguments);
          return floats;
        }
      }();
      for (int row = Rows.first; row < Rows.first + Rows.count; ++row) {
        typename decltype(arithmetic)::Sum sum = 0;
        for (int i = 0; i < depth; ++i)
          sum = arithmetic.multiply_add(sum, vector[i],
                                        arguments.template input<Rows.input>()[row * depth + i]);
        if constexpr (quantized)
          *sums++ = static_cast<Sum>(sum);
        else
          *sums++ = arithmetic.finish(sum, row);
      }
    }
  };

  struct Lane {
    int index;

    template <class T>
    T load(const T* from) const {
      return from[index];
    }
    template <class T>
    void store(T value, T* to) const {
      to[index] = value;
    }
    template <UnaryOptions Options>
    static float apply(float value) {
      return ref::apply(Options, value);
    }
  };

  template <int Count>
  static void each(auto body) {
    for (int i = 0; i < Count; ++i) body(Lane{i});
  }
};

}  // namespace detail::ref

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Implementation<CpuRef, Recurrent<Kind, Options>> {
  template <class S>
  using For = detail::AnyRecurrent<S, detail::ref::PlainEngine>;
};

template <SvdfOptions Options>
struct Implementation<CpuRef, Svdf<Options>> {
  template <class S>
  using For = detail::SvdfWorkload<S, detail::ref::PlainEngine>;
};

}  // namespace ingot::inline INGOT_ISA

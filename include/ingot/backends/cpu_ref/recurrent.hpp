// The recurrent layers on CpuRef: one element at a time.
#pragma once

#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/backends/integer_lstm.hpp"
#include "ingot/backends/svdf.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct PlainEngine {
  static constexpr const char* name = "reference";

  template <class S, int Input, int First, int Rows>
  struct Matrix : NoMatrix {
    static constexpr int depth = S::input(Input).shape.back();
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr bool hybrid = !quantized && is_quantized(S::input(Input).type);
    using Integers = IntegerArithmetic<std::int8_t, std::int32_t>;

    static constexpr Integers zero_points(const OperandNumbers& numbers) {
      return {vector_zero_point<S, Input>(numbers), numbers.input(Input).zero_point};
    }
    using Tables = std::conditional_t<hybrid, std::tuple<Table<&weight_scale<S, Input>, First + Rows, 16>>,
                                      TablesIf<quantized, Table<&zero_points>>>;

    template <class Sum>
    static void multiply(const auto& arguments, [[maybe_unused]] const void* const* tables,
                         const auto* vector, Sum* sums) {
      std::conditional_t<quantized, Integers, FloatArithmetic<Storage<S::input(Input).type>>> arithmetic;
      if constexpr (quantized) arithmetic = *static_cast<const Integers*>(*tables);
      if constexpr (hybrid) arithmetic.scales = static_cast<const WeightScale*>(*tables);
      for (int row = First; row < First + Rows; ++row) {
        typename decltype(arithmetic)::Sum sum = 0;
        for (int i = 0; i < depth; ++i)
          sum = arithmetic.multiply_add(sum, vector[i], arguments.template input<Input>()[row * depth + i]);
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

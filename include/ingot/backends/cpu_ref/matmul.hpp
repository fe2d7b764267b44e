// Matrix products on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/layers/matmul.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct WrappingArithmetic {
  using Sum = std::uint32_t;
  static Sum multiply_add(Sum sum, Sum a, Sum b) { return sum + a * b; }
  static std::int32_t finish(Sum sum, int /*channel*/) { return static_cast<std::int32_t>(sum); }
};

template <class Arithmetic, class T>
void multiply(const MatrixProduct& sizes, const Arithmetic& arithmetic, const T* a, const T* b, T* output) {
  for (int item = 0; item < sizes.batch.elements(); ++item) {
    const T* left = a + sizes.a_start(item);
    const T* right = b + sizes.b_start(item);
    for (int row = 0; row < sizes.rows; ++row) {
      for (int column = 0; column < sizes.columns; ++column) {
        typename Arithmetic::Sum sum = 0;
        for (int k = 0; k < sizes.depth; ++k)
          sum = arithmetic.multiply_add(sum, left[sizes.in_a(row, k)], right[sizes.in_b(k, column)]);
        *output++ = arithmetic.finish(sum, 0);
      }
    }
  }
}

}  // namespace detail::ref

template <MatMulOptions Options>
struct Implementation<CpuRef, MatMul<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr detail::MatrixProduct sizes = Options.product(S::input(0).shape, S::input(1).shape);
    using T = std::conditional_t<quantized, Storage<S::input().type>, std::int8_t>;

    static void run(const auto& arguments) {
      const auto arithmetic = [&] {
        if constexpr (quantized) {
          using Sum = std::conditional_t<sizeof(T) == 2, std::int64_t, std::int32_t>;
          return detail::ref::IntegerArithmetic<T, Sum>{
              *detail::table<"edges", detail::ProductEdges<T>>(arguments), nullptr,
              detail::table<"rescales", detail::Rescale>(arguments)};
        } else {
          return std::conditional_t<is_floating(S::input().type), detail::ref::FloatArithmetic<float>,
                                    detail::ref::WrappingArithmetic>{};
        }
      }();
      detail::ref::multiply(sizes, arithmetic, arguments.input(), arguments.template input<1>(),
                            arguments.output());
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

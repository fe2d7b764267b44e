// Activations, arithmetic and conversions on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/lookup.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/small/arithmetic.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

// How many of the result's last elements both operands hold side by side.
constexpr int common_run(const Shape& a, const Shape& b, const Shape& result) {
  int run = 1;
  for (int axis = result.rank - 1; axis >= 0; --axis) {
    if (aligned_dim(a, axis, result.rank) != aligned_dim(b, axis, result.rank)) break;
    run *= result[axis];
  }
  return run;
}

template <class S>
struct BinaryWorkload : Tuned<S> {
  static constexpr BinaryOptions options = S::template Layer<0>::options;
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr Shape shapes[3] = {S::input(0).shape, S::input(1).shape, S::output().shape};
  static constexpr int length = common_run(shapes[0], shapes[1], shapes[2]);

  INGOT_INLINE static decltype(auto) combiner([[maybe_unused]] const auto& arguments) {
    if constexpr (quantized)
      return *table<"combiner", small_core::Int8Combiner<options.operation>>(arguments);
    else
      return small_core::FloatCombiner<options.operation, bounds_of(options.activation)>{};
  }

  static void run(const auto& arguments) {
    constexpr int elements = shapes[2].elements();
    for (int i = 0; i < elements; i += length) {
      combiner(arguments).template run<length>(arguments.template input<0>() + start_of<0>(i),
                                               arguments.template input<1>() + start_of<1>(i),
                                               arguments.output() + i);
    }
  }

  template <int Side>
  static int start_of(int index) {
    constexpr int elements = shapes[Side].elements();
    if constexpr (elements == shapes[2].elements())
      return index;
    else if constexpr (elements == length)
      return 0;
    else
      return broadcast_index(shapes[Side], shapes[2], index);
  }
};

}  // namespace detail::acc

template <UnaryOptions Options>
struct Implementation<CpuAcc, Unary<Options>> : detail::acc::ClaimsOf<Unary<Options>> {
  template <class S>
  using For =
      std::conditional_t<is_quantized(S::input().type), detail::acc::Lookup<S>, detail::ref::ReferenceFor<S>>;
};

template <BinaryOptions Options>
struct Implementation<CpuAcc, Binary<Options>> : detail::acc::ClaimsOf<Binary<Options>> {
  template <class S>
  using For = detail::acc::BinaryWorkload<S>;
};

template <ConvertOptions Options>
struct Implementation<CpuAcc, Convert<Options>> : detail::acc::ClaimsOf<Convert<Options>> {
  template <class S>
  using For =
      std::conditional_t<size_of(S::input().type) == 1, detail::acc::Lookup<S>, detail::ref::ReferenceFor<S>>;
};

}  // namespace ingot::inline INGOT_ISA

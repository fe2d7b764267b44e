// Pooling on CpuAcc, and the window that makes a mean a pooling.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"

#if defined(INGOT_SIMD)
#include "ingot/simd/pooling.hpp"
#else
#include "ingot/cortex_m/pooling.hpp"
#endif

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

#if defined(INGOT_SIMD)
namespace tuned = simd;
#else
namespace tuned = cortex_m;
#endif

template <class S>
struct PoolWorkload : ref::ReferenceFor<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Window window = ref::ReferenceFor<S>::window;
  static constexpr bool maximum = options.kind == Pooling::max;
  static constexpr const char* kernel = "pool";

  static void run(const auto& arguments) {
    if constexpr (is_quantized(S::input().type)) {
      tuned::pool<window, maximum>(arguments.input(), *arguments.table(), arguments.output());
    } else {
      tuned::pool<window, maximum, bounds_of(options.activation)>(arguments.input(), arguments.output());
    }
  }
};

// A mean as one window over [before, reduced, after]. It has no taps if the reduced axes lie apart.
constexpr Window mean_window(const MeanOptions& options, const Shape& shape) {
  int first = shape.rank;
  int last = shape.rank;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!options.reduces(axis, shape.rank) || shape[axis] == 1) continue;
    first = min(first, axis);
    last = axis + 1;
  }
  if (first == last) first = last = 0;
  const int count = shape.product(first, last);
  const int channels = shape.product(last, shape.rank);
  const bool adjacent = count == shape.elements() / options.kept_shape(shape).elements();
  return {shape.product(0, first), {count, 1, adjacent ? count : 0}, {}, channels, channels};
}

// Each family of kernels defines it.
template <class S>
struct MeanWorkload;

}  // namespace detail::acc

template <MeanOptions Options>
struct Implementation<CpuAcc, Mean<Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::mean_window(Options, S::input().shape).taps() == 0,
                                 detail::ref::ReferenceFor<S>, detail::acc::MeanWorkload<S>>;
};

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuAcc, Pool2d<Kind, Options>> {
  static constexpr bool huge_average =
      Kind == Pooling::average &&
      std::int64_t{Options.window.height} * Options.window.width > detail::acc::tuned::max_int8_average_taps;

  template <class S>
  using For = std::conditional_t<huge_average && is_quantized(S::input().type), detail::ref::ReferenceFor<S>,
                                 detail::acc::PoolWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

// Pooling on CpuAcc, and the window that makes a mean a pooling.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/pooling.hpp"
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
  static constexpr Window window = options.geometry(S::input().shape);
  static constexpr bool maximum = options.kind == Pooling::max;
  static constexpr const char* kernel = "pool";
  static constexpr Division division = Division::of_window(window, window.x.output);

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    if constexpr (is_quantized(S::input().type)) {
      tuned::pool<window, maximum>(arguments.input(), *arguments.table(), arguments.output(), part);
    } else {
      tuned::pool<window, maximum, bounds_of(options.activation)>(arguments.input(), arguments.output(),
                                                                  part);
    }
  }
};

// A mean as one window over [before, reduced, after]. It has no taps if the reduced axes lie apart.
constexpr Window mean_window(const MeanOptions& options, const Shape& shape) {
  const Lines lines = Lines::reducing(shape, options.kept_shape(shape));
  return {lines.outer, {lines.length, 1, lines.length}, {}, lines.inner, lines.inner};
}

// Each family of kernels defines it.
template <class S>
struct MeanWorkload;

}  // namespace detail::acc

template <MeanOptions Options>
struct Implementation<CpuAcc, Reduce<Reduction::mean, Options>> {
  static constexpr Status claim(const NodeView& node) { return detail::acc::float_or_int8(node); }

  template <class S>
  using For = std::conditional_t<detail::acc::mean_window(Options, S::input().shape).taps() == 0,
                                 detail::ref::ReferenceFor<S>, detail::acc::MeanWorkload<S>>;
};

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuAcc, Pool2d<Kind, Options>> {
  static constexpr Status claim(const NodeView& node) { return detail::acc::plain_pooling(Options, node); }

  static constexpr bool huge_average =
      Kind == Pooling::average &&
      std::int64_t{Options.window.height} * Options.window.width > detail::acc::tuned::max_int8_average_taps;

  template <class S>
  using For = std::conditional_t<huge_average && is_quantized(S::input().type), detail::ref::ReferenceFor<S>,
                                 detail::acc::PoolWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

// Pooling and mean on CpuAcc.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/pooling.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"

#if defined(INGOT_SIMD)
#include "ingot/simd/pooling.hpp"
#else
#include "ingot/small/pooling.hpp"
#endif

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S>
struct PoolWorkload : Tuned<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Window window = options.geometry(S::input().shape);
  using T = Storage<S::input().type>;
  static constexpr bool maximum = options.kind == Pooling::max;

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    if constexpr (options.rescales) {
      if (const AverageRescale& rescale = *table<"rescale", AverageRescale>(arguments); rescale.ratio != 0)
        return tuned::average<window>(arguments.input(), rescale, *table<"range", OutputRange<T>>(arguments),
                                      arguments.output(), part);
    }
    if constexpr (is_quantized(S::input().type)) {
      tuned::pool<window, maximum>(arguments.input(), *table<"range", OutputRange<T>>(arguments),
                                   arguments.output(), part);
    } else {
      tuned::pool<window, maximum, bounds_of(options.activation)>(arguments.input(), arguments.output(),
                                                                  part);
    }
  }
};

// Each family of kernels defines it.
template <class S>
struct MeanWorkload;

}  // namespace detail::acc

template <MeanOptions Options>
struct Implementation<CpuAcc, Reduce<Reduction::mean, Options>>
    : detail::acc::ClaimsOf<Reduce<Reduction::mean, Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::runs_reference<S>, detail::ref::ReferenceFor<S>,
                                 detail::acc::MeanWorkload<S>>;
};

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuAcc, Pool2d<Kind, Options>> : detail::acc::ClaimsOf<Pool2d<Kind, Options>> {
  template <class S>
  using For = std::conditional_t<detail::acc::runs_reference<S>, detail::ref::ReferenceFor<S>,
                                 detail::acc::PoolWorkload<S>>;
};

}  // namespace ingot::inline INGOT_ISA

#pragma once

#include "ingot/backends/planned.hpp"

#if defined(INGOT_SIMD)
#include "ingot/plans/vector.hpp"
#else
#include "ingot/plans/small.hpp"
#endif

namespace ingot::inline INGOT_ISA {

namespace detail {
namespace simd {}
namespace small_core {}
}  // namespace detail

namespace detail::acc {

#if defined(INGOT_SIMD)
using OwnPlanner = VectorPlanner;
namespace tuned = simd;
#else
using OwnPlanner = SmallPlanner;
namespace tuned = small_core;
#endif

template <class S>
using Tuned = Planned<OwnPlanner, S>;
template <class Layer>
using ClaimsOf = Claims<OwnPlanner, Layer>;

// The plan leaves some forms of a layer to CpuRef's loop. This tells whether it does for a step.
template <class S>
inline constexpr bool runs_reference = plans_kernel<OwnPlanner, S>("reference");

}  // namespace detail::acc

// Vector kernels made for each layer's shapes and for the instruction set of the compiler's flags.
struct CpuAcc {
  static constexpr const char* name = "CpuAcc";
  static constexpr int packing_version = detail::acc::OwnPlanner::packing_version;
};

}  // namespace ingot::inline INGOT_ISA

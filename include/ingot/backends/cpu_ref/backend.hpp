#pragma once

#include "ingot/backends/planned.hpp"
#include "ingot/plans/recurrent.hpp"

namespace ingot::inline INGOT_ISA {

// Plain loops over run-time shapes: the specification of every layer, and the fallback.
struct CpuRef {
  static constexpr const char* name = "CpuRef";
  static constexpr int packing_version = detail::ReferencePlanner::packing_version;
};

namespace detail::ref {

template <class S>
using Reference = Planned<ReferencePlanner, S>;

// CpuRef's workload for a step of one layer, for other backends to build on.
template <class S>
using ReferenceFor = typename Implementation<CpuRef, typename S::template Layer<0>>::template For<S>;

}  // namespace detail::ref
}  // namespace ingot::inline INGOT_ISA

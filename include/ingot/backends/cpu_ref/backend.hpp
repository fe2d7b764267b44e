#pragma once

#include "ingot/core/workload.hpp"

namespace ingot::inline INGOT_ISA {

// Plain loops over run-time shapes: the specification of every layer, and the fallback.
struct CpuRef {
  static constexpr const char* name = "CpuRef";
};

namespace detail::ref {

struct Reference : Workload {
  static constexpr const char* kernel = "reference";
};

// CpuRef's workload for a step of one layer, for other backends to build on.
template <class S>
using ReferenceFor = typename Implementation<CpuRef, typename S::template Layer<0>>::template For<S>;

}  // namespace detail::ref
}  // namespace ingot::inline INGOT_ISA

// Local response normalization on CpuAcc: the form that models have, with CpuRef's loop.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/normalization.hpp"

namespace ingot::inline INGOT_ISA {

template <NormalizationOptions Options>
struct Implementation<CpuAcc, Normalization<Options>> : detail::acc::ClaimsOf<Normalization<Options>> {
  template <class S>
  using For = detail::ref::ReferenceFor<S>;
};

}  // namespace ingot::inline INGOT_ISA

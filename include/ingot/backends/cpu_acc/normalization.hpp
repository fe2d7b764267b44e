// Local response normalization on CpuAcc: the form that models have, with CpuRef's loop.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/normalization.hpp"

namespace ingot::inline INGOT_ISA {

template <NormalizationOptions Options>
struct Implementation<CpuAcc, Normalization<Options>> : Implementation<CpuRef, Normalization<Options>> {
  static constexpr Status claim(const NodeView& /*node*/) { return detail::acc::across_channels(Options); }
};

}  // namespace ingot::inline INGOT_ISA

// The layers that only move elements. CpuRef's row copies are as fast as a copy gets.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"

namespace ingot::inline INGOT_ISA {

template <int... Dims>
struct Implementation<CpuAcc, Reshape<Dims...>> : Implementation<CpuRef, Reshape<Dims...>> {};
template <PadOptions Options>
struct Implementation<CpuAcc, Pad<Options>> : Implementation<CpuRef, Pad<Options>> {};
template <ConcatOptions Options>
struct Implementation<CpuAcc, Concat<Options>> : Implementation<CpuRef, Concat<Options>> {};
template <SplitOptions Options>
struct Implementation<CpuAcc, Split<Options>> : Implementation<CpuRef, Split<Options>> {};

}  // namespace ingot::inline INGOT_ISA

// The layers that only move elements. Only padding gains from a kernel of its own.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/common/pad.hpp"

namespace ingot::inline INGOT_ISA {

template <int... Dims>
struct Implementation<CpuAcc, Reshape<Dims...>> : Implementation<CpuRef, Reshape<Dims...>> {};
template <PadOptions Options>
struct Implementation<CpuAcc, Pad<Options>> {
  template <class S>
  struct For : detail::ref::ReferenceFor<S> {
    static constexpr const char* kernel = "pad";

    static void run(const auto& arguments) {
      detail::pad<S::input().shape, Options.before, S::output().shape>(
          arguments.input(), For::value(arguments), arguments.output());
    }
  };
};

template <ConcatOptions Options>
struct Implementation<CpuAcc, Concat<Options>> : Implementation<CpuRef, Concat<Options>> {};
template <SplitOptions Options>
struct Implementation<CpuAcc, Split<Options>> : Implementation<CpuRef, Split<Options>> {};

}  // namespace ingot::inline INGOT_ISA

// The layers that only move elements, on GpuAcc.
#pragma once

#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

// One launch for each of the parts that lie side by side along `axis` of `whole`.
inline void copy_parts(const std::vector<TensorAt>& parts, const TensorAt& whole, int axis, bool joins,
                       LaunchList& list) {
  const auto rows = static_cast<int>(rows_before(whole.shape, axis));
  opencl::Columns within{whole, whole.shape.elements() / rows};
  for (const TensorAt& part : parts) {
    const opencl::Columns own{part, part.shape.elements() / rows};
    list.add(opencl::copy_rows(rows, own.stride, joins ? own : within, joins ? within : own, list.profile));
    within.first += own.stride;
  }
}

}  // namespace detail::gpu

template <int... Dims>
struct Implementation<GpuAcc, Reshape<Dims...>> : detail::gpu::ClaimsOf<Reshape<Dims...>> {
  template <class S>
  using For = detail::gpu::OnDevice<S>;
};

template <class Layer>
  requires detail::Walks<decltype(Layer::options)>
struct Implementation<GpuAcc, Layer> : detail::gpu::ClaimsOf<Layer> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      list.add(detail::opencl::walk(detail::ref::ReferenceFor<S>::loops, list.input(arguments),
                                    list.output(arguments), list.profile));
    }
  };
};

template <PadOptions Options>
struct Implementation<GpuAcc, Pad<Options>> : detail::gpu::ClaimsOf<Pad<Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      const detail::gpu::Place value = S::input_count == 2
                                           ? list.input(arguments, S::input_count - 1).place
                                           : list.table<"zero">(arguments, !is_quantized(S::input().type));
      list.add(detail::opencl::pad(list.input(arguments), Options.before, value, list.output(arguments),
                                   list.profile));
    }
  };
};

template <ConcatOptions Options>
struct Implementation<GpuAcc, Concat<Options>> : detail::gpu::ClaimsOf<Concat<Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      std::vector<detail::gpu::TensorAt> parts(S::input_count);
      for (int i = 0; auto& part : parts) part = list.input(arguments, i++);
      detail::gpu::copy_parts(parts, list.output(arguments), Options.axis, true, list);
    }
  };
};

template <SplitOptions Options>
struct Implementation<GpuAcc, Split<Options>> : detail::gpu::ClaimsOf<Split<Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      std::vector<detail::gpu::TensorAt> parts(S::output_count);
      for (int i = 0; auto& part : parts) part = list.output(arguments, i++);
      detail::gpu::copy_parts(parts, list.input(arguments), Options.axis, false, list);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

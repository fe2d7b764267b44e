// The layers that only move elements, on GpuAcc.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

// One launch for each of the parts that lie side by side along `axis` of `whole`.
inline void copy_parts(const std::vector<TensorAt>& parts, const TensorAt& whole, int axis, bool joins,
                       Planner& planner) {
  const auto rows = static_cast<int>(ref::rows_before(whole.shape, axis));
  opencl::Columns within{whole, whole.shape.elements() / rows};
  for (const TensorAt& part : parts) {
    const opencl::Columns own{part, part.shape.elements() / rows};
    planner.add(
        opencl::copy_rows(rows, own.stride, joins ? own : within, joins ? within : own, planner.profile));
    within.first += own.stride;
  }
}

struct Movement {
  static constexpr Status claim(const NodeView& node) {
    return is_activation_type(node.output.type) ? "" : acc::no_kernel_for_type;
  }
};

}  // namespace detail::gpu

template <int... Dims>
struct Implementation<GpuAcc, Reshape<Dims...>> : Implementation<CpuRef, Reshape<Dims...>>,
                                                  detail::gpu::Movement {};

template <class Layer>
  requires detail::Walks<decltype(Layer::options)>
struct Implementation<GpuAcc, Layer> : detail::gpu::Movement {
  template <class S>
  struct For : detail::ref::ReferenceFor<S> {
    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      planner.add(detail::opencl::walk(detail::ref::ReferenceFor<S>::loops, planner.input(arguments),
                                       planner.output(arguments), planner.profile));
    }
  };
};

template <PadOptions Options>
struct Implementation<GpuAcc, Pad<Options>> : detail::gpu::Movement {
  template <class S>
  struct For : detail::ref::ReferenceFor<S> {
    static constexpr const char* kernel = "pad";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      const detail::gpu::Place value = S::input_count == 2
                                           ? planner.input(arguments, S::input_count - 1).place
                                           : planner.table(arguments, !is_quantized(S::input().type));
      planner.add(detail::opencl::pad(planner.input(arguments), Options.before, value,
                                      planner.output(arguments), planner.profile));
    }
  };
};

template <ConcatOptions Options>
struct Implementation<GpuAcc, Concat<Options>> : detail::gpu::Movement {
  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "copy";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      std::vector<detail::gpu::TensorAt> parts(S::input_count);
      for (int i = 0; auto& part : parts) part = planner.input(arguments, i++);
      detail::gpu::copy_parts(parts, planner.output(arguments), Options.axis, true, planner);
    }
  };
};

template <SplitOptions Options>
struct Implementation<GpuAcc, Split<Options>> : detail::gpu::Movement {
  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "copy";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      std::vector<detail::gpu::TensorAt> parts(S::output_count);
      for (int i = 0; auto& part : parts) part = planner.output(arguments, i++);
      detail::gpu::copy_parts(parts, planner.input(arguments), Options.axis, false, planner);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

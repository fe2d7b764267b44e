// The GpuAcc backend. It needs OpenCL's C++ bindings, so <ingot/ingot.hpp> leaves it out. Link with -lOpenCL,
// or define INGOT_LOAD_OPENCL to have the library found at run time.
#pragma once

#include "ingot/backends/chain.hpp"
#include "ingot/backends/gpu_acc/conversion.hpp"
#include "ingot/backends/gpu_acc/elementwise.hpp"
#include "ingot/backends/gpu_acc/images.hpp"
#include "ingot/backends/gpu_acc/indexing.hpp"
#include "ingot/backends/gpu_acc/movement.hpp"
#include "ingot/backends/gpu_acc/products.hpp"
#include "ingot/backends/gpu_acc/recurrent.hpp"
#include "ingot/backends/gpu_acc/reduction.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/backends/gpu_acc/weighted.hpp"
#include "ingot/backends/planned.hpp"

namespace ingot::inline INGOT_ISA {

// OpenCL kernels made for each layer's shapes, in one program per network.
struct GpuAcc {
  static constexpr const char* name = "GpuAcc";
  static constexpr int packing_version = detail::GpuPlanner::packing_version;
  using Session = GpuSession;
};

// Each layer's options overload `add_launches`, which is an ordinary function.
template <class Layer>
  requires detail::Plans<detail::GpuPlanner, decltype(detail::rules_of<Layer>())>
struct Implementation<GpuAcc, Layer> : detail::Claims<detail::GpuPlanner, Layer> {
  template <class S>
  struct For : detail::Planned<detail::GpuPlanner, S> {
    static void plan(const DeviceStep& places, detail::gpu::LaunchList& list) {
      detail::gpu::StepLaunches step(list, detail::view_of<S>, S::output_count, For::Source::value, places);
      if constexpr (S::traits[0].is_elementwise) {
        step.links = detail::ChainProgram<S>::program.links;
        step.operands = detail::ChainProgram<S>::program.inputs;
      }
      if constexpr (!For::is_view) add_launches(For::Source::options, step);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

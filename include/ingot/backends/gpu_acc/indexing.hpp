// Gather and scatter on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/elementwise.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// Adds code that sets `place` to where `slice` starts in the data. For a bad index it fails, and returns.
[[gnu::cold]] inline void locate_slice(const Slices& slices, Kernel& kernel, StepLaunches& step) {
  const Shape& data = step.view.input().shape;
  const Shape& indices = step.view.input(1).shape;
  kernel("PICKS", slices.picks).reads("indices", step.input(1)).can_fail(step.fault({index_outside}));
  kernel.add(cat("  const int first = (slice / PICKS / ", slices.outer / slices.items,
                 " * PICKS + slice % PICKS) * ", slices.axes, ";\n  int place = slice / PICKS * ",
                 data.product(slices.first_axis, data.rank), ";\n  ",
                 opencl::register_type(step.view.input(1).type), " index;\n"));
  for (int i = 0; i < slices.axes; ++i) {
    const int size = data[slices.first_axis + i];
    kernel.add(cat("  index = one_indices(first + ", i, ");\n  if (index < -", size, " || index >= ", size,
                   ") {\n    fail(1);\n    return;\n  }\n  place += (int)(index < 0 ? index + ", size,
                   " : index) * ", stride_of(data, slices.first_axis + i), ";\n"));
  }
  for (int axis = 0; slices.by_elements && axis < data.rank; ++axis) {
    if (axis != slices.first_axis)
      kernel.add(cat("  place += ", opencl::coordinate("slice", indices, axis), " * ", stride_of(data, axis),
                     ";\n"));
  }
}

[[gnu::cold]] inline void add_launches(const GatherOptions& options, StepLaunches& step) {
  const Slices slices = options.slices(step.view.input().shape, step.view.input(1).shape);
  Kernel kernel = opencl::moving(step.input(), step.output(), step.view.output().shape.elements(),
                                 slices.length, true, step.profile);
  kernel("LENGTH", slices.length).add("  const int slice = at / LENGTH;\n");
  locate_slice(slices, kernel, step);
  step.add(kernel.add("  store_output(load_input(place + at % LENGTH), at);\n"));
}

// Updates apply in order, so a work-item takes one element of every slice.
[[gnu::cold]] inline void add_launches(const ScatterOptions& options, StepLaunches& step) {
  const Slices slices = options.inverse().slices(step.view.input().shape, step.view.input(1).shape);
  const bool replaces = options.update == Update::replace;
  step.add(opencl::copy(step.input(), step.output(), step.profile));
  Kernel kernel(step.profile.plain(), slices.length);
  kernel("LENGTH", slices.length).reads("updates", replaces ? step.input(2).bits() : step.input(2));
  kernel.writes("output", replaces ? step.output().bits() : step.output());
  kernel.add(cat("  for (int slice = 0; slice < ", slices.outer * slices.picks, "; ++slice) {\n"));
  locate_slice(slices, kernel, step);
  if (replaces)
    return step.add(kernel.add("  put_output(one_updates(slice * LENGTH + item), place + item);\n  }\n"));
  const std::string update = opencl::calculated_on_one(kernel, step.view.input().type, options.operation());
  kernel.add("  const Value a = one_output(place + item), b = one_updates(slice * LENGTH + item);\n");
  step.add(kernel.add(cat("  put_output(", update, ", place + item);\n  }\n")));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu

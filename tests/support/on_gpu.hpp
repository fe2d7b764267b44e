// How the tests use an OpenCL device.
#pragma once

#include <ingot/backends/gpu_acc.hpp>

#include "support/scratch_folder.hpp"

namespace ingot::test {

// The first device, with the kernels for a real GPU unless INGOT_TEST_SHAPES is `cpu`. One queue and one
// cache serve all tests, since each graph is prepared with many sets of numbers.
inline GpuOptions options_on_gpu() {
  static const ScratchFolder cache;
  static const cl::CommandQueue* const queue = [] {
    const std::vector<GpuDevice> devices = gpu_devices();
    REQUIRE_MESSAGE(!devices.empty(), "there is no OpenCL device: run scripts/setup.sh gpu");
    return new cl::CommandQueue(cl::Context(devices.front().handle),
                                devices.front().handle);  // drivers end in their own order
  }();
  const char* shapes = std::getenv("INGOT_TEST_SHAPES");
  return {.queue = *queue,
          .cache = cache.path(""),
          .shapes = shapes != nullptr && std::string_view(shapes) == "cpu" ? KernelShapes::for_cpu
                                                                           : KernelShapes::for_gpu};
}

}  // namespace ingot::test

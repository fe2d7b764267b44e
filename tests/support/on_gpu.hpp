// How the tests use an OpenCL device.
#pragma once

#include <doctest/doctest.h>

#include <ingot/backends/gpu_acc.hpp>
#include <ingot/ingot.hpp>

#include "support/scratch_folder.hpp"

namespace ingot::test {

// The first device, with the kernels for a real GPU unless INGOT_TEST_SHAPES is `cpu`, and in half precision
// with INGOT_TEST_HALF. One queue and one cache serve all tests, since each graph is prepared with many sets
// of numbers.
inline GpuOptions options_on_gpu() {
  static const ScratchFolder cache;
  // Drivers end in their own order, so these are never released. Intel's ends a context that only a queue
  // holds.
  static const cl::Context* const context = [] {
    const std::vector<GpuDevice> devices = gpu_devices();
    REQUIRE_MESSAGE(!devices.empty(), "there is no OpenCL device: run scripts/setup.sh gpu");
    return new cl::Context(devices.front().handle);
  }();
  static const auto* const queue = new cl::CommandQueue(*context, gpu_devices().front().handle);
  const char* shapes = std::getenv("INGOT_TEST_SHAPES");
  return {.queue = *queue,
          .half = std::getenv("INGOT_TEST_HALF") != nullptr,
          .cache = cache.path(""),
          .shapes = shapes != nullptr && std::string_view(shapes) == "cpu" ? KernelShapes::for_cpu
                                                                           : KernelShapes::for_gpu};
}

void ready(auto& net, const GpuOptions& options = options_on_gpu()) {
  const Status status = net.prepare(options);
  REQUIRE_MESSAGE(status.ok(), std::string(status.reason()));
}

}  // namespace ingot::test

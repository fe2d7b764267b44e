// What `Network::prepare` takes for GpuAcc.
#pragma once

#include "ingot/opencl/device.hpp"
#include "ingot/opencl/kernel.hpp"

namespace ingot::inline INGOT_ISA {

enum class KernelShapes : std::uint8_t { for_device, for_gpu, for_cpu };

struct GpuOptions {
  std::size_t device = 0;    // a place in gpu_devices()
  cl::CommandQueue queue{};  // the caller's own, in order; it then gives the context and the device

  // The caller's own buffers, in the queue's context. An input or output that is left empty stays on the
  // host.
  cl::Buffer arena{};
  std::vector<cl::Buffer> inputs{};
  std::vector<cl::Buffer> outputs{};

  bool half = false;  // floats are stored in 16 bits on the device

  std::string cache{};  // a folder or a file for the program's binary
  bool cache_is_read_only = false;

  std::string tuning_path{};
  int tuning_level = 0;  // 0 uses the file; 1 to 3 time more and more tiles, and write it

  KernelShapes shapes = KernelShapes::for_device;
  std::string compiler_flags{};
  std::optional<MatrixPath> matrix_path{};  // for each layer that can have it, unless the layer was tuned
};

}  // namespace ingot::inline INGOT_ISA

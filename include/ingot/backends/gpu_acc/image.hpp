// What never changes about a network on a device: its program and its constants. Copies share it.
#pragma once

#include <memory>

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/backends/gpu_acc/options.hpp"
#include "ingot/opencl/tuner.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

using opencl::Failure;

[[gnu::cold]] inline std::optional<opencl::Compiler> open_device(const GpuOptions& options,
                                                                 Failure& failure) {
  const auto is_usable = [&](const GpuDevice& device) {
    return device.obstacle.empty() || failure.set(device.refusal());
  };
  if (options.queue() != nullptr) {
    if ((options.queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      failure.set("the queue must run its commands in order");
      return std::nullopt;
    }
    const GpuDevice device(options.queue.getInfo<CL_QUEUE_DEVICE>());
    if (!is_usable(device)) return std::nullopt;
    return opencl::Compiler{options.queue.getInfo<CL_QUEUE_CONTEXT>(), device, options.half,
                            options.compiler_flags};
  }
  const std::vector<GpuDevice> devices = gpu_devices();
  if (options.device >= devices.size()) {
    failure.set(devices.empty() ? gpu_obstacle()
                                : cat("there is no OpenCL device ", options.device, ": the last is ",
                                      devices.size() - 1));
    return std::nullopt;
  }
  if (!is_usable(devices[options.device])) return std::nullopt;
  cl_int code = CL_SUCCESS;
  const cl::Context context(devices[options.device].handle, nullptr, nullptr, nullptr, &code);
  if (!failure.check(code, "open the device")) return std::nullopt;
  return opencl::Compiler{context, devices[options.device], options.half, options.compiler_flags};
}

// `bytes` are copied in, since a driver may put off allocating until a buffer is used.
[[gnu::cold]] inline cl::Buffer make_buffer(const opencl::Compiler& compiler, cl_mem_flags flags,
                                            std::vector<std::byte> bytes, const char* what,
                                            Failure& failure) {
  const auto limit = min<std::uint64_t>(compiler.device.max_buffer_bytes, UINT32_MAX);
  if (bytes.size() > limit) {
    failure.set(cat("the device has too little memory: ", bytes.size(), " bytes are needed for ", what,
                    ", and a buffer holds ", limit));
    return {};
  }
  if (bytes.empty()) bytes.resize(1);
  cl_int code = CL_SUCCESS;
  cl::Buffer buffer(compiler.context, flags | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), &code);
  failure.check(code, cat("allocate ", what).c_str());
  return buffer;
}

struct Image {
  opencl::Compiler compiler;
  std::map<int, PlannedStep> steps;
  DeviceLayout layout;
  std::size_t fault_count = 0;
  cl::Buffer constants{};
  opencl::Program program{};
  bool was_cached = false;

  // `arena` is the caller's, or none.
  [[nodiscard, gnu::cold]] opencl::Buffers make_buffers(const cl::Buffer& arena, Failure& failure) const {
    const auto zeros = [&](std::size_t bytes, const char* what) {
      return make_buffer(compiler, CL_MEM_READ_WRITE, std::vector<std::byte>(bytes), what, failure);
    };
    return {arena() != nullptr ? arena : zeros(layout.arena_bytes, "the tensors"), constants,
            zeros(fault_count * sizeof(cl_int), "the kernels' reports")};
  }

  [[gnu::cold]] bool build(const std::vector<opencl::Launch>& launches, opencl::Buffers& buffers,
                           const GpuOptions& options, Failure& failure) {
    if (options.tuning_level < 0 || options.tuning_level > 3)
      return failure.set("the tuning level must be from 0 to 3");
    opencl::Tuning tuning(compiler);
    const bool tunes = options.tuning_level > 0;
    const bool has_file = !options.tuning_path.empty();
    if (has_file && !tuning.read(options.tuning_path, tunes, failure)) return false;
    if (tunes && !tuning.tune(launches, options.tuning_level, buffers, failure)) return false;
    if (tunes && has_file && !tuning.write(options.tuning_path, failure)) return false;

    // A tuned network gets the very kernels that were timed.
    const opencl::Share share =
        tunes || has_file ? opencl::Share::equal_kernels : opencl::Share::like_kernels;
    std::vector<int> limits(launches.size(), compiler.most_in_group());
    for (bool is_final = false; !is_final;) {
      std::vector<Kernel> kernels;
      kernels.reserve(launches.size());
      for (const opencl::Launch& launch : launches)
        kernels.push_back(launch.within_limit(tuning.tile_of(launch), limits[kernels.size()]));
      program = opencl::Program(std::move(kernels), share);
      was_cached =
          !options.cache.empty() && program.load(compiler, program.cache_file(compiler, options.cache));
      if (!was_cached && !program.build(compiler, failure)) return false;
      is_final = !program.lower_limits(compiler, limits);
    }
    return true;
  }

  // After a first run, when the binary holds what the driver left until then.
  bool save(const GpuOptions& options, Failure& failure) const {
    if (was_cached || options.cache.empty() || options.cache_is_read_only) return true;
    const std::string file = program.cache_file(compiler, options.cache);
    return program.save(compiler, file) || failure.set("cannot write the program cache " + file);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::gpu

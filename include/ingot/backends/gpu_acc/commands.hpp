// The commands of one run on their way through a queue: kernels, and copies between the host and the device.
#pragma once

#include "ingot/backends/gpu_acc/image.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// Nothing here allocates once `reserve` has been called.
class Commands {
 public:
  cl::CommandQueue queue;

  // Returns how much staging memory a copy takes. `bytes` are those on the device.
  [[nodiscard]] std::size_t staged_bytes(std::size_t bytes, bool converts) const {
    return converts || stages_all_ ? opencl::aligned(bytes) : 0;
  }

  // A device with memory of its own copies much faster from and to the driver's pinned pages. NVIDIA's driver
  // reports a failed kernel in `finish`, and takes half as long again for a launch with an event.
  [[gnu::cold]] void suit(const GpuDevice& device) {
    cl_bool is_unified = CL_TRUE;
    device.handle.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &is_unified);
    stages_all_ = is_unified == CL_FALSE;
    checks_kernels_ = device.platform != "NVIDIA CUDA";
  }

  [[gnu::cold]] void reserve(const cl::Context& context, std::size_t commands, std::size_t staged,
                             Failure& failure) {
    events_.reserve(commands);
    arrivals_.reserve(commands);
    if (staged == 0 || !failure.ok()) return;
    cl_int code = CL_SUCCESS;
    const cl::Buffer buffer(context, CL_MEM_ALLOC_HOST_PTR, staged, nullptr, &code);
    void* const memory = code != CL_SUCCESS
                             ? nullptr
                             : queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, staged,
                                                      nullptr, nullptr, &code);
    if (failure.check(code, "allocate memory for the copies"))
      staging_.reset(memory,
                     [buffer, own = queue](void* mapped) { own.enqueueUnmapMemObject(buffer, mapped); });
  }

  // If it `is_watched`, returns its event, which holds until the next command.
  const cl::Event& launch(const opencl::BoundKernel& kernel, bool is_watched, Failure& failure) {
    const bool has_event = is_watched || checks_kernels_;
    keep_if(failure.check(kernel.enqueue(queue, has_event ? &next_ : nullptr), "run a kernel") && has_event);
    return events_.empty() ? next_ : events_.back();
  }

  void copy(const cl::Buffer& from, std::size_t from_offset, const cl::Buffer& to, std::size_t to_offset,
            std::size_t bytes, Failure& failure) {
    keep_if(failure.check(queue.enqueueCopyBuffer(from, to, from_offset, to_offset, bytes, nullptr, &next_),
                          "copy a caller's buffer"));
  }

  // `bytes` are those on the device.
  void write(const void* from, const cl::Buffer& to, std::size_t offset, std::size_t bytes, bool narrows,
             Failure& failure) {
    if (void* const staged = stage(bytes, narrows)) {
      if (narrows)
        opencl::to_halves(from, bytes / 2, staged);
      else
        __builtin_memcpy(staged, from, bytes);
      from = staged;
    }
    keep_if(failure.check(queue.enqueueWriteBuffer(to, CL_FALSE, offset, bytes, from, nullptr, &next_),
                          "copy a tensor to the device"));
  }

  // The values are there after `finish`.
  void read(const cl::Buffer& from, std::size_t offset, std::size_t bytes, void* to, bool widens,
            Failure& failure) {
    if (void* const staged = stage(bytes, widens)) {
      arrivals_.push_back({staged, bytes, to, widens});
      to = staged;
    }
    keep_if(failure.check(queue.enqueueReadBuffer(from, CL_FALSE, offset, bytes, to, nullptr, &next_),
                          "copy a tensor from the device"));
  }

  // It waits after a failure too, so that no command still uses the host's memory.
  bool finish(Failure& failure) {
    failure.check(queue.finish(), "finish the kernels");
    for (const cl::Event& event : events_) failure.check(event, "finish a command on the device");
    for (const Arrival& one : arrivals_) {
      if (one.widens)
        opencl::from_halves(one.staged, one.bytes / 2, one.to);
      else
        __builtin_memcpy(one.to, one.staged, one.bytes);
    }
    events_.clear();
    arrivals_.clear();
    staged_ = 0;
    return failure.ok();
  }

 private:
  struct Arrival {
    const void* staged;
    std::size_t bytes;
    void* to;
    bool widens;
  };

  void keep_if(bool is_well) {
    if (is_well) events_.push_back(std::move(next_));
  }

  // Returns null for a copy that needs no staging.
  void* stage(std::size_t bytes, bool converts) {
    const std::size_t size = staged_bytes(bytes, converts);
    return size == 0 ? nullptr
                     : static_cast<std::byte*>(staging_.get()) + std::exchange(staged_, staged_ + size);
  }

  bool stages_all_ = false;
  bool checks_kernels_ = true;
  cl::Event next_;
  std::vector<cl::Event> events_;
  std::vector<Arrival> arrivals_;
  std::shared_ptr<void> staging_;
  std::size_t staged_ = 0;
};

}  // namespace ingot::inline INGOT_ISA::detail::gpu

// The commands of one run on their way through a queue: kernels, and copies between the host and the device.
#pragma once

#include "ingot/backends/gpu_acc/image.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// Nothing here allocates once `reserve` has been called.
class Commands {
 public:
  cl::CommandQueue queue;

  // In half precision, floats pass through `half_bytes` of memory on the host.
  void reserve(std::size_t commands, std::size_t half_bytes) {
    events_.reserve(commands);
    widenings_.reserve(commands);
    halves_.resize(half_bytes);
  }

  // Returns its event, which holds until the next command.
  const cl::Event& launch(const opencl::BoundKernel& kernel, Failure& failure) {
    keep_if(failure.check(kernel.enqueue(queue, &next_), "run a kernel"));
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
    if (narrows) {
      std::byte* const halves = take_halves(bytes);
      opencl::convert_all(from, bytes / 2, halves, opencl::to_nearest_half);
      from = halves;
    }
    keep_if(failure.check(queue.enqueueWriteBuffer(to, CL_FALSE, offset, bytes, from, nullptr, &next_),
                          "copy a tensor to the device"));
  }

  // The values are there after `finish`.
  void read(const cl::Buffer& from, std::size_t offset, std::size_t bytes, void* to, bool widens,
            Failure& failure) {
    if (widens) to = widenings_.emplace_back(Widening{take_halves(bytes), bytes / 2, to}).halves;
    keep_if(failure.check(queue.enqueueReadBuffer(from, CL_FALSE, offset, bytes, to, nullptr, &next_),
                          "copy a tensor from the device"));
  }

  // It waits after a failure too, so that no command still uses the host's memory.
  bool finish(Failure& failure) {
    failure.check(queue.finish(), "finish the kernels");
    for (const cl::Event& event : events_) failure.check(event, "finish a command on the device");
    for (const Widening& one : widenings_) opencl::convert_all(one.halves, one.count, one.floats, from_half);
    events_.clear();
    widenings_.clear();
    halves_taken_ = 0;
    return failure.ok();
  }

 private:
  struct Widening {
    std::byte* halves;
    std::size_t count;
    void* floats;
  };

  void keep_if(bool is_well) {
    if (is_well) events_.push_back(std::move(next_));
  }
  std::byte* take_halves(std::size_t bytes) {
    return &halves_[std::exchange(halves_taken_, halves_taken_ + bytes)];
  }

  cl::Event next_;
  std::vector<cl::Event> events_;
  std::vector<Widening> widenings_;
  std::vector<std::byte> halves_;
  std::size_t halves_taken_ = 0;
};

}  // namespace ingot::inline INGOT_ISA::detail::gpu

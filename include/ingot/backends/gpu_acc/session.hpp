// One Network's state on an OpenCL device: its queue, its arena and its kernels.
#pragma once

#include <atomic>
#include <cstdlib>
#include <list>

#include "ingot/backends/gpu_acc/image.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

inline std::atomic<bool> program_is_ending = false;

// A static Network is older than the driver's own statics, so it is destroyed after them and must not call
// the driver. Exit handlers run newest first: one that is added after a use of the driver runs before it
// ends.
struct WatchForExit {
  ~WatchForExit() {
    std::atexit([] { program_is_ending = true; });
  }
};

}  // namespace detail::gpu

class GpuSession {
 public:
  using Options = GpuOptions;

  GpuSession() = default;
  // A copy has a queue and an arena of its own, and none of the caller's buffers.
  GpuSession(const GpuSession& other) : image_(other.image_), failure_(other.failure_) {
    if (image_ && failure_.ok()) connect({}, image_->make_arena(failure_));
  }
  GpuSession(GpuSession&&) = default;
  GpuSession& operator=(const GpuSession& other) {
    if (this != &other) *this = GpuSession(other);
    return *this;
  }
  GpuSession& operator=(GpuSession&&) = default;
  ~GpuSession() {
    if (detail::gpu::program_is_ending && image_) abandon();
  }

  // Null until the network is prepared.
  [[nodiscard]] const GpuDevice* device() const { return image_ ? &image_->compiler.device : nullptr; }
  [[nodiscard]] bool was_cached() const { return image_ && image_->was_cached; }
  // The program's OpenCL C.
  [[nodiscard]] std::string_view source() const {
    return image_ ? image_->program.source() : std::string_view{};
  }

  // The rest is for the Network. A Status points into this object, until the next `prepare`.
  [[nodiscard]] Status status() const {
    return !failure_.ok() ? failure_.message().c_str()
           : image_       ? ""
                          : "the network is not prepared: call prepare() before run()";
  }

  // `plan` takes a LaunchList, and adds the steps.
  Status prepare(const DeviceLayout& layout, const std::function<void(detail::gpu::LaunchList&)>& plan,
                 const Options& options = {}) {
    using namespace detail::gpu;
    *this = GpuSession();
    const WatchForExit watch{};
    const std::optional<detail::opencl::Compiler> compiler = open_device(options, failure_);
    if (!compiler) return status();
    const bool is_cpu = options.shapes == KernelShapes::for_device ? compiler->device.is_cpu
                                                                   : options.shapes == KernelShapes::for_cpu;
    LaunchList list(layout.arena, {is_cpu}, options.half);
    plan(list);

    const auto image = std::make_shared<Image>(
        Image{*compiler, std::move(list.steps), layout.copies, layout.arena.size(), layout.wants_times});
    image_ = image;
    if (!take_buffers(options)) return status();
    image->constants =
        make_buffer(*compiler, CL_MEM_READ_ONLY, std::move(list.constants), "the weights", failure_);
    const cl::Buffer arena = options.arena() != nullptr ? options.arena : image->make_arena(failure_);
    if (failure_.ok() && image->build(list.launches, arena, options, failure_) &&
        connect(options.queue, arena) && warm_up())
      image->save(options, failure_);
    return status();
  }

  // Returns the kernels' nanoseconds on the device, if they were watched and the queue times them.
  std::optional<std::uint64_t> run(int index, std::byte* host, Watch watch) {
    if (!failure_.ok()) return std::nullopt;
    const detail::gpu::PlannedStep& step = image_->steps.find(index)->second;
    for (const BorderCopy& copy : image_->copies) {
      if (copy.to_device && copy.step == index) upload(copy, host);
    }
    std::optional<std::uint64_t> time = 0;
    for (const auto& kernel : std::span(kernels_).subspan(step.first_launch, step.launch_count)) {
      cl::Event event;
      if (!failure_.check(kernel.enqueue(queue_, watch == Watch::none ? nullptr : &event), "run a kernel") ||
          watch == Watch::none)
        continue;
      failure_.check(event.wait(), "finish a kernel");
      const std::optional<std::uint64_t> own = detail::opencl::duration_of(event);
      time = own && time ? std::optional(*own + *time) : std::nullopt;
    }
    // After a failure too: no copy from the host may still be pending when `run` returns.
    if (watch == Watch::outputs || !image_->steps.contains(index + 1) || !failure_.ok())
      fetch(index, watch == Watch::outputs ? &step : nullptr, host);
    return watch == Watch::none ? std::nullopt : time;
  }

 private:
  // Leaves the driver's objects to the system. They stay reachable, so that leak checkers are content.
  [[gnu::cold]] void abandon() {
    static auto* const abandoned = new std::list<GpuSession>;
    abandoned->push_back(std::move(*this));
  }

  [[nodiscard]] bool narrows(const TensorInfo& tensor) const {
    return image_->compiler.half && tensor.type == ElementType::float32;
  }
  [[nodiscard]] std::size_t device_bytes(const TensorInfo& tensor) const {
    return tensor.bytes() / (narrows(tensor) ? 2 : 1);
  }

  // Null unless the caller gave one for this tensor.
  [[nodiscard]] const cl::Buffer* callers_buffer(const BorderCopy& copy) const {
    const std::vector<cl::Buffer>& buffers = copy.to_device ? inputs_ : outputs_;
    const auto port = static_cast<std::size_t>(copy.port);
    return copy.port >= 0 && port < buffers.size() && buffers[port]() != nullptr ? &buffers[port] : nullptr;
  }

  bool take_buffers(const Options& options) {
    using detail::opencl::cat;
    const auto check = [&](const cl::Buffer& buffer, const std::string& what, std::size_t bytes) {
      if (buffer.getInfo<CL_MEM_CONTEXT>()() != image_->compiler.context())
        failure_.set(cat(what, " is not in the context of `queue`"));
      if (buffer.getInfo<CL_MEM_SIZE>() < bytes) failure_.set(cat(what, " needs ", bytes, " bytes"));
    };
    if (options.arena() != nullptr) check(options.arena, "the arena's buffer", image_->arena_bytes);
    inputs_ = options.inputs;
    outputs_ = options.outputs;
    for (const bool is_input : {true, false}) {
      for (int port = 0; const cl::Buffer& buffer : is_input ? inputs_ : outputs_) {
        const std::string what = cat("the buffer of ", is_input ? "input " : "output ", port++);
        if (buffer() == nullptr) continue;
        const auto copy = std::ranges::find_if(
            image_->copies, [&](const BorderCopy& one) { return callers_buffer(one) == &buffer; });
        if (copy == image_->copies.end() || (is_input && copy->read_on_host))
          failure_.set(cat(what, " cannot be used: that tensor is not GpuAcc's alone"));
        else
          check(buffer, what, device_bytes(copy->tensor));
      }
    }
    return failure_.ok();
  }

  bool connect(const cl::CommandQueue& callers, const cl::Buffer& arena) {
    cl_int code = CL_SUCCESS;
    const cl_command_queue_properties properties = image_->wants_times ? CL_QUEUE_PROFILING_ENABLE : 0;
    queue_ = callers() != nullptr ? callers
                                  : cl::CommandQueue(image_->compiler.context, image_->compiler.device.handle,
                                                     properties, &code);
    failure_.check(code, "make a queue");
    arena_ = arena;
    halves_.resize(image_->compiler.half ? image_->arena_bytes : 0);
    while (failure_.ok() && kernels_.size() < image_->program.size())
      kernels_.push_back(image_->program.bind(kernels_.size(), arena_, image_->constants, failure_));
    return failure_.ok();
  }

  // Drivers finish building a kernel when it first runs.
  bool warm_up() {
    for (const auto& kernel : kernels_) failure_.check(kernel.enqueue(queue_), "run a kernel");
    return failure_.check(queue_.finish(), "finish the kernels");
  }

  void upload(const BorderCopy& copy, const std::byte* host) {
    const std::size_t bytes = device_bytes(copy.tensor);
    if (const cl::Buffer* buffer = callers_buffer(copy)) {
      failure_.check(queue_.enqueueCopyBuffer(*buffer, arena_, 0, copy.offset, bytes), "copy an input");
      return;
    }
    if (narrows(copy.tensor))
      detail::opencl::convert_all(host + copy.offset, bytes / 2, &halves_[copy.offset], detail::to_half);
    const std::byte* from = (narrows(copy.tensor) ? halves_.data() : host) + copy.offset;
    failure_.check(queue_.enqueueWriteBuffer(arena_, CL_FALSE, copy.offset, bytes, from),
                   "copy a tensor to the device");
  }

  // Brings what the host needs after a step, and the outputs of `watched`, with one wait.
  void fetch(int index, const detail::gpu::PlannedStep* watched, std::byte* host) {
    const auto each_tensor = [&](auto visit) {
      for (const BorderCopy& copy : image_->copies) {
        if (!copy.to_device && copy.step == index && (copy.read_on_host || callers_buffer(copy) == nullptr))
          visit(copy.tensor, copy.offset);
      }
      for (std::size_t i = 0; watched != nullptr && i < watched->outputs.size(); ++i)
        visit(watched->outputs[i], watched->outputs[i].place.offset);
    };
    for (const BorderCopy& copy : image_->copies) {
      if (const cl::Buffer* buffer = callers_buffer(copy);
          buffer != nullptr && !copy.to_device && copy.step == index)
        failure_.check(queue_.enqueueCopyBuffer(arena_, *buffer, copy.offset, 0, device_bytes(copy.tensor)),
                       "copy an output");
    }
    each_tensor([&](const TensorInfo& tensor, std::size_t offset) {
      std::byte* to = (narrows(tensor) ? halves_.data() : host) + offset;
      failure_.check(queue_.enqueueReadBuffer(arena_, CL_FALSE, offset, device_bytes(tensor), to),
                     "copy a tensor from the device");
    });
    failure_.check(queue_.finish(), "finish the kernels");
    each_tensor([&](const TensorInfo& tensor, std::size_t offset) {
      if (narrows(tensor))
        detail::opencl::convert_all(&halves_[offset], device_bytes(tensor) / 2, host + offset,
                                    detail::from_half);
    });
  }

  std::shared_ptr<const detail::gpu::Image> image_;
  detail::opencl::Failure failure_;
  cl::CommandQueue queue_;
  cl::Buffer arena_;
  std::vector<cl::Buffer> inputs_;
  std::vector<cl::Buffer> outputs_;
  std::vector<detail::opencl::BoundKernel> kernels_;
  std::vector<std::byte> halves_;  // float tensors on their way, at their offsets in the arena
};

// OpenCL kernels made for each layer's shapes, in one program per network.
struct GpuAcc {
  static constexpr const char* name = "GpuAcc";
  static constexpr int packing_version = detail::GpuPlanner::packing_version;
  using Session = GpuSession;
};

}  // namespace ingot::inline INGOT_ISA

// One Network's state on an OpenCL device: its queue, its arena and its kernels.
#pragma once

#include <atomic>
#include <cstdlib>
#include <list>

#include "ingot/backends/gpu_acc/commands.hpp"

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
    if (image_ && failure_.ok()) connect({}, image_->make_buffers({}, failure_));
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
  [[gnu::cold]] Status prepare(const DeviceLayout& layout,
                               const std::function<void(detail::gpu::LaunchList&)>& plan,
                               const Options& options = {}) {
    using namespace detail::gpu;
    *this = GpuSession();
    const WatchForExit watch{};
    const std::optional<detail::opencl::Compiler> compiler = open_device(options, failure_);
    if (!compiler) return status();
    LaunchList list{compiler->profile(options.shapes == KernelShapes::for_device
                                          ? compiler->device.is_cpu
                                          : options.shapes == KernelShapes::for_cpu)};
    list.profile.path = options.matrix_path;
    plan(list);

    const auto image =
        std::make_shared<Image>(Image{*compiler, std::move(list.steps), layout, list.fault_count});
    image_ = image;
    if (!take_buffers(options)) return status();
    image->constants =
        make_buffer(*compiler, CL_MEM_READ_ONLY, std::move(list.constants), "the weights", failure_);
    detail::opencl::Buffers buffers = image->make_buffers(options.arena, failure_);
    if (failure_.ok() && image->build(list.launches, buffers, options, failure_) &&
        connect(options.queue, buffers) && warm_up())
      image->save(options, failure_);
    return status();
  }

  // `on_host` has the place of each border copy, and `outputs` those of the step's outputs if they are
  // watched. Returns the kernels' nanoseconds on the device, if they were watched and the queue times them.
  std::optional<std::uint64_t> run(int index, std::span<void* const> on_host, Watch watch,
                                   std::span<void* const> outputs) {
    if (!failure_.ok()) return std::nullopt;
    const detail::gpu::PlannedStep& step = image_->steps.find(index)->second;
    if (!image_->steps.contains(index - 1)) upload(index, on_host);
    std::optional<std::uint64_t> time = 0;
    for (const auto& kernel : std::span(kernels_).subspan(step.first_launch, step.launch_count)) {
      const cl::Event& event = commands_.launch(kernel, watch != Watch::none, failure_);
      if (watch == Watch::none || !failure_.ok() || !failure_.check(event.wait(), "finish a kernel"))
        continue;
      const std::optional<std::uint64_t> own = detail::opencl::duration_of(event);
      time = own && time ? std::optional(*own + *time) : std::nullopt;
    }
    const bool is_last = !image_->steps.contains(index + 1);
    const bool shows_outputs = watch == Watch::outputs && image_->layout.wants_outputs;
    for (std::size_t i = 0; shows_outputs && i < step.outputs.size(); ++i)
      read(step.outputs[i].first, step.outputs[i].second, outputs[i]);
    if (is_last) download(index, on_host);
    if (is_last || shows_outputs || !failure_.ok()) commands_.finish(failure_);
    return watch == Watch::none ? std::nullopt : time;
  }

  // Returns why a step failed in the run that has just ended, or null.
  [[nodiscard]] const char* failure_of(int index) const {
    const detail::gpu::PlannedStep& step = image_->steps.find(index)->second;
    const auto reason = static_cast<std::size_t>(faults_[step.fault]);
    return reason == 0 || reason > step.failures.size() ? nullptr : step.failures[reason - 1];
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

  [[gnu::cold]] bool take_buffers(const Options& options) {
    using detail::opencl::cat;
    const auto check = [&](const cl::Buffer& buffer, const std::string& what, std::size_t bytes) {
      if (buffer.getInfo<CL_MEM_CONTEXT>()() != image_->compiler.context())
        failure_.set(cat(what, " is not in the context of `queue`"));
      if (buffer.getInfo<CL_MEM_SIZE>() < bytes) failure_.set(cat(what, " needs ", bytes, " bytes"));
    };
    if (options.arena() != nullptr) check(options.arena, "the arena's buffer", image_->layout.arena_bytes);
    inputs_ = options.inputs;
    outputs_ = options.outputs;
    for (const bool is_input : {true, false}) {
      for (int port = 0; const cl::Buffer& buffer : is_input ? inputs_ : outputs_) {
        const std::string what = cat("the buffer of ", is_input ? "input " : "output ", port++);
        if (buffer() == nullptr) continue;
        const auto copy = std::ranges::find_if(
            image_->layout.copies, [&](const BorderCopy& one) { return callers_buffer(one) == &buffer; });
        if (copy == image_->layout.copies.end() || (is_input && copy->read_on_host))
          failure_.set(cat(what, " cannot be used: that tensor is not GpuAcc's alone"));
        else
          check(buffer, what, device_bytes(copy->tensor));
      }
    }
    return failure_.ok();
  }

  [[gnu::cold]] bool connect(const cl::CommandQueue& callers, const detail::opencl::Buffers& buffers) {
    const detail::gpu::Image& image = *image_;
    cl_int code = CL_SUCCESS;
    const cl_command_queue_properties properties = image.layout.wants_times ? CL_QUEUE_PROFILING_ENABLE : 0;
    commands_.queue =
        callers() != nullptr
            ? callers
            : cl::CommandQueue(image.compiler.context, image.compiler.device.handle, properties, &code);
    failure_.check(code, "make a queue");
    buffers_ = buffers;
    faults_.assign(image.fault_count, 1);  // which has the first run clear them
    reserve_commands();
    while (failure_.ok() && kernels_.size() < image.program.size())
      kernels_.push_back(image.program.bind(kernels_.size(), image.compiler, buffers_, failure_));
    return failure_.ok();
  }

  [[gnu::cold]] void reserve_commands() {
    commands_.suit(*device());
    const auto staged_bytes = [&](const TensorInfo& tensor) {
      return commands_.staged_bytes(device_bytes(tensor), narrows(tensor));
    };
    std::size_t outputs = 0;
    std::size_t staged = 0;
    for (const auto& [index, step] : image_->steps) {
      std::size_t own = 0;
      for (const auto& [tensor, offset] : step.outputs) own += staged_bytes(tensor);
      outputs = std::max(outputs, step.outputs.size());
      staged = std::max(staged, image_->layout.wants_outputs ? own : 0);
    }
    for (const BorderCopy& copy : image_->layout.copies) staged += staged_bytes(copy.tensor);
    staged += 2 * commands_.staged_bytes(std::span(faults_).size_bytes(), false);
    commands_.reserve(image_->compiler.context,
                      image_->program.size() + 2 * image_->layout.copies.size() + outputs + 2, staged,
                      failure_);
  }

  // Drivers finish building a kernel when it first runs.
  bool warm_up() {
    for (const auto& kernel : kernels_) commands_.launch(kernel, false, failure_);
    return commands_.finish(failure_);
  }

  void upload(int index, std::span<void* const> on_host) {
    if (std::ranges::any_of(faults_, std::identity{})) {
      std::ranges::fill(faults_, 0);
      commands_.write(faults_.data(), buffers_.faults, 0, std::span(faults_).size_bytes(), false, failure_);
    }
    for (std::size_t i = 0; const BorderCopy& copy : image_->layout.copies) {
      const void* const from = on_host[i++];
      if (!copy.to_device || copy.step != index) continue;
      if (const cl::Buffer* buffer = callers_buffer(copy))
        commands_.copy(*buffer, 0, buffers_.arena, copy.offset, device_bytes(copy.tensor), failure_);
      else
        commands_.write(from, buffers_.arena, copy.offset, device_bytes(copy.tensor), narrows(copy.tensor),
                        failure_);
    }
  }

  void read(const TensorInfo& tensor, std::size_t offset, void* to) {
    commands_.read(buffers_.arena, offset, device_bytes(tensor), to, narrows(tensor), failure_);
  }

  void download(int index, std::span<void* const> on_host) {
    for (std::size_t i = 0; const BorderCopy& copy : image_->layout.copies) {
      void* const to = on_host[i++];
      if (copy.to_device || copy.step != index) continue;
      const cl::Buffer* buffer = callers_buffer(copy);
      if (buffer != nullptr)
        commands_.copy(buffers_.arena, copy.offset, *buffer, 0, device_bytes(copy.tensor), failure_);
      if (buffer == nullptr || copy.read_on_host) read(copy.tensor, copy.offset, to);
    }
    if (!faults_.empty())
      commands_.read(buffers_.faults, 0, std::span(faults_).size_bytes(), faults_.data(), false, failure_);
  }

  std::shared_ptr<const detail::gpu::Image> image_;
  detail::opencl::Failure failure_;
  detail::gpu::Commands commands_;
  detail::opencl::Buffers buffers_;
  std::vector<cl::Buffer> inputs_;
  std::vector<cl::Buffer> outputs_;
  std::vector<detail::opencl::BoundKernel> kernels_;
  std::vector<cl_int> faults_;  // as the last run left them
};

}  // namespace ingot::inline INGOT_ISA

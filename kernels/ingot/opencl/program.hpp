// Builds one program from a list of kernels, or takes its binary from a cache.
#pragma once

#include <filesystem>
#include <utility>

#include "ingot/opencl/compiler.hpp"
#include "ingot/opencl/files.hpp"
#include "ingot/opencl/source.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// What every kernel is given.
struct Buffers {
  cl::Buffer arena;
  cl::Buffer constants;
  cl::Buffer faults{};
  cl::Image1DBuffer texels{};  // made for the first kernel that reads it

  [[gnu::cold]] void make_texels(const Compiler& compiler, Failure& failure) {
    const std::size_t count = constants.getInfo<CL_MEM_SIZE>() / (compiler.half ? 8 : 16);
    cl_int code = CL_SUCCESS;
    texels = cl::Image1DBuffer(compiler.context, CL_MEM_READ_ONLY,
                               cl::ImageFormat(CL_RGBA, compiler.half ? CL_HALF_FLOAT : CL_FLOAT),
                               std::min(count, compiler.most_texels()), constants, &code);
    failure.check(code, "make an image of the weights");
  }
};

// A kernel with its arguments set.
struct BoundKernel {
  cl::Kernel kernel;
  std::size_t items = 0;
  std::size_t group = 0;

  cl_int enqueue(const cl::CommandQueue& queue, cl::Event* event = nullptr) const {
    return queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, group, nullptr, event);
  }
};

// Nanoseconds on the device, of a command that has ended. Nothing unless its queue has profiling on.
inline std::optional<std::uint64_t> duration_of(const cl::Event& event) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  if (event.getProfilingInfo(CL_PROFILING_COMMAND_START, &start) != CL_SUCCESS ||
      event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS)
    return std::nullopt;
  return end - start;
}

class Program {
 public:
  explicit Program(std::vector<Kernel> kernels = {}, Share share = Share::equal_kernels)
      : kernels_(std::move(kernels)), source_(kernels_, share) {}

  [[nodiscard]] const std::string& source() const { return source_.text; }
  [[nodiscard]] std::size_t size() const { return kernels_.size(); }

  [[gnu::cold]] bool build(const Compiler& compiler, Failure& failure) {
    if (!compiler.device.has_64_bit_integers && source().find("long") != std::string::npos)
      return failure.set(cat(compiler.device.identity(),
                             " has no 64-bit integers, which layers on int64 tensors, "
                             "lengths and int16 activations need: pin those to a CPU backend"));
    cl_int code = CL_SUCCESS;
    program_ = cl::Program(compiler.context, source(), false, &code);
    if (code == CL_SUCCESS) code = compile(compiler);
    if (code != CL_BUILD_PROGRAM_FAILURE && code != CL_INVALID_BUILD_OPTIONS)
      return failure.check(code, "build the kernels");
    return failure.set(
        cat("the kernels do not build for ", compiler.device.identity(), ": ",
            program_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(compiler.device.handle).substr(0, 2000)));
  }

  // `cache` is a folder, where each program has a file, or else one file.
  [[nodiscard]] std::string cache_file(const Compiler& compiler, const std::string& cache) const {
    std::error_code ignored;
    return std::filesystem::is_directory(cache, ignored) ? cat(cache, "/", key(compiler), ".clbin") : cache;
  }

  // False for a file that is missing, damaged, or made for another device, driver or source.
  [[gnu::cold]] bool load(const Compiler& compiler, const std::string& file) {
    const std::string bytes = read_whole(file).value_or("");
    const std::size_t start = bytes.find('\n') + 1;
    const std::string_view binary = std::string_view(bytes).substr(start);
    if (binary.empty() || bytes.substr(0, start) != heading(compiler, binary)) return false;
    cl_int code = CL_SUCCESS;
    program_ = cl::Program(compiler.context, {compiler.device.handle},
                           cl::Program::Binaries{{binary.begin(), binary.end()}}, nullptr, &code);
    return code == CL_SUCCESS && compile(compiler) == CL_SUCCESS;
  }

  // True also if the driver gives no binary.
  [[nodiscard, gnu::cold]] bool save(const Compiler& compiler, const std::string& file) const {
    for (const std::vector<unsigned char>& own : program_.getInfo<CL_PROGRAM_BINARIES>()) {
      const std::string binary(own.begin(), own.end());
      if (!binary.empty()) return replace_whole(file, heading(compiler, binary) + binary);
    }
    return true;
  }

  // A kernel that takes many registers may allow fewer work-items in a group than its device does. Returns
  // whether any needs a lower limit.
  [[gnu::cold]] bool lower_limits(const Compiler& compiler, std::vector<int>& limits) const {
    bool has_lowered = false;
    for (std::size_t index = 0; index < size(); ++index) {
      cl_int code = CL_SUCCESS;
      const cl::Kernel kernel(program_, source_.of_kernel[index].name.c_str(), &code);
      std::size_t most = SIZE_MAX;
      if (code == CL_SUCCESS)
        kernel.getWorkGroupInfo(compiler.device.handle, CL_KERNEL_WORK_GROUP_SIZE, &most);
      if (most == 0 || std::cmp_less_equal(kernels_[index].group(), most)) continue;
      limits[index] = static_cast<int>(std::bit_floor(most));
      has_lowered = true;
    }
    return has_lowered;
  }

  [[gnu::cold]] BoundKernel bind(std::size_t index, const Compiler& compiler, Buffers& buffers,
                                 Failure& failure) const {
    const Kernel& own = kernels_[index];
    const Source::Function& function = source_.of_kernel[index];
    cl_int code = CL_SUCCESS;
    BoundKernel bound{cl::Kernel(program_, function.name.c_str(), &code), own.work_items(),
                      static_cast<std::size_t>(own.group())};
    if (!failure.check(code, "make a kernel")) return bound;
    cl_uint place = 0;
    const auto give = [&](const auto& value) {
      failure.check(bound.kernel.setArg(place++, value), "set a kernel's argument");
    };
    for (const cl::Buffer* buffer : {&buffers.arena, &buffers.constants, &buffers.faults}) give(*buffer);
    if (own.has_texels() && buffers.texels() == nullptr) buffers.make_texels(compiler, failure);
    if (own.has_texels()) give(buffers.texels);
    for (const cl_uint offset : own.offsets()) give(offset);
    for (std::size_t i = 0; i < own.sizes().size(); ++i) {
      if ((function.size_arguments >> i & 1) != 0) give(cl_int{own.sizes()[i]});
    }
    return bound;
  }

 private:
  cl_int compile(const Compiler& compiler) {
    return program_.build(std::vector{compiler.device.handle}, compiler.flags().c_str());
  }

  [[nodiscard]] std::string key(const Compiler& compiler) const {
    return std::to_string(
        fingerprint(cat(compiler.device.identity(), compiler.device.handle.getInfo<CL_DEVICE_VERSION>(),
                        compiler.flags(), source())));
  }

  [[nodiscard]] std::string heading(const Compiler& compiler, std::string_view binary) const {
    return cat("ingot program 1 ", key(compiler), " ", std::to_string(fingerprint(binary)), "\n");
  }

  std::vector<Kernel> kernels_;
  Source source_;
  cl::Program program_;
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

// Builds one program from a list of kernels, or takes its binary from a cache.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "ingot/opencl/device.hpp"
#include "ingot/opencl/files.hpp"
#include "ingot/opencl/prelude.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

struct Compiler {
  cl::Context context;
  GpuDevice device;
  bool half = false;
  std::string extra_flags{};

  [[nodiscard]] std::string flags() const {
    return cat("-cl-std=CL1.2 -w -DHALF_STORAGE=", int{half},
               " -DHALF_ARITHMETIC=", int{half && device.has_half_arithmetic},
               device.has_exact_division ? " -DEXACT_DIVISION=1 -cl-fp32-correctly-rounded-divide-sqrt "
                                         : " -DEXACT_DIVISION=0 ",
               extra_flags);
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
  // Equal kernels are written once.
  explicit Program(std::vector<Kernel> kernels) : kernels_(std::move(kernels)), source_(prelude) {
    std::map<std::string, std::string> known;
    for (const Kernel& kernel : kernels_) {
      const auto [entry, is_new] = known.emplace(kernel.source(""), cat("kernel", known.size()));
      if (is_new) source_ += kernel.source(entry->second);
      names_.push_back(entry->second);
    }
  }

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] std::size_t size() const { return kernels_.size(); }

  bool build(const Compiler& compiler, Failure& failure) {
    cl_int code = CL_SUCCESS;
    program_ = cl::Program(compiler.context, source_, false, &code);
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
  bool load(const Compiler& compiler, const std::string& file) {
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
  [[nodiscard]] bool save(const Compiler& compiler, const std::string& file) const {
    for (const std::vector<unsigned char>& own : program_.getInfo<CL_PROGRAM_BINARIES>()) {
      const std::string binary(own.begin(), own.end());
      if (!binary.empty()) return replace_whole(file, heading(compiler, binary) + binary);
    }
    return true;
  }

  BoundKernel bind(std::size_t index, const cl::Buffer& arena, const cl::Buffer& constants,
                   Failure& failure) const {
    cl_int code = CL_SUCCESS;
    BoundKernel bound{cl::Kernel(program_, names_[index].c_str(), &code), kernels_[index].items(),
                      kernels_[index].group()};
    if (!failure.check(code, "make a kernel")) return bound;
    failure.check(bound.kernel.setArg(0, arena), "give a kernel its arena");
    failure.check(bound.kernel.setArg(1, constants), "give a kernel its weights");
    for (cl_uint place = 2; const cl_uint offset : kernels_[index].offsets())
      failure.check(bound.kernel.setArg(place++, offset), "set a kernel's argument");
    return bound;
  }

 private:
  cl_int compile(const Compiler& compiler) {
    return program_.build(std::vector{compiler.device.handle}, compiler.flags().c_str());
  }

  [[nodiscard]] std::uint64_t key(const Compiler& compiler) const {
    return fingerprint(cat(compiler.device.identity(), compiler.device.handle.getInfo<CL_DEVICE_VERSION>(),
                           compiler.flags(), source_));
  }

  [[nodiscard]] std::string heading(const Compiler& compiler, std::string_view binary) const {
    return cat("ingot program 1 ", key(compiler), " ", fingerprint(binary), "\n");
  }

  std::vector<Kernel> kernels_;
  std::vector<std::string> names_;
  std::string source_;
  cl::Program program_;
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

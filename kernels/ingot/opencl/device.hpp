// The OpenCL devices, and what each can do.
#pragma once

#include <algorithm>
#include <cstdio>

#include "ingot/opencl/failure.hpp"

namespace ingot::inline INGOT_ISA {

struct GpuDevice {
  cl::Device handle;
  std::string name;
  std::string platform;
  std::string driver;
  std::string obstacle;  // why GpuAcc cannot use it, or nothing
  bool is_cpu = false;
  bool has_half_arithmetic = false;
  bool has_exact_division = false;
  bool has_64_bit_integers = false;
  std::uint64_t max_buffer_bytes = 0;
  std::size_t max_group = 1;

  [[gnu::cold]] explicit GpuDevice(const cl::Device& device)
      : handle(device),
        name(device.getInfo<CL_DEVICE_NAME>()),
        platform(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
        driver(device.getInfo<CL_DRIVER_VERSION>()),
        obstacle(obstacle_of(device)),
        is_cpu((device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) ==
               CL_DEVICE_TYPE_CPU),
        has_half_arithmetic(has("cl_khr_fp16")),
        has_exact_division(
            (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0),
        has_64_bit_integers(device.getInfo<CL_DEVICE_PROFILE>() == "FULL_PROFILE" || has("cles_khr_int64")),
        max_buffer_bytes(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
        max_group(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()) {
    const std::vector<std::size_t> by_axis = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    max_group = std::min(max_group, by_axis.empty() ? 1 : by_axis.front());
  }

  [[nodiscard]] std::string identity() const {
    return detail::opencl::cat(name, " (", platform, " ", driver, ")");
  }

  [[nodiscard]] std::string refusal() const {
    return detail::opencl::cat("cannot use ", identity(), ": ", obstacle);
  }

  [[nodiscard, gnu::cold]] bool has(std::string_view extension) const {
    using detail::opencl::cat;
    return cat(" ", handle.getInfo<CL_DEVICE_EXTENSIONS>(), " ").find(cat(" ", extension, " ")) !=
           std::string::npos;
  }

  // Returns 12 for "OpenCL 1.2 ..." and for "OpenCL C 1.2 ...".
  static int version_in(const std::string& text) {
    int major = 0;
    int minor = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a text without a version gives 0
    std::sscanf(text.c_str(), "%*[^0-9]%1d.%1d", &major, &minor);
    return 10 * major + minor;
  }

 private:
  static const char* obstacle_of(const cl::Device& device) {
    if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) return "it is not available";
    if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) return "its driver has no compiler";
    if (version_in(device.getInfo<CL_DEVICE_VERSION>()) < 12 ||
        version_in(device.getInfo<CL_DEVICE_OPENCL_C_VERSION>()) < 12)
      return "its OpenCL is older than 1.2";
    return device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE ? "it is big-endian" : "";
  }
};

// Returns the devices of every platform: the GPUs, then the CPUs, and then those that have an obstacle.
[[gnu::cold]] inline std::vector<GpuDevice> gpu_devices() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<GpuDevice> devices;
  const auto rank = [](const GpuDevice& device) {
    return !device.obstacle.empty() ? 2 : device.is_cpu ? 1 : 0;
  };
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> own;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &own);
    for (const cl::Device& handle : own) {
      const GpuDevice device(handle);
      devices.insert(std::ranges::upper_bound(devices, rank(device), {}, rank), device);
    }
  }
  return devices;
}

// Returns why GpuAcc cannot run on this system at all, or nothing.
[[gnu::cold]] inline std::string gpu_obstacle() {
  const std::vector<GpuDevice> devices = gpu_devices();
  if (devices.empty()) return "there is no OpenCL platform with a device: install the GPU's OpenCL driver";
  return devices.front().obstacle.empty() ? "" : devices.front().refusal();
}

}  // namespace ingot::inline INGOT_ISA

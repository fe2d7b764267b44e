// OpenCL's bindings, its errors as text, and its devices.
#pragma once

#if !defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#if !defined(CL_HPP_MINIMUM_OPENCL_VERSION)
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif
#include <CL/opencl.hpp>

#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA {

struct GpuDevice {
  cl::Device handle;
  std::string name;
  std::string platform;
  std::string driver;
  bool is_cpu = false;
  bool has_half_arithmetic = false;
  bool has_exact_division = false;
  std::uint64_t max_buffer_bytes = 0;

  explicit GpuDevice(const cl::Device& device)
      : handle(device),
        name(device.getInfo<CL_DEVICE_NAME>()),
        platform(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
        driver(device.getInfo<CL_DRIVER_VERSION>()),
        is_cpu((device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) ==
               CL_DEVICE_TYPE_CPU),
        has_half_arithmetic(device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp16") != std::string::npos),
        has_exact_division(
            (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0),
        max_buffer_bytes(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {}

  [[nodiscard]] std::string identity() const {
    return detail::opencl::cat(name, " (", platform, " ", driver, ")");
  }
};

// Returns the devices of every platform, with the CPUs last.
inline std::vector<GpuDevice> gpu_devices() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<GpuDevice> devices;
  std::ptrdiff_t others = 0;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> own;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &own);
    for (const cl::Device& handle : own) {
      const GpuDevice device(handle);
      devices.insert(device.is_cpu ? devices.end() : devices.begin() + others++, device);
    }
  }
  return devices;
}

namespace detail::opencl {

// Keeps the first failure. Its checks return whether all is still well.
class Failure {
 public:
  bool check(cl_int code, const char* action) {
    return code == CL_SUCCESS ? ok() : set(cat("cannot ", action, ": ", explain(code)));
  }

  bool set(std::string message) {
    if (ok()) message_ = std::move(message);
    return false;
  }

  [[nodiscard]] bool ok() const { return message_.empty(); }
  [[nodiscard]] const std::string& message() const { return message_; }

 private:
  static std::string explain(cl_int code) {
    switch (code) {
      case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      case CL_INVALID_BUFFER_SIZE:
        return "the device has too little memory";
      case CL_OUT_OF_HOST_MEMORY:
        return "the host has too little memory";
      case CL_OUT_OF_RESOURCES:
        return "the device is out of resources";
      case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
      case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no compiler";
      case CL_INVALID_WORK_GROUP_SIZE:
        return "the device cannot run a work-group of this size";
      case CL_INVALID_CONTEXT:
        return "a buffer belongs to another context than the queue";
      default:
        return cat("OpenCL error ", code);
    }
  }

  std::string message_;
};

}  // namespace detail::opencl
}  // namespace ingot::inline INGOT_ISA

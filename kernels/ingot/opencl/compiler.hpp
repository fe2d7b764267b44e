// A device's compiler: its flags, and what kernels should be shaped for.
#pragma once

#include "ingot/opencl/device.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

struct Compiler {
  cl::Context context;
  GpuDevice device;
  bool half = false;
  std::string extra_flags{};

  [[nodiscard, gnu::cold]] std::string flags() const {
    return cat(has_standard_dot() ? "-cl-std=CL3.0" : "-cl-std=CL1.2",
               " -w -DHALF_ARITHMETIC=", half && device.has_half_arithmetic, has_dp4a() ? " -DHAS_DP4A" : "",
               device.has_exact_division ? " -DEXACT_DIVISION=1 -cl-fp32-correctly-rounded-divide-sqrt "
                                         : " -DEXACT_DIVISION=0 ",
               extra_flags);
  }

  [[nodiscard, gnu::cold]] Profile profile(bool as_cpu) const {
    const cl::Device& handle = device.handle;
    constexpr cl_uint qualcomm = 0x5143;
    return {
        .is_cpu = as_cpu,
        .half = half,
        .multiplies_halves = half && device.has_half_arithmetic,
        .has_byte_dot =
            !as_cpu && (has_standard_dot() || has_dp4a() || device.has("cl_arm_integer_dot_product_int8")),
        .has_fast_local_memory = handle.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() == CL_LOCAL && !is_from(qualcomm),
        .prefers_images = is_from(qualcomm),
        .compute_units = static_cast<int>(handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        .native_lanes = static_cast<int>(handle.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>()),
        .local_bytes = static_cast<std::size_t>(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
        .most_texels = most_texels()};
  }

  [[nodiscard]] std::size_t most_texels() const {
    std::size_t texels = 0;
    if (device.handle.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != CL_FALSE)
      device.handle.getInfo(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, &texels);
    return texels;
  }

  [[nodiscard]] int most_in_group() const {
    return static_cast<int>(std::bit_floor(clamp<std::size_t>(device.max_group, 1, 256)));
  }

 private:
  [[nodiscard]] bool is_from(cl_uint vendor) const {
    return device.handle.getInfo<CL_DEVICE_VENDOR_ID>() == vendor;
  }

  // Its functions need OpenCL C 3.0.
  [[nodiscard]] bool has_standard_dot() const {
    return device.has("cl_khr_integer_dot_product") &&
           GpuDevice::version_in(device.handle.getInfo<CL_DEVICE_VERSION>()) >= 30;
  }

  // NVIDIA has the instruction from compute capability 6.1, but no function for it.
  [[nodiscard]] bool has_dp4a() const {
    cl_uint major = 0;
    cl_uint minor = 0;
    if (!device.has("cl_nv_device_attribute_query")) return false;
    device.handle.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major);
    device.handle.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor);
    return 10 * major + minor >= 61;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

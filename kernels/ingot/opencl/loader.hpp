// With INGOT_LOAD_OPENCL, the bindings find OpenCL's library when they first call it. A program then needs no
// -lOpenCL, and starts on a system without a driver, where it sees no platform.
#pragma once

#include <dlfcn.h>

#if !defined(CL_TARGET_OPENCL_VERSION)
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#endif
#if !defined(CL_USE_DEPRECATED_OPENCL_1_2_APIS)
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#include <CL/opencl.h>

#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Android and some boards have the library without a version, or only inside the Mali's driver.
inline void* find_in_library(const char* name) {
  static void* const library = []() -> void* {
    for (const char* file : {"libOpenCL.so.1", "libOpenCL.so", "libmali.so", "libGLES_mali.so"}) {
      if (void* const handle = dlopen(file, RTLD_NOW | RTLD_LOCAL)) return handle;
    }
    return nullptr;
  }();
  return library == nullptr ? nullptr : dlsym(library, name);
}

template <class Signature, Name Symbol>
struct Loaded;

template <class Result, class... Parameters, Name Symbol>
struct Loaded<Result(Parameters...), Symbol> {
  static Result call(Parameters... arguments) {
    static const auto function = reinterpret_cast<Result (*)(Parameters...)>(find_in_library(Symbol.text));
    if (function != nullptr) return function(arguments...);
    if constexpr (std::is_pointer_v<Result>)
      return nullptr;
    else
      return CL_INVALID_PLATFORM;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

// NOLINTBEGIN(readability-identifier-naming): these take the place of OpenCL's functions
#define INGOT_LOADED(function) ingot::detail::opencl::Loaded<decltype(function), #function>::call
#define clBuildProgram INGOT_LOADED(clBuildProgram)
#define clCreateBuffer INGOT_LOADED(clCreateBuffer)
#define clCreateCommandQueue INGOT_LOADED(clCreateCommandQueue)
#define clCreateContext INGOT_LOADED(clCreateContext)
#define clCreateImage INGOT_LOADED(clCreateImage)
#define clCreateKernel INGOT_LOADED(clCreateKernel)
#define clCreateProgramWithBinary INGOT_LOADED(clCreateProgramWithBinary)
#define clCreateProgramWithSource INGOT_LOADED(clCreateProgramWithSource)
#define clEnqueueCopyBuffer INGOT_LOADED(clEnqueueCopyBuffer)
#define clEnqueueMapBuffer INGOT_LOADED(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel INGOT_LOADED(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer INGOT_LOADED(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject INGOT_LOADED(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer INGOT_LOADED(clEnqueueWriteBuffer)
#define clFinish INGOT_LOADED(clFinish)
#define clGetCommandQueueInfo INGOT_LOADED(clGetCommandQueueInfo)
#define clGetContextInfo INGOT_LOADED(clGetContextInfo)
#define clGetDeviceIDs INGOT_LOADED(clGetDeviceIDs)
#define clGetDeviceInfo INGOT_LOADED(clGetDeviceInfo)
#define clGetEventInfo INGOT_LOADED(clGetEventInfo)
#define clGetEventProfilingInfo INGOT_LOADED(clGetEventProfilingInfo)
#define clGetKernelWorkGroupInfo INGOT_LOADED(clGetKernelWorkGroupInfo)
#define clGetMemObjectInfo INGOT_LOADED(clGetMemObjectInfo)
#define clGetPlatformIDs INGOT_LOADED(clGetPlatformIDs)
#define clGetPlatformInfo INGOT_LOADED(clGetPlatformInfo)
#define clGetProgramBuildInfo INGOT_LOADED(clGetProgramBuildInfo)
#define clGetProgramInfo INGOT_LOADED(clGetProgramInfo)
#define clReleaseCommandQueue INGOT_LOADED(clReleaseCommandQueue)
#define clReleaseContext INGOT_LOADED(clReleaseContext)
#define clReleaseDevice INGOT_LOADED(clReleaseDevice)
#define clReleaseEvent INGOT_LOADED(clReleaseEvent)
#define clReleaseKernel INGOT_LOADED(clReleaseKernel)
#define clReleaseMemObject INGOT_LOADED(clReleaseMemObject)
#define clReleaseProgram INGOT_LOADED(clReleaseProgram)
#define clRetainCommandQueue INGOT_LOADED(clRetainCommandQueue)
#define clRetainContext INGOT_LOADED(clRetainContext)
#define clRetainDevice INGOT_LOADED(clRetainDevice)
#define clRetainEvent INGOT_LOADED(clRetainEvent)
#define clRetainKernel INGOT_LOADED(clRetainKernel)
#define clRetainMemObject INGOT_LOADED(clRetainMemObject)
#define clRetainProgram INGOT_LOADED(clRetainProgram)
#define clSetKernelArg INGOT_LOADED(clSetKernelArg)
#define clWaitForEvents INGOT_LOADED(clWaitForEvents)
// NOLINTEND(readability-identifier-naming)

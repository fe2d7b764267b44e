// OpenCL's bindings, and its errors as text.
#pragma once

#if !defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#if !defined(CL_HPP_MINIMUM_OPENCL_VERSION)
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif
#if defined(INGOT_LOAD_OPENCL)
#include "ingot/opencl/loader.hpp"
#endif
#include <CL/opencl.hpp>

#include "ingot/opencl/text.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Keeps the first failure. Its checks return whether all is still well.
class Failure {
 public:
  bool check(cl_int code, const char* action) {
    return code == CL_SUCCESS ? ok() : set(cat("cannot ", action, ": ", explain(code)));
  }

  // A driver may report a command that failed on the device only in its event. That must have ended.
  bool check(const cl::Event& event, const char* action) {
    cl_int state = CL_COMPLETE;
    return check(event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state), action) &&
           check(min<cl_int>(state, CL_COMPLETE), action);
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
      case CL_INVALID_WORK_ITEM_SIZE:
        return "the device cannot run a work-group of this size";
      case CL_INVALID_COMMAND_QUEUE:  // as NVIDIA's driver reports it
      case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return "a command failed on the device";
      case CL_INVALID_CONTEXT:
        return "a buffer belongs to another context than the queue";
      default:
        return cat("OpenCL error ", code);
    }
  }

  std::string message_;
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl

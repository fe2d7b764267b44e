#include "compiler/opencl.hpp"

#include "compiler/build.hpp"
#include "compiler/process.hpp"
#include "format.hpp"

namespace ingot::tool {

std::string list_gpu_devices() {
  Finished listing;
  try {
    const Toolchain toolchain = Toolchain::find(targets().front()).with_library("-lOpenCL");
    listing = run_process({build_program(toolchain, {{"devices.cpp"}}, "the list of OpenCL devices")});
  } catch (const BuildError& error) {
    const auto names = [&](const char* text) { return error.diagnostics.find(text) != std::string::npos; };
    if (!names("-lOpenCL") && !names("error: CL/") && !names("error: 'CL/")) throw;
    throw Error(
        "OpenCL's headers or library are missing: install the packages opencl-clhpp-headers and "
        "ocl-icd-opencl-dev");
  }
  if (!listing.failure.empty())
    throw Error(cat("the search for OpenCL devices ", listing.failure, ": ", printable(listing.errors)));
  if (listing.output.empty())
    throw Error("there is no OpenCL platform with a device: install the GPU's OpenCL driver");
  return listing.output;
}

GpuObstacle gpu_obstacle_on(const Target& target) {
  return [&target]() -> std::string {
    if (!target.is_host()) return "there is no OpenCL under QEMU";
    try {
      list_gpu_devices();
      return "";
    } catch (const BuildError&) {
      throw;
    } catch (const Error& error) {
      return error.what();
    }
  };
}

}  // namespace ingot::tool

#include "compiler/opencl.hpp"

#include "compiler/build.hpp"
#include "compiler/process.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

constexpr const char* no_headers = "OpenCL's headers are missing: install the package opencl-clhpp-headers";

// Returns what runner/devices.cpp prints.
std::string ask_devices(std::vector<std::string> words) {
  const Toolchain toolchain = Toolchain::find(targets().front()).with_opencl();
  try {
    words.insert(words.begin(), build_program(toolchain, {{"devices.cpp"}}, "the list of OpenCL devices"));
  } catch (const BuildError&) {
    if (toolchain.opencl_folder().empty()) throw Error(no_headers);
    throw;
  }
  const Finished listing = run_process(words);
  if (!listing.failure.empty())
    throw Error(cat("the search for OpenCL devices ", listing.failure, ": ", printable(listing.errors)));
  return listing.output;
}

}  // namespace

std::string list_gpu_devices() {
  std::string listing = ask_devices({});
  if (listing.empty()) throw Error(ask_devices({"obstacle"}));
  return listing;
}

GpuObstacle gpu_obstacle_on(const Target& target) {
  return [&target]() -> std::string {
    if (!target.is_host()) return "there is no OpenCL under QEMU";
    try {
      return ask_devices({"obstacle"});
    } catch (const BuildError&) {
      throw;
    } catch (const Error& error) {
      return error.what();
    }
  };
}

GpuObstacle gpu_obstacle_in_product(bool is_for_board) {
  return [is_for_board]() -> std::string {
    if (is_for_board) return "a microcontroller has no OpenCL";
    if (Toolchain::find(targets().front()).opencl_folder().empty()) throw Error(no_headers);
    return "";
  };
}

}  // namespace ingot::tool

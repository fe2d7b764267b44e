// Lists the OpenCL devices, so that the command itself needs no OpenCL.
//
// With any argument it prints only why GpuAcc cannot run, if it cannot.
#define INGOT_LOAD_OPENCL
#include <cstdio>
#include <ingot/opencl/device.hpp>

int main(int argc, char** /*argv*/) {  // NOLINT(bugprone-exception-escape): it is compiled without exceptions
  if (argc > 1) return std::fputs(ingot::gpu_obstacle().c_str(), stdout) < 0 ? 1 : 0;
  for (int index = 0; const ingot::GpuDevice& device : ingot::gpu_devices()) {
    std::printf("%d: %s%s%s%s%s\n", index++, device.identity().c_str(), device.is_cpu ? ", a CPU" : "",
                device.has_half_arithmetic ? ", with half-precision arithmetic" : "",
                device.obstacle.empty() ? "" : "; unusable, because ", device.obstacle.c_str());
  }
}

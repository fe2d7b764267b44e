// Lists the OpenCL devices, so that the command itself needs no OpenCL.
#include <cstdio>
#include <ingot/opencl/device.hpp>

int main() {  // NOLINT(bugprone-exception-escape): it is compiled without exceptions
  for (int index = 0; const ingot::GpuDevice& device : ingot::gpu_devices()) {
    std::printf("%d: %s%s%s\n", index++, device.identity().c_str(), device.is_cpu ? ", a CPU" : "",
                device.has_half_arithmetic ? ", with half-precision arithmetic" : "");
  }
}

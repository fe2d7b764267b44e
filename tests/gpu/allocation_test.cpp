// Stands between the library and both the heap and the driver, to count what is made and to refuse it.
#include <dlfcn.h>

#include <cstdlib>

#include "support/arm_nn_graphs.hpp"
#include "support/on_gpu.hpp"

namespace {

// The driver's threads are not the library's business.
thread_local int things_made = 0;
bool device_is_full = false;

template <auto& Function>
auto driver(const char* name, auto... arguments) {
  ++things_made;
  return reinterpret_cast<decltype(&Function)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++things_made;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* code) {
  if (!device_is_full) return driver<clCreateBuffer>("clCreateBuffer", context, flags, bytes, host, code);
  *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}
cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
  return driver<clCreateKernel>("clCreateKernel", program, name, code);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace ingot::test {
namespace {

TEST_CASE("an inference on a device makes no memory, buffer or kernel") {
  for (const bool half : {false, true}) {
    GpuOptions options = options_on_gpu();
    options.half = half;
    Network<Multilayer, Backends<GpuAcc, Pin<"pool", CpuRef>>> net;
    things_made = 0;
    REQUIRE(net.prepare(options).ok());
    REQUIRE(things_made > 0);
    things_made = 0;
    const bool ran = net.run().ok() && net.run().ok();
    const int made = things_made;
    CHECK(ran);
    CHECK(made == 0);
  }
}

TEST_CASE("a driver that has no memory left is reported, and the network recovers") {
  Network<Multilayer, Backends<GpuAcc>> net;
  device_is_full = true;
  const std::string reason = net.prepare(options_on_gpu()).reason();
  device_is_full = false;
  CHECK_MESSAGE(reason.find("too little memory") != std::string::npos, reason);
  CHECK_FALSE(net.run().ok());
  CHECK(net.prepare(options_on_gpu()).ok());
  CHECK(net.run().ok());
}

}  // namespace
}  // namespace ingot::test

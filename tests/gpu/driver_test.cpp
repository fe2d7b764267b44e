// Stands between the library and both the heap and the driver, to count what is made, and to behave as other
// drivers may.
#include <dlfcn.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <regex>

#include "support/arm_nn_graphs.hpp"
#include "support/on_gpu.hpp"

namespace {

// The driver's threads are not the library's business.
thread_local int things_made = 0;

struct Pretence {
  bool is_full = false;
  bool kernels_fail = false;
  bool finish_fails = false;
  bool divides_roughly = false;
  std::string platform{};
  std::size_t kernel_group = 0;
  std::map<cl_device_info, std::string> answers{};
};
Pretence pretence;

// The driver pretends for as long as this lives.
struct Pretending {
  explicit Pretending(Pretence own) { pretence = std::move(own); }
  ~Pretending() { pretence = {}; }
};

std::string bytes_of(cl_uint value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
std::string text_of(const char* text) { return std::string(text) + '\0'; }

cl_int answer_with(const std::string& answer, std::size_t room, void* value, std::size_t* size) {
  if (size != nullptr) *size = answer.size();
  if (value != nullptr) answer.copy(static_cast<char*>(value), room);
  return CL_SUCCESS;
}

template <auto& Function>
auto driver(const char* name, auto... arguments) {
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
  ++things_made;
  if (!pretence.is_full) return driver<clCreateBuffer>("clCreateBuffer", context, flags, bytes, host, code);
  *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}
cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
  ++things_made;
  return driver<clCreateKernel>("clCreateKernel", program, name, code);
}
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t room, void* value,
                       std::size_t* size) {
  const auto answer = pretence.answers.find(what);
  if (answer == pretence.answers.end())
    return driver<clGetDeviceInfo>("clGetDeviceInfo", device, what, room, value, size);
  return answer_with(answer->second, room, value, size);
}
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, std::size_t room, void* value,
                         std::size_t* size) {
  if (what != CL_PLATFORM_NAME || pretence.platform.empty())
    return driver<clGetPlatformInfo>("clGetPlatformInfo", platform, what, room, value, size);
  return answer_with(pretence.platform, room, value, size);
}
cl_int clFinish(cl_command_queue queue) {
  const cl_int code = driver<clFinish>("clFinish", queue);
  return pretence.finish_fails ? CL_INVALID_COMMAND_QUEUE : code;
}
cl_int clGetEventInfo(cl_event event, cl_event_info what, std::size_t room, void* value, std::size_t* size) {
  cl_command_type type = 0;
  driver<clGetEventInfo>("clGetEventInfo", event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  const cl_int code = driver<clGetEventInfo>("clGetEventInfo", event, what, room, value, size);
  if (pretence.kernels_fail && type == CL_COMMAND_NDRANGE_KERNEL && what == CL_EVENT_COMMAND_EXECUTION_STATUS)
    *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
  return code;
}
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                std::size_t room, void* value, std::size_t* size) {
  const cl_int code =
      driver<clGetKernelWorkGroupInfo>("clGetKernelWorkGroupInfo", kernel, device, what, room, value, size);
  if (pretence.kernel_group > 0) *static_cast<std::size_t*>(value) = pretence.kernel_group;
  return code;
}
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* lengths, cl_int* code) {
  std::string source(*texts, *lengths);
  if (pretence.divides_roughly)
    source = std::regex_replace(source, std::regex(R"((rough = )(a / b|sqrt\(x\)))"), "$1$2 * 1.0000002f");
  const char* text = source.c_str();
  return driver<clCreateProgramWithSource>("clCreateProgramWithSource", context, count, &text, nullptr, code);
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

// clang-format off
struct Lookup : Graph<
    Input<"x", Tensor<float, 5, 3>>, Input<"at", Tensor<std::int32_t, 2>>,
    Node<"rows", Gather<>, "x", "at">, Node<"y", Neg, "rows">, Output<"rows">, Output<"y">> {};
// clang-format on

TEST_CASE("a device with memory of its own gets its copies through the driver's, and gives its faults so") {
  const Pretending discrete({.answers = {{CL_DEVICE_HOST_UNIFIED_MEMORY, bytes_of(CL_FALSE)}}});
  Network<Lookup, Backends<GpuAcc>> original;
  ready(original);
  auto net = original;
  for (int i = 0; float& value : net.input<0>()) value = static_cast<float>(i++);
  net.input<1>()[0] = 4;
  for (const int row : {1, 5, 2}) {
    net.input<1>()[1] = row;
    things_made = 0;
    const bool ran = net.run().ok();
    const int made = things_made;
    CHECK((ran == (row < 5) && made == 0));
    if (ran) CHECK((net.output<0>()[0] == 12 && net.output<1>()[5] == static_cast<float>(-3 * row - 2)));
  }
}

TEST_CASE("a driver that has no memory left is reported, and the network recovers") {
  Network<Multilayer, Backends<GpuAcc>> net;
  pretence.is_full = true;
  const std::string reason = net.prepare(options_on_gpu()).reason();
  pretence = {};
  CHECK_MESSAGE(reason.find("too little memory") != std::string::npos, reason);
  CHECK_FALSE(net.run().ok());
  CHECK(net.prepare(options_on_gpu()).ok());
  CHECK(net.run().ok());
}

TEST_CASE("a kernel that fails on the device fails the run, though the queue finishes well") {
  Network<Multilayer, Backends<GpuAcc>> net;
  const Pretending other({.platform = text_of("Other")});
  ready(net);
  pretence.kernels_fail = true;
  CHECK(std::string(net.run().reason()) ==
        "cannot finish a command on the device: the device is out of resources");
}

TEST_CASE("NVIDIA's driver, whose kernels get no events, fails the run when the queue finishes") {
  Network<Multilayer, Backends<GpuAcc>> net;
  const Pretending nvidia({.platform = text_of("NVIDIA CUDA")});
  ready(net);
  pretence.kernels_fail = true;
  CHECK(net.run().ok());
  pretence.finish_fails = true;
  CHECK(std::string(net.run().reason()) == "cannot finish the kernels: a command failed on the device");
}

TEST_CASE("no tile that the tuner may try needs more local memory than the device has") {
  namespace opencl = detail::opencl;
  const opencl::Compiler compiler{options_on_gpu().queue.getInfo<CL_QUEUE_CONTEXT>(), gpu_devices().front()};
  opencl::Profile profile = compiler.profile(false);
  profile.local_bytes = 16384;
  for (const int channels : {4, 256}) {
    detail::Window window = detail::Window::over({1, 64, 64, 256}, {1, 1}, {1, 1}, {1, 1});
    window.place({0, 0, 0, 0});
    window.output_channels = channels;
    const opencl::Launch launch =
        opencl::convolution({.window = window, .input = {}, .output = {}, .weights = {}}, profile);
    std::vector<opencl::Kernel> kernels;
    for (const opencl::Tile& tile : launch.tiles) {
      if (tile.path == MatrixPath::local || tile.path == MatrixPath::split)
        kernels.push_back(launch.make(tile));
    }
    REQUIRE(kernels.size() > 3);
    opencl::Program program(kernels);
    opencl::Failure failure;
    REQUIRE(program.build(compiler, failure));
    opencl::Buffers none;
    for (std::size_t i = 0; i < program.size(); ++i) {
      const cl::Kernel kernel = program.bind(i, compiler, none, failure).kernel;
      // A driver may add a few bytes of its own.
      CHECK(kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(compiler.device.handle) <=
            profile.local_bytes + 64);
    }
  }
}

TEST_CASE("a device that cannot build or run kernels is refused, with the reason") {
  const GpuOptions own_queue = options_on_gpu();
  const std::tuple<cl_device_info, std::string, const char*> flaws[] = {
      {CL_DEVICE_AVAILABLE, bytes_of(CL_FALSE), "it is not available"},
      {CL_DEVICE_COMPILER_AVAILABLE, bytes_of(CL_FALSE), "its driver has no compiler"},
      {CL_DEVICE_VERSION, text_of("OpenCL 1.1 Mesa"), "its OpenCL is older than 1.2"},
      {CL_DEVICE_OPENCL_C_VERSION, text_of("OpenCL C 1.1 "), "its OpenCL is older than 1.2"}};
  for (const auto& [what, answer, reason] : flaws) {
    const Pretending flawed({.answers = {{what, answer}}});
    Network<RsqrtGraph, Backends<GpuAcc>> net;
    CHECK(gpu_obstacle().ends_with(reason));
    CHECK(std::string(net.prepare().reason()).ends_with(reason));
    CHECK(std::string(net.prepare(own_queue).reason()).ends_with(reason));
  }
  CHECK(gpu_obstacle().empty());
}

struct LongRows : Sequential<Tensor<float, 3, 512>, Softmax<>> {};

TEST_CASE("a kernel that allows a smaller group than its device is made again") {
  const Pretending crowded({.kernel_group = 12});
  Network<LongRows, Backends<GpuAcc>> net;
  ready(net, {.shapes = KernelShapes::for_gpu});
  CHECK(net.session().source().find("#define GROUP 8\n") != std::string::npos);
  std::ranges::fill(net.input<0>(), -INFINITY);
  net.input<0>()[7] = net.input<0>()[300] = 1;
  REQUIRE(net.run().ok());
  CHECK((net.output<0>()[300] == 0.5F && net.output<0>()[0] == 0));
}

struct ByteShares : Sequential<Tensor<QAsymmS8, 2, 100>, Named<"y", Softmax<>>> {
  static constexpr Numbers numbers[] = {{"input", {.scale = 0.1F}},
                                        {"y", {.scale = 0x1p-8F, .zero_point = -128}}};
};
struct Wide : Sequential<Tensor<std::int64_t, 2>, Neg> {};

TEST_CASE("the embedded profile needs 64-bit integers only for tensors that have them") {
  const Pretending embedded(
      {.answers = {{CL_DEVICE_PROFILE, text_of("EMBEDDED_PROFILE")}, {CL_DEVICE_EXTENSIONS, text_of("")}}});
  Network<ByteShares, Backends<GpuAcc>> shares;
  ready(shares, {.shapes = KernelShapes::for_gpu});
  Network<Wide, Backends<GpuAcc>> wide;
  CHECK(std::string(wide.prepare().reason()).find("has no 64-bit integers") != std::string::npos);
}

// clang-format off
struct Ties : Graph<
    Input<"a", Tensor<float, 4096>>, Input<"b", Tensor<float, 4096>>,
    Node<"ratio", Div, "a", "b">, Node<"rounded", Round, "ratio">, Node<"floor", FloorDiv, "a", "b">,
    Node<"square", Square, "b">, Node<"root", Sqrt, "square">, Node<"bytes", Quantize<QAsymmS8>, "a">,
    Output<"ratio">, Output<"rounded">, Output<"floor">, Output<"root">, Output<"bytes">> {
  static constexpr Numbers numbers[] = {{"bytes", {.scale = 0.04F, .zero_point = 3}}};
};
// clang-format on

TEST_CASE("quotients and roots are the CPU's, even where the device's are two steps off") {
  const auto results = [](auto&& net) {
    for (int i = 0; i < 4096; ++i) {
      const auto b = net.template input<1>()[i] = i < 2048 ? 0.04F : static_cast<float>(i % 97 - 48) + 0.5F;
      net.template input<0>()[i] = b * static_cast<float>(i % 501 - 250) / 2;
    }
    net.template input<0>()[0] = INFINITY;
    net.template input<0>()[1] = 0.019999998F;
    REQUIRE(net.run().ok());
    std::vector<float> all;
    for (const auto output : {net.template output<0>(), net.template output<1>(), net.template output<2>(),
                              net.template output<3>()})
      all.insert(all.end(), output.begin(), output.end());
    all.insert(all.end(), net.template output<4>().begin(), net.template output<4>().end());
    return all;
  };
  const std::vector<float> expected = results(Network<Ties, Backends<CpuRef>>{});
  for (const bool roughly : {false, true}) {
    const Pretending rough({.divides_roughly = roughly});
    Network<Ties, Backends<GpuAcc>> net;
    ready(net, {.compiler_flags = roughly ? "-DEXACT_DIVISION=0" : ""});
    CHECK((results(net) == expected));
    if (!roughly) continue;
    ready(net, {.compiler_flags = "-DEXACT_DIVISION=1"});
    CHECK_MESSAGE((results(net) != expected), "the pretence must have an effect");
  }
}

struct Dense : Sequential<Tensor<QAsymmS8, 40, 32>, Named<"y", FullyConnected<{.units = 16}>>> {
  static constexpr std::int8_t weights[16 * 32] = {1};
  static constexpr std::int32_t bias[16] = {};
  static constexpr Numbers numbers[] = {
      {"input", {.scale = 1}}, {"y.weights", weights, {.scale = 1}}, {"y.bias", bias}, {"y", {.scale = 1}}};
};

TEST_CASE("each vendor's dot product of bytes compiles to its instruction") {
  const Pretending arm({.answers = {{CL_DEVICE_EXTENSIONS, text_of("cl_arm_integer_dot_product_int8")}}});
  Network<Dense, Backends<GpuAcc>> net;
  ready(net, {.shapes = KernelShapes::for_gpu});
  net.input<0>()[32] = -7;
  REQUIRE(net.run().ok());
  CHECK(net.output<0>()[16] == -7);
  const ScratchFolder folder;
  const std::string file = folder.file("all.cl", std::string(net.session().source()));
  for (const auto& [flags, wanted] :
       {std::pair("-target nvptx64-nvidia-nvcl -march=sm_61 -DHAS_DP4A", "dp4a.s32.s32"),
        std::pair("-target spir64 -emit-llvm -Dcl_arm_integer_dot_product_int8", "call.*arm_dot")}) {
    const std::string command = detail::opencl::cat("clang-19 -x cl -cl-std=CL1.2 -w -O2 -S -o - ", flags,
                                                    " ", file, " | grep -q '", wanted, "'");
    CHECK_MESSAGE(std::system(command.c_str()) == 0, command);  // NOLINT(bugprone-command-processor)
  }
}

}  // namespace
}  // namespace ingot::test

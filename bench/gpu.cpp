// GpuAcc's float matrix and convolution kernels against CLBlast's, and what fusion gains, on one device.
//
//   gpu_bench [DEVICE]
//
// A time is from enqueueing to the end of `finish`, with all data on the device. The two take turns.
#include <ingot/backends/gpu_acc.hpp>
// After ingot, which chooses OpenCL's version.
#include <clblast.h>

#include <cmath>
#include <cstdio>
#include <ingot/model.hpp>
#include <ingot/profiling/posix.hpp>
#include <ingot/runtime/network.hpp>
#include <random>

namespace {

using namespace ingot;
namespace opencl = detail::opencl;
using Floats = std::vector<float>;

struct Case {
  int side;
  int depth;
  int filters;
  int taps = 1;
  int stride = 1;
};

// Each distinct convolution and dense layer, but for the depthwise ones, which CLBlast lacks.
constexpr Case mobilenet_v2[] = {
    {224, 3, 32, 3, 2}, {112, 32, 16},  {112, 16, 96},  {56, 96, 24},  {56, 24, 144}, {56, 144, 24},
    {28, 144, 32},      {28, 32, 192},  {28, 192, 32},  {14, 192, 64}, {14, 64, 384}, {14, 384, 64},
    {14, 384, 96},      {14, 96, 576},  {14, 576, 96},  {7, 576, 160}, {7, 160, 960}, {7, 960, 160},
    {7, 960, 320},      {7, 320, 1280}, {1, 1280, 1001}};
constexpr Case resnet8[] = {{32, 3, 16, 3},  {32, 16, 16, 3},    {32, 16, 32, 3, 2},
                            {16, 32, 32, 3}, {32, 16, 32, 1, 2}, {16, 32, 64, 3, 2},
                            {8, 64, 64, 3},  {16, 32, 64, 1, 2}, {1, 64, 10}};

[[noreturn]] void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

Floats noise(int count) {
  static std::minstd_rand random;  // every run times the same values
  Floats values(static_cast<std::size_t>(count));
  for (float& value : values) value = static_cast<float>(random() % 255) / 127 - 1;
  return values;
}

// The fastest of each, in microseconds.
std::pair<double, double> take_turns(auto first, auto second) {
  const auto time = [](auto& action) {
    const std::uint64_t start = SteadyClock::now();
    action();
    return static_cast<double>(SteadyClock::now() - start) / 1e3;
  };
  std::pair best(HUGE_VAL, HUGE_VAL);
  for (int round = 0; round < 20; ++round)
    best = {std::min(best.first, time(first)), std::min(best.second, time(second))};
  return best;
}

// [a, b, c] as [a, c, b].
Floats transposed(const Floats& values, std::size_t b, std::size_t c) {
  Floats result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    result[i / (b * c) * b * c + i % c * b + i / c % b] = values[i];
  return result;
}

struct Contest {
  opencl::Compiler compiler;
  cl::CommandQueue queue{compiler.context, compiler.device.handle};

  [[nodiscard]] cl::Buffer buffer(Floats values) const {
    return {compiler.context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data()};
  }

  [[nodiscard]] Floats read(const cl::Buffer& from, std::size_t first, std::size_t count) const {
    Floats values(count);
    queue.enqueueReadBuffer(from, CL_TRUE, first * sizeof(float), count * sizeof(float), values.data());
    return values;
  }

  // With its default tile. The weights are followed by zeros, for the biases and the padding.
  [[nodiscard]] opencl::BoundKernel ingot_kernel(const detail::Window& window, const Floats& weights,
                                                 opencl::Buffers& buffers, std::size_t output_at) const {
    const std::size_t filters = window.output_channels;
    const std::size_t depth = weights.size() / filters;
    Floats padded = weights;
    padded.resize(detail::round_up<std::size_t>(filters, opencl::block) * depth);
    Floats packed = transposed(padded, opencl::block, depth);
    const opencl::Place zeros{opencl::Memory::constants, packed.size() * sizeof(float)};
    packed.resize(packed.size() + filters + depth + opencl::block);
    buffers.constants = buffer(packed);
    const opencl::Launch launch = opencl::convolution({.window = window,
                                                       .input = {},
                                                       .output = {{}, {.offset = output_at * sizeof(float)}},
                                                       .weights = {{}, {opencl::Memory::constants}},
                                                       .channels = zeros,
                                                       .padding = zeros},
                                                      compiler.profile(compiler.device.is_cpu));
    opencl::Program program({launch.within_limit(launch.tiles.front(), compiler.most_in_group())});
    opencl::Failure failure;
    if (!program.build(compiler, failure)) fail(failure.message());
    return program.bind(0, compiler, buffers, failure);
  }

  // CLBlast's time over ingot's. CLBlast gets Gemm where that will do, and otherwise Convgemm in its own
  // layout.
  double ratio(const Case& layer) {
    detail::Window window =
        detail::Window::over({1, layer.side, layer.side, layer.depth}, {layer.taps, layer.taps},
                             {layer.stride, layer.stride}, {1, 1});
    const int border = layer.taps / 2;
    window.place({border, border, border, border});
    window.output_channels = layer.filters;
    const std::size_t side = layer.side;
    const std::size_t depth = layer.depth;
    const std::size_t filters = layer.filters;
    const std::size_t taps = layer.taps;
    const std::size_t stride = layer.stride;
    const std::size_t outputs = window.output_shape().elements();
    const Floats input = noise(layer.side * layer.side * layer.depth);
    const Floats weights = noise(layer.filters * window.taps() * layer.depth);

    Floats memory = input;
    const std::size_t output_at = opencl::aligned(input.size());
    memory.resize(output_at + outputs);
    opencl::Buffers buffers{buffer(memory), {}, buffer({0})};
    const opencl::BoundKernel kernel = ingot_kernel(window, weights, buffers, output_at);

    const bool is_product = taps == 1 && stride == 1;
    const cl::Buffer image = buffer(is_product ? input : transposed(input, side * side, depth));
    const cl::Buffer filter =
        buffer(is_product ? transposed(weights, filters, depth) : transposed(weights, taps * taps, depth));
    const cl::Buffer result = buffer(Floats(outputs));
    const auto peer = [&] {
      using namespace clblast;
      const StatusCode code = is_product
                                  ? Gemm(Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo,
                                         side * side, filters, depth, 1.0F, image(), 0, depth, filter(), 0,
                                         filters, 0.0F, result(), 0, filters, &queue())
                                  : Convgemm<float>(KernelMode::kCrossCorrelation, depth, side, side, taps,
                                                    taps, border, border, stride, stride, 1, 1, filters, 1,
                                                    image(), 0, filter(), 0, result(), 0, &queue());
      if (code != StatusCode::kSuccess) fail(opencl::cat("CLBlast failed with ", static_cast<int>(code)));
      queue.finish();
    };
    const auto [own_us, peer_us] = take_turns(
        [&] {
          kernel.enqueue(queue);
          queue.finish();
        },
        peer);

    const Floats own = read(buffers.arena, output_at, outputs);
    const Floats other = is_product ? read(result, 0, outputs)
                                    : transposed(read(result, 0, outputs), filters, outputs / filters);
    if (!std::ranges::equal(own, other, [](float a, float b) { return std::abs(a - b) < 1e-3F; }))
      fail("the two results differ");
    const auto macs = static_cast<double>(outputs * taps * taps * depth);
    std::printf("%4d %5d %7d %4d %6d %10.0f %7.1f %12.0f %6.2f\n", layer.side, layer.depth, layer.filters,
                layer.taps, layer.stride, own_us, macs / own_us / 1e3, peer_us, peer_us / own_us);
    return peer_us / own_us;
  }

  void report(const char* name, std::span<const Case> layers) {
    std::printf("\nside depth filters taps stride  ingot, us  GMAC/s  CLBlast, us  ratio\n");
    double logs = 0;
    for (const Case& layer : layers) logs += std::log(ratio(layer));
    std::printf("%s: geometric mean %.2f\n", name, std::exp(logs / static_cast<double>(layers.size())));
  }
};

using Image = Tensor<float, 1, 56, 56, 24>;

// clang-format off
struct Residual : Graph<
    Input<"x", Image>,
    Constant<"w", Tensor<float, 24, 3, 3, 24>>,
    Node<"pad", Pad<{.before = {0, 1, 1, 0}, .after = {0, 1, 1, 0}}>, "x">,
    Node<"conv", Conv2d<>, "pad", "w">,
    Node<"sum", Add, "conv", "x">,
    Node<"y", Relu6, "sum">,
    Output<"y">> {
  static constexpr float w[24 * 9 * 24] = {1};
  static constexpr Numbers numbers[] = {{"w", w}};
};

struct Chain : Graph<
    Input<"x", Image>,
    Node<"square", Mul, "x", "x">,
    Node<"shifted", Sub, "square", "x">,
    Node<"gated", HardSwish, "shifted">,
    Node<"y", Add, "gated", "x">,
    Output<"y">> {};
// clang-format on

// Whole inferences, with their copies.
template <class Model>
void report_fusion(const char* name, const cl::CommandQueue& queue) {
  const auto fused = std::make_unique<Network<Model, Backends<GpuAcc>>>();
  const auto apart = std::make_unique<Network<Model, Backends<GpuAcc, Unfused>>>();
  for (const Status status :
       {fused->prepare(GpuOptions{.queue = queue}), apart->prepare(GpuOptions{.queue = queue})}) {
    if (!status.ok()) fail(status.reason());
  }
  const auto [fused_us, apart_us] = take_turns([&] { fused->run(); }, [&] { apart->run(); });
  std::printf("%s: %.0f us fused, %.0f us apart, ratio %.2f\n", name, fused_us, apart_us,
              apart_us / fused_us);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a benchmark may end so
  const std::vector<GpuDevice> devices = gpu_devices();
  const std::size_t index = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0;
  if (index >= devices.size()) fail("there is no such OpenCL device");
  std::printf("%s\n", devices[index].identity().c_str());
  Contest contest{{cl::Context(devices[index].handle), devices[index]}};
  contest.report("MobileNetV2", mobilenet_v2);
  contest.report("ResNet-8", resnet8);
  report_fusion<Residual>("\npad, convolution, add and ReLU6", contest.queue);
  report_fusion<Chain>("four elementwise layers", contest.queue);
}

// A network on an OpenCL device: borders, copies, the caller's buffers, the cache, the tuner and failures.
#include <cfloat>
#include <cmath>
#include <ingot/profiling.hpp>
#include <numeric>

#include "support/arm_nn_graphs.hpp"
#include "support/corpus.hpp"
#include "support/on_gpu.hpp"

namespace ingot::test {
namespace {

using Floats = std::vector<float>;
using OnGpu = Backends<GpuAcc>;

Floats infer(auto&& net, float first = -8) {
  const auto input = net.template input<0>();
  std::iota(input.begin(), input.end(), first);
  REQUIRE(net.run().ok());
  return {net.template output<0>().begin(), net.template output<0>().end()};
}

bool is_close(const Floats& actual, float first = -8, float bound = 1e-6F) {
  const Floats expected = infer(Network<Multilayer, Backends<CpuRef>>{}, first);
  return std::ranges::equal(actual, expected, [&](float a, float b) { return std::abs(a - b) <= bound; });
}

std::string why(Status status) { return status.reason(); }

template <class Net>
std::string copies_of() {
  std::string text;
  for (const BorderCopy& copy : Net::border_copies())
    text.append(copy.node).append(copy.to_device ? ">" : "<").append(std::to_string(copy.step)).append(" ");
  return text;
}

TEST_CASE("tensors cross only at the borders between backends") {
  CHECK(copies_of<Network<Multilayer, OnGpu>>() == "input>0 softmax<3 ");
  Network<Multilayer, Backends<GpuAcc, Pin<"relu", CpuRef>, Pin<"fc", CpuAcc>>> split;
  CHECK(copies_of<decltype(split)>() == "input>0 conv<0 relu>2 pool<3 fc>5 softmax<5 ");
  ready(split);
  CHECK(is_close(infer(split)));
  CHECK(is_close(infer(split, 1), 1));

  Network<Multilayer, Backends<CpuRef, GpuAcc>> unused;
  static_assert(!decltype(unused)::uses_device && decltype(unused)::border_copies().empty());
  CHECK(is_close(infer(unused)));
}

TEST_CASE("a network must be prepared, and again when its weights change") {
  Weights<Multilayer, OnGpu> weights;
  Network<Multilayer, OnGpu, Loadable> net(weights);
  CHECK(why(net.prepare()) == "no weights are loaded");
  REQUIRE(weights.load(Multilayer::numbers).ok());
  CHECK(why(net.run()).starts_with("the network is not prepared"));
  ready(net);
  CHECK(is_close(infer(net)));

  const float zeros[12] = {};
  const Numbers others[] = {Multilayer::numbers[0], Multilayer::numbers[1], {"m", zeros}};
  REQUIRE(weights.load(others).ok());
  CHECK(why(net.run()).starts_with("the weights have changed"));
  ready(net);
  CHECK(infer(net)[2] == doctest::Approx(1.0 / 3));
}

TEST_CASE("scenario: copies of a network on a device outlive their original") {
  auto original = std::make_unique<Network<Multilayer, OnGpu>>();
  ready(*original);
  auto first = *original;
  Network<Multilayer, OnGpu> second;
  second = *original;
  const Floats expected = infer(*original);
  original.reset();
  CHECK(infer(first) == expected);
  CHECK(infer(second) == expected);
}

TEST_CASE("scenario: a workload runs on its own on a device") {
  SingleWorkload<GpuAcc, Sub, Constant<"from", Tensor<float, 1>>, Tensor<float, 3>> subtract;
  const float ten[] = {10};
  const Numbers numbers[] = {{"from", ten}};
  const float input[] = {1, 2, 3};
  Floats output(3);
  REQUIRE((subtract.load(numbers).ok() && subtract.bind_input<1>(input).ok() &&
           subtract.bind_output(output).ok()));
  CHECK(why(subtract.run()).starts_with("the workload is not prepared"));
  ready(subtract);
  REQUIRE(subtract.run().ok());
  CHECK(output == Floats{9, 8, 7});
}

TEST_CASE("the caller's buffers hold the input, the output and the arena") {
  GpuOptions options = options_on_gpu();
  const cl::Context context = options.queue.getInfo<CL_QUEUE_CONTEXT>();
  Floats values(16);
  std::iota(values.begin(), values.end(), 2.0F);
  Network<Multilayer, OnGpu> net;
  options.inputs = {cl::Buffer(context, CL_MEM_COPY_HOST_PTR, 16 * sizeof(float), values.data())};
  options.outputs = {cl::Buffer(context, CL_MEM_READ_WRITE, 3 * sizeof(float))};
  options.arena = cl::Buffer(context, CL_MEM_READ_WRITE, decltype(net)::arena_bytes);
  ready(net, options);
  REQUIRE(net.run().ok());
  values.resize(3);
  options.queue.enqueueReadBuffer(options.outputs[0], CL_TRUE, 0, 12, values.data());
  CHECK(is_close(values, 2));

  Network<Multilayer, Backends<GpuAcc, Pin<"add", CpuRef>>> shared;
  CHECK(why(shared.prepare(GpuOptions{.queue = options.queue, .inputs = options.inputs}))
            .ends_with("not GpuAcc's alone"));
  CHECK(why(net.prepare(GpuOptions{.queue = options.queue, .inputs = options.outputs})) ==
        "the buffer of input 0 needs 64 bytes");
  CHECK(why(net.prepare(GpuOptions{.inputs = options.inputs})).ends_with("is not in the context of `queue`"));
}

struct Columns : Sequential<Tensor<float, 512, 3>, Sum<{.axes = {0}}>> {};

TEST_CASE("a short column of floats is added in order, as on the CPU") {
  Network<Columns, Backends<GpuAcc>> net;
  ready(net, {.shapes = KernelShapes::for_gpu});
  std::ranges::fill(net.input<0>(), 1.0F);
  net.input<0>()[0] = 0x1p24F;  // which each later 1 leaves as it is
  REQUIRE(net.run().ok());
  CHECK((net.output<0>()[0] == 0x1p24F && net.output<0>()[1] == 512));
}

TEST_CASE("half precision") {
  for (std::uint32_t bits = 0; bits < 0x7c00; ++bits) {
    using detail::from_half;
    using detail::to_half;
    const float value = from_half(static_cast<std::uint16_t>(bits));
    const float tie =
        (value + (bits == 0x7bff ? 65536 : from_half(static_cast<std::uint16_t>(bits + 1)))) / 2;
    REQUIRE((to_half(-value) == (bits | 0x8000) && to_half(tie) == bits + bits % 2 &&
             to_half(std::nextafter(tie, 0.0F)) == bits));
  }
  CHECK(detail::from_half(0x3c01) == 1 + 0x1p-10F);
  CHECK(std::isnan(detail::from_half(detail::to_half(NAN))));
  const float lowest[] = {-FLT_MAX, -INFINITY};
  Float16 halves[2];
  detail::opencl::to_halves(lowest, 2, halves);
  CHECK((halves[0] == -65504.0F && halves[1] == -INFINITY));
}

TEST_CASE("the host converts many halves as it does one") {
  constexpr std::size_t count = 65535;  // with a part of a vector at its end
  std::vector<std::uint16_t> halves(count + 1, 0xabcd);
  std::vector<std::uint32_t> floats(count + 1, 0xabcd);
  std::iota(halves.begin(), halves.end() - 1, 0);
  detail::opencl::from_halves(halves.data(), count, floats.data());
  int wrong = 0;
  for (std::size_t i = 0; i < count; ++i)
    wrong += floats[i] != std::bit_cast<std::uint32_t>(detail::from_half(halves[i])) ? 1 : 0;
  for (const std::uint32_t step : {0, 0xfff, 1, 1, 0xfff, 0x2000}) {  // up to the ties, and past them
    for (std::size_t i = 0; i < count; ++i) floats[i] += step;
    detail::opencl::to_halves(floats.data(), count, halves.data());
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = std::bit_cast<float>(floats[i]);
      wrong +=
          halves[i] != detail::to_half(std::isfinite(value) ? std::clamp(value, -65504.0F, 65504.0F) : value)
              ? 1
              : 0;
    }
  }
  CHECK(wrong == 0);
  CHECK((halves.back() == 0xabcd && floats.back() == 0xabcd));

  GpuOptions options = options_on_gpu();
  options.half = true;
  Network<Multilayer, Backends<GpuAcc, Pin<"pool", CpuRef>>> net;
  ready(net, options);
  CHECK(is_close(infer(net), -8, 0.002F));
  CHECK_FALSE(is_close(infer(net)));
}

TEST_CASE("the cache is used, and a damaged or stale file is built again") {
  const ScratchFolder folder;
  GpuOptions options = options_on_gpu();
  options.cache = folder.path("program");
  Network<RsqrtGraph, OnGpu> net;
  const auto was_cached = [&] {
    ready(net, options);
    CHECK(infer(net, 1)[3] == 0.5F);
    return net.session().was_cached();
  };
  CHECK_FALSE(was_cached());
  CHECK(was_cached());
  std::string bytes = contents_of(options.cache);
  ++bytes[bytes.size() / 2];
  options.cache = folder.file("program", bytes);
  CHECK_FALSE(was_cached());
  CHECK(was_cached());
  options.half = options.cache_is_read_only = true;
  CHECK_FALSE(was_cached());
  CHECK_FALSE(was_cached());
  options.cache_is_read_only = false;
  options.cache = folder.path("none/program");
  CHECK(why(net.prepare(options)).starts_with("cannot write the program cache"));
}

struct Pointwise
    : Sequential<Tensor<float, 1, 4, 4, 4>, Named<"y", Conv2d<{.filters = 8, .kernel = {1, 1}}>>> {
  static constexpr float weights[32] = {1, 2};
  static constexpr float bias[8] = {};
  static constexpr Numbers numbers[] = {{"y.weights", weights}, {"y.bias", bias}};
};

TEST_CASE("the tuner's results are saved and used") {
  const ScratchFolder folder;
  GpuOptions options = options_on_gpu();
  options.shapes = KernelShapes::for_gpu;
  options.tuning_path = folder.path("tuning");
  Network<Pointwise, OnGpu> net;
  CHECK(why(net.prepare(options)).starts_with("cannot read the tuning file"));
  options.tuning_level = 1;
  ready(net, options);
  const std::string saved = contents_of(options.tuning_path);
  REQUIRE(std::ranges::count(saved, '\n') == 2);

  options.tuning_level = 0;
  options.tuning_path =
      folder.file("tuning", saved.substr(0, saved.find(' ', saved.find('\n'))) + " 8 4 1 64\n");
  ready(net, options);
  CHECK(net.session().source().find("#define ROWS 8\n") != std::string::npos);
  CHECK(infer(net, 1)[8] == 17);

  options.tuning_level = 1;
  options.tuning_path = folder.file("tuning", "a letter");
  CHECK(why(net.prepare(options)).ends_with("is not a tuning file of ingot's"));
  options.tuning_path = folder.file("tuning", "ingot tuning 1\n12 4");
  CHECK(why(net.prepare(options)).ends_with(":2: the tuning file is damaged"));
}

// clang-format off
struct LikeLayers : Graph<
    Input<"x", Tensor<float, 1, 4, 4, 4>>, Constant<"w", Tensor<float, 8, 1, 1, 4>>,
    Node<"lower", Slice<{{0, 1, 0, 0}, {1, 3, 4, 4}}>, "x">,
    Node<"y", Conv2d<>, "x", "w">, Node<"z", Conv2d<>, "lower", "w">, Output<"y">, Output<"z">> {
  static constexpr Numbers numbers[] = {{"w", Pointwise::weights}};
};
// clang-format on

TEST_CASE("layers that differ only in their sizes share a kernel, unless they were tuned") {
  const ScratchFolder folder;
  for (const bool is_tuned : {false, true}) {
    Network<LikeLayers, OnGpu> net;
    ready(net, {.tuning_path = is_tuned ? folder.file("tuning", "") : "", .shapes = KernelShapes::for_cpu});
    CHECK((net.session().source().find("void kernel2") != std::string::npos) == is_tuned);
    CHECK(infer(net, 1)[32] == net.output<1>()[0]);
    CHECK(net.output<1>()[88] == 61 + 2 * 62);
  }
}

TEST_CASE("failures name their cause, and the network then refuses to run") {
  Network<RsqrtGraph, OnGpu> net;
  CHECK(why(net.prepare(GpuOptions{.device = 99})).starts_with("there is no OpenCL device 99"));
  CHECK(why(net.prepare(GpuOptions{.compiler_flags = "-Ditem=;"}))
            .starts_with("the kernels do not build for "));
  CHECK_FALSE(net.run().ok());

  detail::opencl::Failure failure;
  detail::opencl::Compiler small{{}, gpu_devices().front()};
  small.device.max_buffer_bytes = 10;
  detail::gpu::make_buffer(small, CL_MEM_READ_ONLY, std::vector<std::byte>(11), "the weights", failure);
  CHECK(
      failure.message().starts_with("the device has too little memory: 11 bytes are needed for the weights"));
}

struct Spy {
  int timed = 0;
  Floats firsts;
  void device_time(const StepInfo& /*step*/, std::uint64_t /*nanoseconds*/) { ++timed; }
  void after(const StepInfo& /*step*/, StepOutputs outputs) {
    firsts.push_back(*static_cast<const float*>(outputs[0]));
  }
};

TEST_CASE("a hook gets each step's device time and outputs") {
  Network<Multilayer, Backends<GpuAcc, Unfused>, Hooked<Spy>> net;
  Network<Multilayer, Backends<CpuRef>, Hooked<Spy>> reference;
  ready(net, {.shapes = options_on_gpu().shapes});
  infer(net);
  infer(reference);
  CHECK(net.hook().timed == 6);
  CHECK(reference.hook().timed == 0);
  CHECK(std::ranges::equal(net.hook().firsts, reference.hook().firsts,
                           [](float a, float b) { return a == doctest::Approx(b); }));
}

}  // namespace
}  // namespace ingot::test

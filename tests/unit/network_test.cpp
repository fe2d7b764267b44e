#include <doctest/doctest.h>

#include <algorithm>
#include <ingot/ingot.hpp>
#include <string>
#include <vector>

namespace {

using namespace ingot;
using Preferred = Backends<CpuAcc, CpuRef>;
using Floats = std::vector<float>;

// A layer with state and two outputs: the running sum, and the one before it.
struct RunningSum {
  static constexpr const char* name = "RunningSum";
  static constexpr int output_count() { return 2; }
  static constexpr Inference infer(Inputs inputs, int /*output*/) { return inputs[0]; }
};

struct OnlyRelu {
  static constexpr const char* name = "OnlyRelu";
};

}  // namespace

template <>
struct ingot::Implementation<CpuRef, RunningSum> {
  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "sum";
    static constexpr std::size_t state_bytes = sizeof(float);

    static void reset(const auto& arguments) { *reinterpret_cast<float*>(arguments.state) = 100; }
    static void run(const auto& arguments) {
      float& sum = *reinterpret_cast<float*>(arguments.state);
      *arguments.template output<1>() = sum;
      *arguments.template output<0>() = sum += *arguments.input();
    }
  };
};

template <>
struct ingot::Implementation<OnlyRelu, Relu> : Implementation<CpuRef, Relu> {};

namespace {

template <class Span>
Floats values(Span span) {
  return {span.begin(), span.end()};
}

template <class Net>
std::string backends_of() {
  std::string text;
  for (const StepInfo& step : Net::steps()) text.append(step.backend).append(" ");
  return text;
}

// clang-format off
struct Shuffled : Graph<
    Output<"sum">,
    Node<"sum", Add, "square", "b">,
    Node<"square", Mul, "a", "a">,
    Input<"a", Tensor<float, 2>>,
    Output<"a">,
    Input<"b", Tensor<float>>,
    Output<"view">,
    Node<"view", Reshape<1, 2>, "k">,
    Constant<"k", Tensor<float, 2>>> {
  static constexpr float k[] = {8, 9};
  static constexpr Numbers numbers[] = {{"k", k}};
};

struct RuntimeWeights : Graph<
    Input<"x", Tensor<float, 1, 2>>,
    Input<"w", Tensor<float, 1, 2>>,
    Node<"dense", FullyConnected<>, "x", "w">,
    Output<"dense">> {};

struct Counter : Graph<
    Input<"x", Tensor<float, 1>>,
    Node<"sum", RunningSum, "x">,
    Output<"sum:0">, Output<"sum:1">> {};
// clang-format on

struct Dense : Sequential<Tensor<float, 1, 2>, Named<"dense", FullyConnected<{.units = 1}>>, Relu> {
  static constexpr float weights[] = {2, 3};
  static constexpr float bias[] = {-1};
  static constexpr Numbers numbers[] = {{"dense.weights", weights}, {"dense.bias", bias}};
};

struct Scaled : Sequential<Tensor<QAsymmS8, 4>, Reshape<2, 2>> {
  static constexpr Numbers numbers[] = {{"input", {.scale = 0.5F, .zero_point = -3}}};
};

template <class Net>
float run_dense(Net& net) {
  std::ranges::fill(net.template input<0>(), 1.0F);
  REQUIRE(net.run().ok());
  return net.template output<0>()[0];
}

TEST_CASE("nodes may come in any order, and an input or a constant may be an output") {
  Network<Shuffled, Preferred> net;
  net.input<0>()[0] = 2;
  net.input<0>()[1] = 3;
  net.input<1>()[0] = 1;
  net.run();
  CHECK(values(net.output<0>()) == Floats{5, 10});
  CHECK(values(net.output<1>()) == Floats{2, 3});
  CHECK(values(net.output<2>()) == Floats{8, 9});
  static_assert(decltype(net)::output_info<2> == Tensor<float, 1, 2>::info);
}

TEST_CASE("a layer goes to the first backend that takes it, and is fused only within that backend") {
  CHECK(backends_of<Network<Dense, Preferred>>() == "CpuAcc ");
  CHECK(backends_of<Network<Dense, Backends<CpuRef, CpuAcc>>>() == "CpuRef CpuRef ");
  CHECK(backends_of<Network<Dense, Backends<OnlyRelu, CpuAcc>>>() == "CpuAcc OnlyRelu ");
  CHECK(backends_of<Network<RuntimeWeights, Preferred>>() == "CpuRef ");
}

TEST_CASE("weights may be an input") {
  Network<RuntimeWeights, Preferred> net;
  std::ranges::fill(net.input<1>(), 4.0F);
  CHECK(run_dense(net) == 8);
}

TEST_CASE("elementwise layers work in place, a reshape is free, and the arena is the whole Network") {
  using Chain = Sequential<Tensor<float, 4, 64>, Relu, Reshape<256>, Tanh, Softmax<>>;
  static_assert(Network<Chain, Backends<CpuRef>>::arena_bytes == 2048);
  static_assert(Network<Chain, Backends<CpuRef>, KeepInputs>::arena_bytes == 2048);
  CHECK(sizeof(Network<Chain, Preferred, ReuseInputs>) == 1024);
}

TEST_CASE_TEMPLATE("a run keeps its inputs, and writing an input keeps the outputs", Net,
                   Network<Sequential<Tensor<float, 1>, Sigmoid, Neg>, Preferred>,
                   Network<Sequential<Tensor<float, 1>, Sigmoid, Neg>, Preferred, RowByRow>) {
  Net net;
  net.run();
  net.run();
  CHECK(net.template input<0>()[0] == 0);
  net.template input<0>()[0] = 7;
  CHECK(net.template output<0>()[0] == -0.5F);
}

TEST_CASE("an output that only passes an input on is kept too") {
  Network<Sequential<Tensor<float, 2>, Reshape<1, 2>>, Preferred> net;
  net.input<0>()[1] = 3;
  net.run();
  net.input<0>()[1] = 4;
  CHECK(values(net.output<0>()) == Floats{0, 3});
}

TEST_CASE("state carries over, is copied with the Network, and can be reset") {
  const auto step = [](auto& net, float value) {
    net.template input<0>()[0] = value;
    net.run();
    return Floats{net.template output<0>()[0], net.template output<1>()[0]};
  };
  Network<Counter, Preferred> net;
  CHECK(step(net, 1) == Floats{101, 100});
  auto copy = net;
  CHECK(step(net, 2) == Floats{103, 101});
  CHECK(step(copy, 5) == Floats{106, 101});
  net.reset();
  CHECK(step(net, 1) == Floats{101, 100});
}

struct Recorder {
  std::string calls;
  void before(const StepInfo& step) { calls.append("<").append(step.layers[0].node); }
  void after(const StepInfo& step) { calls.append(" ").append(std::to_string(step.macs)).append(">"); }
};

TEST_CASE("a hook is called around each step") {
  Network<Dense, Backends<CpuRef>, Hooked<Recorder>> net;
  CHECK(run_dense(net) == 4);
  CHECK(net.hook().calls == "<dense 2><layer1 0>");
}

TEST_CASE_TEMPLATE("loadable weights are copied, and can be replaced", B, CpuRef, CpuAcc) {
  Weights<Dense, Backends<B>> weights;
  Network<Dense, Backends<B>, Loadable> net(weights);
  CHECK(std::string(net.run().reason()) == "no weights are loaded");
  REQUIRE(weights.load(Dense::numbers).ok());
  CHECK(run_dense(net) == 4);

  float others[] = {10, 20};
  const Numbers replacement[] = {{"dense.bias", Dense::bias}, {"dense.weights", others}};
  REQUIRE(weights.load(replacement).ok());
  others[0] = 0;
  CHECK(run_dense(net) == 29);
}

TEST_CASE("numbers that do not fit are refused by name, and the old weights stay") {
  Weights<Dense, Preferred> weights;
  REQUIRE(weights.load(Dense::numbers).ok());
  const auto refusal = [&](const std::vector<Numbers>& entries) {
    const Status status = weights.load(entries);
    return std::string(status.subject()) + ": " + status.reason();
  };
  const float three[] = {1, 2, 3};
  const std::int8_t bytes[] = {1, 2};
  const Numbers bias = Dense::numbers[1];
  CHECK(refusal({bias}) == "dense.weights: the weight source has no values for it");
  CHECK(refusal({bias, {"dense.weights", three}}) ==
        "dense.weights: the number of its values does not match its shape");
  CHECK(refusal({bias, {"dense.weights", bytes}}) ==
        "dense.weights: its values have another type than its tensor");
  CHECK(refusal({bias, bias}) == "dense.bias: its numbers are given twice");
  CHECK(refusal({{"other", three}}).starts_with("other: the numbers name a tensor that the graph lacks"));
  Network<Dense, Preferred, Loadable> net(weights);
  CHECK(run_dense(net) == 4);
}

TEST_CASE("the scales of inputs and outputs can be read from both weight sources") {
  const Network<Scaled, Preferred> embedded;
  CHECK(embedded.input_quantization<0>().quantize<std::int8_t>(2) == 1);
  CHECK(embedded.output_quantization<0>().dequantize(1) == 2);

  Weights<Scaled, Preferred> weights;
  const Numbers bad_scale[] = {{"input", {.scale = -1}}};
  const Numbers bad_zero_point[] = {{"input", {.scale = 1, .zero_point = 128}}};
  CHECK_FALSE(weights.load(bad_scale).ok());
  CHECK_FALSE(weights.load(bad_zero_point).ok());
  REQUIRE(weights.load(Scaled::numbers).ok());
  CHECK(Network<Scaled, Preferred, Loadable>(weights).output_quantization<0>().zero_point == -3);
}

}  // namespace

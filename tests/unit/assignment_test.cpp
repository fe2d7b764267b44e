// Backend assignment as a value. Graphs N and D are those of Arm NN's OptimizedNetworkTests.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <ingot/ingot.hpp>
#include <string>

namespace ingot {
namespace {

// Stand-ins for GpuAcc, in a build without OpenCL and in one with it.
struct AbsentGpu : Undefined {
  static constexpr const char* name = "GpuAcc";
};
struct PresentGpu {
  static constexpr const char* name = "GpuAcc";
};

using Within = Normalization<{.size = 3, .within_channel = true, .channels_first = true}>;
struct N : Sequential<Tensor<float, 1, 1, 4, 4>, Named<"nm", Within>> {};

using Matrix = Tensor<float, 3, 5>;
struct D : Graph<Input<"in", Matrix>, Node<"nm", Within, "in">, Node<"ac", Sigmoid, "nm">,
                 Node<"ml", Mul, "ac", "nm">, Node<"sm", Softmax<>, "ml">, Labelled<"ot", Output<"sm">>> {};

struct Chain
    : Sequential<Tensor<float, 4>, Named<"a", Relu>, Named<"b", Sigmoid>, Named<"c", Tanh>, Named<"d", Elu>> {
};

std::string messages_of(const Assignment& result) {
  std::string text;
  for (const Diagnostic& one : result.diagnostics)
    text.append(one.severity == Severity::error ? "E " : "W ").append(one.text().data()).append("\n");
  return text;
}

template <class Model, class... Entries>
std::string steps_of() {
  std::string text;
  for (const Vertex& step : Network<Model, Backends<Entries...>>::network_info().steps())
    text.append(step.name).append("@").append(step.backend).append(" ");
  return text;
}

TEST_CASE("scenario: a layer that no listed backend takes fails, with messages") {
  constexpr const Assignment& result = assignment<N, Backends<CpuAcc>>;
  static_assert(!result.ok());
  static_assert(result.backend_of("nm").empty());
  CHECK(messages_of(result) ==
        "W node `nm` (Normalization): CpuAcc does not take it: it has no kernel for normalization within a "
        "channel\n"
        "E node `nm` (Normalization): no backend takes it\n");
}

TEST_CASE("scenario: such a layer falls back, and the output stays on the first backend") {
  constexpr const Assignment& result = assignment<N, Backends<CpuAcc, CpuRef>>;
  static_assert(result.ok());
  CHECK(result.backend_of("nm") == "CpuRef");
  CHECK(result.backend_of("output") == "CpuAcc");
  REQUIRE(result.diagnostics.size() == 1);
  CHECK(result.diagnostics[0].severity == Severity::warning);
  CHECK(std::string(result.diagnostics[0].node) == "nm");
  CHECK(std::string(result.diagnostics[0].backend) == "CpuAcc");
}

TEST_CASE_TEMPLATE("scenario: past two accelerated backends, the input follows its reader", Gpu, AbsentGpu,
                   PresentGpu) {
  constexpr const Assignment& result = assignment<N, Backends<CpuAcc, Gpu, CpuRef>>;
  static_assert(result.ok());
  CHECK(result.backend_of("input") == "CpuRef");
  CHECK(result.backend_of("nm") == "CpuRef");
  CHECK(result.backend_of("output") == "CpuAcc");
  constexpr bool present = std::is_same_v<Gpu, PresentGpu>;
  CHECK(result.diagnostics.size() == (present ? 2 : 1));
  CHECK(assignment<N, Backends<Gpu, CpuAcc, CpuRef>>.backend_of("output") == (present ? "GpuAcc" : "CpuAcc"));
}

TEST_CASE_TEMPLATE("scenario: a list with no defined backend fails, with a message", List,
                   Backends<Undefined>, Backends<>) {
  static_assert(!assignment<D, List>.ok());
  CHECK(messages_of(assignment<D, List>) == "E the list holds no backend that is defined\n");
}

template <class Layer, class... Operands>
bool runs_alone() {
  SingleWorkload<CpuRef, Layer, Operands...> workload;
  const float input[15] = {};
  float output[15] = {NAN};
  bool ready = workload.load().ok() && workload.bind_input(input).ok() && workload.bind_output(output).ok();
  if constexpr (sizeof...(Operands) > 1) ready = ready && workload.template bind_input<1>(input).ok();
  return ready && workload.run().ok() && !std::isnan(output[0]);
}

TEST_CASE("scenario: an undefined backend is skipped, and each layer has a workload") {
  constexpr const Assignment& result = assignment<D, Backends<Undefined, CpuRef>>;
  static_assert(result.ok() && result.diagnostics.empty() && result.nodes.size() == 6);
  for (const AssignedNode& node : result.nodes) CHECK(std::string(node.backend) == "CpuRef");
  CHECK(runs_alone<Within, Matrix>());
  CHECK(runs_alone<Sigmoid, Matrix>());
  CHECK(runs_alone<Mul, Matrix, Matrix>());
  CHECK(runs_alone<Softmax<>, Matrix>());

  Network<D, Backends<Undefined, CpuRef>> net;
  std::ranges::fill(net.input<0>(), 0);
  net.run();
  CHECK(net.output<0>()[14] == doctest::Approx(0.2));
}

TEST_CASE("a repeated backend is asked once") {
  CHECK(assignment<N, Backends<CpuAcc, CpuAcc, CpuRef, CpuAcc>>.diagnostics.size() == 1);
}

TEST_CASE("every layer is tried, not only those up to the first error") {
  CHECK(assignment<Chain, Backends<PresentGpu>>.diagnostics.size() == 8);
}

struct Misshapen : Sequential<Tensor<float, 4>, Named<"nm", Within>> {};

TEST_CASE("a mistake in the graph is an error too") {
  CHECK(messages_of(assignment<Misshapen, Backends<CpuRef>>) ==
        "E node `nm` (Normalization): the input must have 2 to 4 dimensions; got float[4]\n");
}

TEST_CASE("a pin moves one layer, to a backend that the list need not hold") {
  CHECK(steps_of<Chain, CpuAcc, Pin<"b", CpuRef>>() == "a@CpuAcc b@CpuRef c+d@CpuAcc ");
  CHECK(steps_of<Chain, Pin<"b", CpuAcc>, CpuRef, Pin<"c", CpuAcc>>() == "a@CpuRef b+c@CpuAcc d@CpuRef ");
  CHECK(steps_of<Chain, CpuAcc, Pin<"b", CpuAcc>>() == "a+b+c+d@CpuAcc ");
}

TEST_CASE("a pin that cannot be honoured is an error") {
  CHECK(messages_of(assignment<N, Backends<CpuRef, Pin<"nm", CpuAcc>>>)
            .ends_with("E node `nm` (Normalization): the backend that it is pinned to does not take it\n"));
  CHECK(messages_of(assignment<N, Backends<CpuRef, Pin<"mn", CpuRef>>>) ==
        "E a pin names no layer of the graph: `mn`\n");
  CHECK_FALSE(assignment<N, Backends<CpuRef, Pin<"input", CpuRef>>>.ok());
  CHECK_FALSE(assignment<N, Backends<CpuRef, Pin<"nm", Undefined>>>.ok());
  CHECK_FALSE(assignment<Chain, Backends<CpuRef, Pin<"a", CpuRef>, Pin<"a", CpuAcc>>>.ok());
}

TEST_CASE("Unfused gives each layer a step") {
  CHECK(steps_of<Chain, Unfused, CpuAcc>() == "a@CpuAcc b@CpuAcc c@CpuAcc d@CpuAcc ");
}

}  // namespace
}  // namespace ingot

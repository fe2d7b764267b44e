// What lies on the host and what on the device, and the failures that a run reports.
#include <ingot/control_flow.hpp>
#include <ingot/gpu_or_cpu.hpp>
#include <numeric>

#include "support/on_gpu.hpp"

namespace ingot::test {
namespace {

using Ints = std::vector<std::int32_t>;

// clang-format off
struct WideInside : Graph<
    Input<"x", Tensor<float, 1, 16>>,
    Node<"wide", BroadcastTo<4096, 16>, "x">, Node<"squares", Square, "wide">,
    Node<"y", Sum<{.axes = {0}}>, "squares">, Output<"y">, Output<"x">> {};

struct Windowed : Graph<
    Input<"x", Tensor<float, 2>>, Node<"window", Framer<{4, 2}>, "x">,
    Node<"y", Neg, "window">, Output<"y">> {};

struct Lookups : Graph<
    Input<"x", Tensor<std::int32_t, 3>>, Input<"index", Tensor<std::int32_t, 1>>, Input<"looks", Tensor<bool>>,
    Node<"chosen", Cast<std::int32_t>, "looks">, Node<"wanted", Cast<bool>, "chosen">,
    Node<"picked", Gather<>, "x", "index">, Node<"ratio", Div, "index", "picked">,
    Node<"y", If, "wanted", "ratio", "index">, Output<"y">> {};

struct Bounded : Graph<
    Input<"n", Tensor<std::int32_t>>, Input<"holds", Tensor<bool>>,
    Node<"length", Length<{.least = 1, .most = 5}>, "n">, Node<"y", Require, "length", "holds">, Output<"y">> {};
// clang-format on

std::string failure_of(Status status) { return std::string(status.subject()) + ": " + status.reason(); }

TEST_CASE("the host has no room for tensors that stay on the device") {
  using Net = Network<WideInside, Backends<GpuAcc>>;
  static_assert(Net::host_arena_bytes <= 3 * 64 && sizeof(Net) < 2048);
  static_assert(Net::device_arena_bytes >= 2 * sizeof(float) * 4096 * 16 &&
                Net::arena_bytes == Net::device_arena_bytes);
  using Split = Network<WideInside, Backends<GpuAcc, Pin<"y", CpuRef>>>;
  static_assert(Split::host_arena_bytes > sizeof(float) * 4096 * 16 &&
                Split::host_arena_bytes < Net::device_arena_bytes);

  static ArenaFor<Net> arena;
  static_assert(sizeof arena <= 3 * 64);
  Network<WideInside, Backends<GpuAcc>, SharedArena> net(arena);
  ready(net);
  std::ranges::fill(net.input<0>(), 3.0F);
  REQUIRE(net.run().ok());
  CHECK(net.output<0>()[15] == 9 * 4096);
  CHECK(net.output<1>()[15] == 3);
}

TEST_CASE("with CallerBuffers the host has no arena") {
  Network<WideInside, Backends<GpuAcc>, CallerBuffers> net;
  static_assert(decltype(net)::host_arena_bytes == 0);
  ready(net);
  for (const float first : {0.0F, 5.0F}) {
    std::vector<float> x(16);
    std::vector<float> y(16);
    std::vector<float> again(16);
    std::iota(x.begin(), x.end(), first);
    REQUIRE(net.run(x, y, again).ok());
    CHECK(y[2] == (first + 2) * (first + 2) * 4096);
    CHECK(again == x);
  }
}

TEST_CASE("a device reads a window that lies in the host's state") {
  Network<Windowed, Backends<GpuAcc, CpuRef>> net;
  ready(net);
  for (const float first : {1.0F, 3.0F, 5.0F}) {
    std::iota(net.input<0>().begin(), net.input<0>().end(), first);
    REQUIRE(net.run().ok());
  }
  CHECK(std::ranges::equal(net.output<0>(), std::array{-3, -4, -5, -6}));
}

TEST_CASE_TEMPLATE("a step fails only on the branch that is taken, and the next run is clean", List,
                   Backends<GpuAcc>, Backends<GpuAcc, Pin<"ratio", CpuRef>>,
                   Backends<GpuAcc, Pin<"y", CpuRef>>, Backends<CpuRef>) {
  Network<Lookups, List> net;
  ready(net);
  const auto run = [&](int index, bool looks) {
    std::ranges::copy(Ints{1, 0, -1}, net.template input<0>().begin());
    net.template input<1>()[0] = index;
    net.template input<2>()[0] = looks;
    const Status status = net.run();
    return status.ok() ? std::to_string(net.template output<0>()[0]) : failure_of(status);
  };
  CHECK(run(2, true) == "-2");
  CHECK(run(3, true) == "picked: an index is outside its axis");
  CHECK(run(-3, true) == "-3");
  CHECK(run(1, true) == "ratio: an integer is divided by zero");
  CHECK(run(1, false) == "1");
  CHECK(run(INT32_MIN, false) == std::to_string(INT32_MIN));
}

TEST_CASE("a length outside its bounds, and a broken requirement, fail on a device") {
  Network<Bounded, Backends<GpuAcc>> net;
  ready(net);
  const auto run = [&](int n, bool holds) {
    net.input<0>()[0] = n;
    net.input<1>()[0] = holds;
    return failure_of(net.run());
  };
  CHECK(run(6, true) == "length: the length is past its bound");
  CHECK(run(0, true) == "length: the length is too short");
  CHECK(run(6, false) == std::string("y: ") + Require::failure);
  CHECK(run(5, true) == ": ");
}

TEST_CASE("GpuOrCpu takes the device, and reports a failure that is not its absence") {
  GpuOrCpu<Windowed, Backends<GpuAcc, CpuRef>, Backends<CpuRef>> net;
  CHECK_FALSE(net.prepare({.device = 99}).ok());
  CHECK_FALSE(net.is_prepared());
  ready(net);
  CHECK((net.device() != nullptr && net.obstacle().empty()));
  net.input<0>()[1] = 2;
  REQUIRE(net.run().ok());
  CHECK(net.output<0>()[3] == -2);
}

}  // namespace
}  // namespace ingot::test

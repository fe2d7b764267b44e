// Ports by name, a shared arena, and the caller's buffers.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
#include <string>
#include <vector>

namespace {

using namespace ingot;
using Preferred = Backends<CpuAcc, CpuRef>;
using Floats = std::vector<float>;

Floats copy_of(auto span) { return {span.begin(), span.end()}; }

// Its outputs: one that a later step reads, a view, a repeat, an input and a constant.
// clang-format off
struct Branches : Graph<
    Labelled<"left side", Input<"a", Tensor<float, 3>>>,
    Input<"b", Tensor<float, 3>>,
    Constant<"k", Tensor<float, 3>>,
    Node<"sum", Add, "a", "b">,
    Node<"scaled", Mul, "sum", "k">,
    Node<"column", Reshape<3, 1>, "scaled">,
    Output<"sum">, Labelled<"result", Output<"column">>, Output<"scaled">, Output<"b">, Output<"k">> {
  static constexpr float k[] = {1, 10, 100};
  static constexpr Numbers numbers[] = {{"k", k}};
};

struct Total : Graph<
    Input<"x", Tensor<QAsymmS8, 64>>,
    Node<"old", Variable<Tensor<QAsymmS8, 64>>>,
    Node<"new", Add, "old", "x">,
    Node<"keep", Assign, "old", "new">,
    Output<"new">> {
  static constexpr Numbers numbers[] = {{"x", {.scale = 1}}, {"old", {.scale = 1, .zero_point = 5}},
                                        {"new", {.scale = 1, .zero_point = 5}}};
};
// clang-format on

TEST_CASE("inputs and outputs are found by label or by name") {
  Network<Branches, Preferred> net;
  CHECK(net.input<"left side">().data() == net.input<0>().data());
  CHECK(net.input<"a">().data() == net.input<0>().data());
  CHECK(net.input<"b">().data() == net.input<1>().data());
  CHECK(net.output<"result">().data() == net.output<1>().data());
  CHECK(decltype(net)::output_index<"k"> == 4);
  CHECK(Network<Total, Preferred>().output_quantization<"new">().zero_point == 5);
}

TEST_CASE_TEMPLATE("a run on the caller's buffers", Net, Network<Branches, Preferred>,
                   Network<Branches, Preferred, CallerBuffers>,
                   Network<Branches, Backends<CpuRef>, CallerBuffers>) {
  Net net;
  const Floats a = {1, 2, 3};
  const float b[] = {4, 5, 6};
  std::vector<Floats> out(5, Floats(3));
  REQUIRE(net.run(a, b, out[0], out[1], out[2], out[3], out[4]).ok());
  CHECK(out == std::vector<Floats>{{5, 7, 9}, {5, 70, 900}, {5, 70, 900}, {4, 5, 6}, {1, 10, 100}});
  CHECK(a == Floats{1, 2, 3});

  const Status small = net.run(std::span(a).first(2), b, out[0], out[1], out[2], out[3], out[4]);
  CHECK(std::string(small.subject()) == "left side");
  CHECK(std::string(small.reason()) == "its buffer has a wrong size");
  const Status twice = net.run(a, b, out[1], out[1], out[2], out[3], out[4]);
  CHECK(std::string(twice.subject()) == "result");
  CHECK(std::string(twice.reason()) == "its buffer overlaps another");
}

TEST_CASE("CallerBuffers keeps the ports out of the arena, and the outputs off the inputs") {
  using Net = Network<Branches, Preferred, CallerBuffers>;
  CHECK(Net::arena_bytes == 0);
  std::vector<Floats> all(6, Floats(3));
  CHECK_FALSE(Net().run(all[0], all[1], all[0], all[2], all[3], all[4], all[5]).ok());
  CHECK(Network<Branches, Preferred>().run(all[0], all[1], all[0], all[2], all[3], all[4], all[5]).ok());
}

TEST_CASE("networks take turns in one arena, and keep their state") {
  using First = Network<Branches, Preferred, SharedArena>;
  using Second = Network<Total, Preferred, SharedArena, Loadable>;
  ArenaFor<First, Second> arena{};
  CHECK(sizeof arena == std::max(First::arena_bytes, Second::arena_bytes));
  CHECK(sizeof(First) <= 2 * sizeof(void*));

  Weights<Total, Preferred> weights;
  First first(arena);
  Second second(weights, arena);
  REQUIRE(weights.load(Total::numbers).ok());  // after the Network, whose state needs a zero point
  for (int round = 1; round <= 3; ++round) {
    std::ranges::fill(second.input<0>(), 2);
    REQUIRE(second.run().ok());
    CHECK(copy_of(second.output<0>()) == Floats(64, 5.0F + 2 * round));
    std::ranges::fill(first.input<0>(), 1);
    std::ranges::fill(first.input<1>(), round);
    REQUIRE(first.run().ok());
    CHECK(copy_of(first.output<"sum">()) == Floats(3, 1.0F + round));
  }
  std::int8_t result[64];
  CHECK(std::string(second.run(second.output<0>(), result).reason()) == "its buffer lies in the arena");
}

}  // namespace

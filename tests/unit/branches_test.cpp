// A branch that is not taken does not run.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
#include <string>

namespace ingot {
namespace {

using Int = Tensor<std::int32_t, 1>;

// clang-format off
// if (d != 0) { if (d > n) d - n else n / d } else -n
struct GuardedDivision : Graph<
    Input<"n", Int>, Input<"d", Int>, Constant<"zero", Int>,
    Node<"nonzero", NotEqual, "d", "zero">,
    Node<"larger", Greater, "d", "n">,
    Node<"difference", Sub, "d", "n">,
    Node<"quotient", Div, "n", "d">,
    Node<"inner", If, "larger", "difference", "quotient">,
    Node<"negated", Sub, "zero", "n">,
    Node<"outer", If, "nonzero", "inner", "negated">,
    Output<"outer">> {
  static constexpr std::int32_t zero[] = {0};
  static constexpr Numbers numbers[] = {{"zero", zero}};
};

// The quotient is an output too, so no branch owns it.
struct SharedDivision : Graph<
    Input<"n", Int>, Input<"d", Int>, Input<"take", Tensor<bool>>,
    Node<"quotient", Div, "n", "d">,
    Node<"chosen", If, "take", "quotient", "n">,
    Output<"chosen">, Output<"quotient">> {};

struct CountsWhenTold : Graph<
    Input<"step", Int>, Input<"counts", Tensor<bool>>,
    Node<"before", Variable<Int>>,
    Node<"sum", Add, "before", "step">,
    Node<"after", If, "counts", "sum", "before">,
    Node<"keep", Assign, "before", "after">,
    Output<"after">> {};
// clang-format on

struct StepNames {
  std::string ran;
  void before(const StepInfo& step) { ran.append(step.layers[0].node).append(" "); }
  void after(const StepInfo& /*step*/) {}
};

TEST_CASE_TEMPLATE("only the chosen branch runs, at any depth", Net,
                   Network<GuardedDivision, Backends<CpuRef>>,
                   Network<GuardedDivision, Backends<CpuAcc, CpuRef>, ReuseInputs>) {
  Net net;
  for (const auto& [n, d, result] : {std::array{7, 0, -7}, {7, 2, 3}, {7, 9, 2}, {-1, 0, 1}}) {
    net.template input<0>()[0] = n;
    net.template input<1>()[0] = d;
    REQUIRE(net.run().ok());
    CHECK(net.template output<0>()[0] == result);
  }
}

TEST_CASE("a hook sees every step, taken or not, so that a profile keeps its rows") {
  Network<GuardedDivision, Backends<CpuRef>, Hooked<StepNames>> net;
  REQUIRE(net.run().ok());
  CHECK(net.hook().ran == "nonzero larger difference quotient inner negated outer ");
}

TEST_CASE("a layer that something outside the branch needs always runs") {
  Network<SharedDivision, Backends<CpuRef>> net;
  net.input<0>()[0] = 8;
  net.input<1>()[0] = 2;
  REQUIRE(net.run().ok());
  CHECK(net.output<0>()[0] == 8);
  CHECK(net.output<1>()[0] == 4);
  net.input<1>()[0] = 0;
  CHECK_FALSE(net.run().ok());
}

TEST_CASE("a variable that a branch writes keeps its value while the branch is not taken") {
  Network<CountsWhenTold, Backends<CpuAcc, CpuRef>> net;
  net.input<0>()[0] = 5;
  for (const auto& [counts, total] : {std::pair{true, 5}, {false, 5}, {true, 10}}) {
    net.input<1>()[0] = counts;
    REQUIRE(net.run().ok());
    CHECK(net.output<0>()[0] == total);
  }
}

}  // namespace
}  // namespace ingot

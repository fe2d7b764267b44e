#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

// clang-format off
struct Residual : Graph<
    Input<"x", Tensor<QAsymmS8, 1, 9, 9, 5>>,
    Constant<"w1", Tensor<QSymmS8, 24, 3, 3, 5>>,
    Node<"wide", Conv2d<{.padding = same}>, "x", "w1">,
    Constant<"w2", Tensor<QSymmS8, 1, 3, 3, 24>>,
    Node<"mixed", DepthwiseConv2d<{.padding = same}>, "wide", "w2">,
    Constant<"w3", Tensor<QSymmS8, 5, 1, 1, 24>>,
    Node<"narrow", Conv2d<>, "mixed", "w3">,
    Node<"y", Add, "narrow", "x">,
    Output<"y">, Output<"x">> {};
// clang-format on

using List = Backends<CpuAcc>;

template <std::size_t Bytes>
struct WithRegion {
  static inline Arena<Bytes> region;
  using Net = Network<Residual, List, Loadable, FastMemory<region>>;
  static constexpr Runner run = &run_network<Net, Weights<Residual, List>>;
};

TEST_CASE("a fast region of any size changes no bit, and takes its share from the arena") {
  constexpr std::size_t whole = Network<Residual, List, Loadable>::arena_bytes;
  compare_runners(detail::Lowered<Residual>::graph,
                  {run_on<Residual, Backends<CpuRef>>, WithRegion<1>::run, WithRegion<whole / 3>::run,
                   WithRegion<whole * 2 / 3>::run, WithRegion<whole>::run});
  CHECK(WithRegion<1>::Net::arena_bytes == whole);
  CHECK(WithRegion<whole * 2 / 3>::Net::arena_bytes < whole);
  CHECK(WithRegion<whole>::Net::arena_bytes == 0);
}

}  // namespace
}  // namespace ingot::test

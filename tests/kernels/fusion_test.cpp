#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

// clang-format off
template <class T>
struct ResidualBlock : Graph<
    Input<"x", Tensor<T, 2, 7, 9, 13>>,
    Constant<"w1", Tensor<WeightsFor<T>, 13, 3, 3, 13>>,
    Constant<"w2", Tensor<WeightsFor<T>, 1, 3, 3, 13>>,
    Constant<"w3", Tensor<WeightsFor<T>, 13, 1, 1, 13>>,
    Node<"pad", Pad<{.before = {0, 2, 1, 0}, .after = {0, 0, 1, 0}}>, "x">,
    Node<"conv", Conv2d<{.activation = relu6}>, "pad", "w1">,
    Node<"add1", Add, "x", "conv">,
    Node<"depthwise", DepthwiseConv2d<{.padding = same}>, "add1", "w2">,
    Node<"add2", Add::Then<relu>, "depthwise", "add1">,  // the residual is also the layer's input
    Node<"project", Conv2d<>, "add2", "w3">,
    Node<"add3", Add, "project", "x">,
    Node<"clamp", ReluN1To1, "add3">,
    Output<"clamp">, Output<"add2">> {};

template <class T>
struct SharedValues : Graph<
    Input<"x", Tensor<T, 1, 5, 5, 3>>,
    Constant<"w", Tensor<WeightsFor<T>, 3, 2, 2, 3>>,
    Constant<"offset", Tensor<T, 3>>,
    Node<"pad", Pad<{.before = {0, 1, 1, 0}, .after = {0, 0, 0, 0}}>, "x">,
    Node<"a", Conv2d<>, "pad", "w">,
    Node<"b", Conv2d<{.activation = relu}>, "pad", "w">,
    Node<"c", Conv2d<{.padding = same}>, "x", "w">,
    Node<"both", Add, "a", "b">,
    Node<"twice", Add, "both", "both">,
    Node<"shifted", Add, "c", "offset">,
    Output<"twice">, Output<"shifted">> {};

struct FloatChain : Graph<
    Input<"x", Tensor<float, 2, 5, 19>>,
    Input<"gate", Tensor<float, 2, 1, 19>>,
    Constant<"mean", Tensor<float, 5, 1>>,
    Input<"wide", Tensor<float, 3, 1, 1, 1>>,
    Node<"scaled", Mul, "gate", "x">,
    Node<"centered", Sub, "mean", "scaled">,
    Node<"squashed", Tanh, "centered">,
    Node<"sum", Add::Then<relu>, "squashed", "x">,
    Node<"spread", Mul, "sum", "wide">,
    Output<"spread">> {};

template <class T>
struct Moves : Graph<
    Input<"x", Tensor<T, 2, 6, 5>>,
    Node<"parts", Split<{.axis = 1, .count = 3}>, "x">,
    Node<"joined", Concat<>, "parts:2", "parts:0">,
    Node<"padded", Pad<{.before = {1, 0, 2}, .after = {0, 3, 1}}>, "joined">,
    Node<"flat", Reshape<-1>, "padded">,
    Output<"flat">, Output<"parts:1">> {};
// clang-format on

struct Int8Chain
    : Sequential<Tensor<QAsymmS8, 301>, Named<"a", LeakyRelu<>>, Named<"b", Tanh>, Named<"c", Relu>> {};

TEST_CASE("a convolution takes over a border, a residual add and a float clamp") {
  CHECK(steps_of<ResidualBlock<float>>() == "pad+conv+add1 depthwise+add2 project+add3+clamp");
  CHECK(steps_of<ResidualBlock<QAsymmS8>>() == "pad+conv+add1 depthwise+add2 project+add3 clamp");
  check_against_reference<ResidualBlock<QAsymmS8>>();
  check_against_reference<ResidualBlock<float>>();
}

TEST_CASE_TEMPLATE("a value with two readers, and an add that broadcasts, are not fused", T, float,
                   QAsymmS8) {
  CHECK(steps_of<SharedValues<T>>() == "pad b c a+both twice shifted");
  check_against_reference<SharedValues<T>>();
}

TEST_CASE("a chain of float layers is one loop until the result grows") {
#if defined(INGOT_SIMD)
  CHECK(steps_of<FloatChain>() == "scaled+centered+squashed+sum spread");
#endif
  check_against_reference<FloatChain>();
}

TEST_CASE("a chain of int8 activations is one table") {
  CHECK(steps_of<Int8Chain>() == "a+b+c");
  check_against_reference<Int8Chain>();
}

TEST_CASE_TEMPLATE("layers that move elements stay within their tensors", T, float, QAsymmS8, QAsymmU8,
                   QSymmS16) {
  check_against_reference<Moves<T>>();
}

#if defined(INGOT_TEST_GPU)
template <class Model, Name... OnHost>
void check_split() {
  compare_runners(detail::Lowered<Model>::graph,
                  {run_on<Model, Backends<CpuRef>>,
                   run_on<Model, Backends<GpuAcc, Pin<OnHost, CpuAcc>...>, &options_on_gpu>,
                   run_on<Model, Backends<CpuAcc, Pin<OnHost, GpuAcc>...>, &options_on_gpu>});
}

TEST_CASE("graphs that are split between the host and a device") {
  check_split<ResidualBlock<QAsymmS8>, "depthwise", "add3">();
  check_split<SharedValues<float>, "b", "twice">();
  check_split<Moves<float>, "joined", "flat">();
}
#endif

}  // namespace
}  // namespace ingot::test

// Steps that run a few rows at a time, or on several threads.
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

// clang-format off
template <class T, int Height, int Width, int Wide>
struct InvertedResidual : Graph<
    Input<"x", Tensor<T, 1, Height, Width, 5>>,
    Constant<"w1", Tensor<WeightsFor<T>, Wide, 1, 1, 5>>,
    Constant<"w2", Tensor<WeightsFor<T>, 1, 3, 3, Wide>>,
    Constant<"w3", Tensor<WeightsFor<T>, 5, 1, 1, Wide>>,
    Node<"expand", Conv2d<{.activation = relu6}>, "x", "w1">,
    Node<"depthwise", DepthwiseConv2d<{.padding = same}>, "expand", "w2">,
    Node<"project", Conv2d<>, "depthwise", "w3">,
    Node<"add", Add, "project", "x">,
    Output<"add">> {};

// Its windows overlap, skip rows and reach past both ends. It is tall, so that a pipeline saves RAM even
// beside Winograd's scratch.
template <class T>
struct Funnel : Graph<
    Input<"x", Tensor<T, 1, 101, 14, 3>>,
    Constant<"w1", Tensor<WeightsFor<T>, 13, 3, 2, 3>>,
    Constant<"w2", Tensor<WeightsFor<T>, 19, 3, 3, 13>>,
    Constant<"w3", Tensor<WeightsFor<T>, 2, 1, 1, 19>>,
    Node<"first", Conv2d<{.dilation = {2, 1}, .padding = same}>, "x", "w1">,
    Node<"pad", Pad<{.before = {0, 2, 1, 0}, .after = {0, 1, 1, 0}}>, "first">,
    Node<"second", Conv2d<>, "pad", "w2">,
    Node<"squash", Tanh, "second">,
    Node<"pool", MaxPool2d<{.window = {3, 3}, .stride = {2, 1}, .padding = same}>, "squash">,
    Node<"last", Conv2d<{.stride = {3, 2}}>, "pool", "w3">,
    Output<"last">> {};
// clang-format on

template <class Model, class... Policies>
using Net = Network<Model, Backends<CpuAcc>, Loadable, Policies...>;

TEST_CASE_TEMPLATE("row by row, a block needs less RAM than one of its tensors", T, float, QAsymmS8) {
  using Model = InvertedResidual<T, 91, 11, 43>;
  CHECK(steps_of<Model>() == "expand depthwise project+add");
  CHECK(steps_of<Model, RowByRow>() == "expand+depthwise+project+add");
  CHECK(Net<Model, RowByRow>::arena_bytes < Tensor<T, 91, 11, 43>::info.bytes() * 3 / 4);
  check_against_reference<Model>();
  check_in_parts<Model>();
}

TEST_CASE("a pipeline keeps the rows that windows share") {
  CHECK(steps_of<Funnel<QAsymmS8>, RowByRow>() == "first+pad+second+squash+pool+last");
  check_in_parts<Funnel<QAsymmS8>>();
}

#if defined(INGOT_SIMD)
TEST_CASE("large tensors are avoided without being asked") {
  using Model = InvertedResidual<float, 67, 41, 49>;
  CHECK(steps_of<Model>() == "expand+depthwise+project+add");
  CHECK(Network<Model, Backends<CpuAcc, Unfused>, Loadable>::step_count == 4);
  CHECK(std::string_view(Net<Model, Threads<3, Backwards>>::steps()[0].kernel) == "pipeline of 3, 3 threads");
  check_against_reference<Model>();
  check_in_parts<Model>();
}

template <Name Id, int Filters>
using Pointwise = Named<Id, Conv2d<Conv2dOptions{.filters = Filters, .kernel = {1, 1}}>>;

TEST_CASE("a chain that is too long for one pipeline is cut where it is narrow") {
  using Model = Sequential<Tensor<float, 1, 96, 96, 8>, Pointwise<"a", 32>, Pointwise<"b", 32>,
                           Pointwise<"c", 32>, Pointwise<"narrow", 16>, Pointwise<"d", 32>,
                           Pointwise<"e", 32>, Pointwise<"f", 32>, Pointwise<"g", 32>, Pointwise<"h", 32>,
                           Pointwise<"i", 32>, Pointwise<"j", 32>, Pointwise<"k", 32>, Pointwise<"l", 32>>;
  CHECK(steps_of<Model>() == "a+b+c+narrow d+e+f+g+h+i+j+k+l");
}

TEST_CASE("a pipeline does not read large weights again to save a tensor of their size") {
  CHECK(steps_of<Sequential<Tensor<float, 1, 14, 14, 8>, Pointwise<"a", 960>, Pointwise<"b", 8>>>() == "a+b");
  CHECK(steps_of<Sequential<Tensor<float, 1, 14, 14, 96>, Pointwise<"a", 960>, Pointwise<"b", 96>>>() ==
        "a b");
}
#endif

}  // namespace
}  // namespace ingot::test

// The layers and types for which GpuAcc has kernels, and CpuAcc's vectors have none.
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

constexpr Shape plain{3, 5, 12};

// clang-format off
template <class T, class Layer, Shape B = Shape{5, 1}>
struct Both : Graph<Input<"a", TensorOf<T, plain>>, Input<"b", TensorOf<T, B>>,
                    Node<"y", Layer, "a", "b">, Output<"y">> {};

// The divisor is made odd, so that it is not 0.
template <class T>
struct Divisions : Graph<
    Input<"a", TensorOf<T, plain>>, Input<"b", TensorOf<T, Shape{12}>>,
    Node<"twice", Add, "b", "b">, Node<"never", Less, "b", "b">, Node<"always", LogicalNot, "never">,
    Node<"one", Cast<T>, "always">, Node<"odd", Add, "twice", "one">,
    Node<"whole", Div, "a", "odd">, Node<"floor", FloorDiv, "a", "odd">, Node<"modulo", FloorMod, "a", "odd">,
    Node<"rest", Remainder::Then<relu6>, "a", "odd">,
    Output<"whole">, Output<"floor">, Output<"modulo">, Output<"rest">> {};

// An ArgMax gives indices that are inside their axis.
template <class T, GatherOptions Options, Shape Scores, bool Wide>
struct Gathered : Graph<
    Input<"x", TensorOf<T, Shape{3, 5, 4, 6}>>, Input<"scores", TensorOf<float, Scores>>,
    Node<"places", ArgMax<{.int64 = Wide}>, "scores">,
    Node<"y", Gather<Options>, "x", "places">, Output<"y">> {};

template <class T, ScatterOptions Options, Shape Scores, Shape Updates>
struct Scattered : Graph<
    Input<"x", TensorOf<T, Shape{4, 3, 6}>>, Input<"scores", TensorOf<float, Scores>>,
    Input<"updates", TensorOf<T, Updates>>, Node<"places", ArgMin<>, "scores">,
    Node<"y", Scatter<Options>, "x", "places", "updates">, Output<"y">> {};

template <class T, MatMulOptions Options, Shape A, Shape B>
struct Product : Graph<Input<"a", TensorOf<T, A>>, Input<"b", TensorOf<T, B>>,
                       Node<"y", MatMul<Options>, "a", "b">, Output<"y">> {};

template <class Layer, int Gates, int Biases, class... Cell>
struct Recurrent : Graph<
    Input<"x", Tensor<float, 2, 3, 7>>, Input<"h", Tensor<float, Layer::options.time_major ? 3 : 2, 12>>,
    Constant<"w", Tensor<float, Gates * 12, 7>>, Constant<"r", Tensor<float, Gates * 12, 12>>,
    Constant<"b", Tensor<float, Biases * 12>>, Cell..., Output<"y">, Output<"y:1">> {};
template <class Layer, int Gates, int Biases>
using WithoutCell = Recurrent<Layer, Gates, Biases, Node<"y", Layer, "x", "w", "r", "b", "h">>;
template <class Layer>
using WithCell = Recurrent<Layer, 4, 4, Node<"y", Layer, "x", "w", "r", "b", "h", "h">, Output<"y:2">>;

struct Normalized : Graph<
    Input<"x", TensorOf<float, plain>>, Input<"p", Tensor<float, 5>>, Node<"variance", Exp, "p">,
    Node<"y", BatchNorm<{.axis = 1}>, "x", "p", "variance", "p", "p">, Output<"y">> {};

template <class T>
struct Best : Graph<Input<"x", TensorOf<T, plain>>, Node<"y", TopK<{3, 1}>, "x">, Output<"y">, Output<"y:1">> {};
// clang-format on

template <class T, class... Layers>
void check_layers() {
  (check_against_reference<Single<T, Layers, plain>>(), ...);
}
template <class T, class... Layers>
void check_operations() {
  (check_against_reference<Both<T, Layers>>(), ...);
}
template <class... Layers>
void check_chain() {
  check_against_reference<Sequential<TensorOf<float, plain>, Layers...>>();
}

TEST_CASE("the rarer functions of floats") {
  check_layers<float, Sign, Floor, Ceil, FakeQuantize<{-1, 1.5F}>>();
  check_chain<Softplus, Sqrt, Log, Softsign, Tan, Atan>();
  check_chain<Softsign, Asin, Sinh, Asinh, Linear<{0.5F, 0}>, Acos, Cosh, Acosh>();
  check_chain<Softsign, Atanh, Exp, Reciprocal>();
  check_operations<float, Atan2, Maximum, Prelu, NotEqual, LessEqual>();
  check_against_reference<Divisions<float>>();
  check_against_reference<Normalized>();
}

TEST_CASE_TEMPLATE("plain integers", T, std::int8_t, std::uint8_t, std::int16_t, std::int32_t, std::int64_t) {
  check_against_reference<Divisions<T>>();
  check_layers<T, Abs, Neg, Sign, Square, Clip<{-3.5F, 1e12F}>>();
  check_operations<T, Mul::Then<relu>, Minimum, SquaredDifference, Prelu, Pow, Greater>();
}

TEST_CASE_TEMPLATE("arithmetic on quantized types", T, QAsymmS8, QAsymmU8, QSymmS16) {
  check_operations<T, Sub, Mul::Then<relu>, Div, Maximum, SquaredDifference, Prelu, Less>();
  check_layers<T, LeakyRelu<>, Abs, Sigmoid, Tanh, Gelu>();
  check_against_reference<Both<QAsymmS8, AddN<>, plain>>();
}

TEST_CASE("casts and conversions") {
  check_layers<float, Cast<std::int8_t>, Cast<std::int64_t>, Cast<bool>, Cast<Float16>, Cast<BFloat16>,
               Quantize<QSymmS32>>();
  check_layers<std::int64_t, Cast<std::uint8_t>, Cast<float>, Cast<bool>>();
  check_layers<Float16, Cast<float>, Cast<std::int32_t>>();
  check_layers<BFloat16, Cast<float>>();
  check_layers<bool, Cast<float>, LogicalNot, ReduceMin<{.axes = {0}}>>();
  check_layers<QAsymmU8, Quantize<QAsymmS8, Rounding::in_float>>();
  check_layers<QSymmS16, Quantize<QAsymmS8>, Quantize<QSymmS32>>();
}

TEST_CASE_TEMPLATE("reductions of every type", T, float, QAsymmU8, QSymmS16, std::int16_t, std::int64_t) {
  check_layers<T, Mean<{.axes = {0, 2}}>, Sum<{.axes = {1}}>, ReduceMax<{.axes = {2}}>>();
  check_against_reference<Single<T, Sum<{.axes = {1}}>, Shape{2, 67, 5}>>();
  check_against_reference<Single<T, ArgMax<{.axis = 1, .last_of_ties = true}>, Shape{2, 531, 3}>>();
  if constexpr (!is_quantized(element_type<T>)) {
    check_layers<T, ingot::Product<{.axes = {0}}>, CumSum<{1, true, true}>, CumSum<>>();
    check_against_reference<Best<T>>();
  }
}

TEST_CASE("softmax of every type, along any axis") {
  check_layers<float, Softmax<{.axis = 1}>, LogSoftmax<{.beta = 2}>, L2Norm<{.axis = 0}>>();
  check_against_reference<Single<float, Softmax<{.axis = 0}>, Shape{133, 7}>>();
  check_against_reference<Single<QAsymmU8, Softmax<{.axis = 0}>, Shape{133, 7}>>();
  check_against_reference<Single<QSymmS16, Softmax<>, Shape{3, 133}>>();
}

TEST_CASE("the sum of an int8 softmax may pass 32 bits") {
  check_against_reference<Single<QAsymmS8, Softmax<{.beta = 0.001F}>, Shape{20001}>>();
}

TEST_CASE_TEMPLATE("pooling and resizing in all their forms", T, float, QAsymmU8, QSymmS16) {
  constexpr Shape image{2, 7, 6, 12};
  check_against_reference<
      Single<T, MaxPool2d<{.window = {3, 2}, .padding = same, .dilation = {2, 3}}>, image>>();
  check_against_reference<Single<T,
                                 AveragePool2d<{.window = {3, 3},
                                                .stride = {2, 2},
                                                .padding = {1, 1, 2, 0},
                                                .rounds_up = true,
                                                .counts_padding = true}>,
                                 image>>();
  check_against_reference<Single<T, ResizeBilinear<{{9, 5}, false, true}>, image>>();
  check_against_reference<Single<T, ResizeNearest<{{10, 4}, true}>, image>>();
  check_against_reference<Single<T, SpaceToBatch<{{2, 2}, {1, 0}, {0, 2}}>, image>>();
  if constexpr (std::is_same_v<T, float>)
    check_against_reference<Single<T, L2Pool2d<{.window = {2, 3}}>, image>>();
}

TEST_CASE_TEMPLATE("gathering and scattering", T, float, std::int8_t, std::int64_t) {
  check_against_reference<Gathered<T, {.axis = 1}, Shape{2, 7, 5}, true>>();
  check_against_reference<Gathered<T, {.axis = -1, .batch_dims = 1}, Shape{3, 2, 6}, false>>();
  check_against_reference<Gathered<T, {.addressing = Addressing::coordinates}, Shape{7, 2, 3}, false>>();
  check_against_reference<Gathered<T, {2, 0, Addressing::elements}, Shape{2, 5, 9, 3, 4}, true>>();
  check_against_reference<Scattered<T, {}, Shape{9, 2, 3}, Shape{9, 6}>>();
  check_against_reference<
      Scattered<T, {Update::add, Addressing::elements, 1}, Shape{4, 5, 2, 3}, Shape{4, 5, 2}>>();
}

TEST_CASE_TEMPLATE("products of the integers that have no tile", T, QAsymmU8, QSymmS16, std::int32_t) {
  check_against_reference<Product<T, {true, false}, Shape{2, 1, 7, 3}, Shape{3, 7, 5}>>();
  check_against_reference<Product<T, {false, true}, Shape{4, 9}, Shape{2, 5, 9}>>();
}

TEST_CASE("recurrent layers whose state is given") {
  check_against_reference<WithCell<Lstm<{.external_state = true}>>>();
  check_against_reference<
      WithCell<Lstm<{.time_major = true, .backwards = true, .external_state = true, .cell_clip = 0.7F}>>>();
  check_against_reference<WithoutCell<Gru<{.backwards = true, .external_state = true}>, 3, 4>>();
  check_against_reference<WithoutCell<Rnn<{.external_state = true, .activation = Relu::options}>, 1, 1>>();
}

}  // namespace
}  // namespace ingot::test

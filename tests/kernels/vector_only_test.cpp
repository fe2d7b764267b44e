// The layers and types that CpuAcc has kernels for only with SSE2 or NEON.
#include "kernels/cases.hpp"

#if defined(INGOT_SIMD)
namespace ingot::test {
namespace {

constexpr int seeds = (INGOT_SWEEP_SEEDS + 3) / 4;

// Int8 activations here have weights with a zero point.
template <class T>
using OtherWeights = std::conditional_t<std::is_same_v<T, QAsymmS8>, QAsymmS8, QSymmS8>;

template <class T, int Seed, Geometry G = seeded_geometry(Seed)>
using OtherConv =
    Weighted<T, Conv2d<options_of<Conv2dOptions>(G)>, G.input,
             Shape{G.outputs, G.kernel.height, G.kernel.width, G.input[3]}, G.outputs, OtherWeights<T>>;
template <class T, int Seed, Geometry G = seeded_geometry(Seed)>
using OtherDepthwise =
    Weighted<T, DepthwiseConv2d<options_of<DepthwiseConv2dOptions>(G)>, G.input,
             Shape{1, G.kernel.height, G.kernel.width, G.input[3]}, G.input[3], OtherWeights<T>>;
template <class T, int Seed>
struct SeededOtherConv : OtherConv<T, Seed> {};
template <class T, int Seed>
struct SeededOtherDepthwise : OtherDepthwise<T, Seed> {};

TEST_CASE_TEMPLATE("16-bit activations, and weights with a zero point", T, QSymmS16, QAsymmS8) {
  sweep<SeededOtherConv, T, 8000, seeds>();
  sweep<SeededOtherDepthwise, T, 8100, seeds>();
  check_against_reference<Weighted<T, FullyConnected<>, Shape{3, 67}, Shape{21, 67}, 21, OtherWeights<T>>>();
  check_against_reference<Weighted<T, DepthwiseConv2d<{.padding = same}>, Shape{2, 7, 9, 1},
                                   Shape{1, 3, 5, 19}, 19, OtherWeights<T>>>();
}

TEST_CASE_TEMPLATE("depthwise convolutions of long rows, which run in strips", T, float, QAsymmS8) {
  constexpr int width = std::is_same_v<T, float> ? 23 : 77;
  check_against_reference<
      DepthwiseCase<T, Shape{2, 11, width, 83}, 1, {3, 3}, {.padding = same, .activation = relu6}>>();
  check_against_reference<DepthwiseCase<T, Shape{1, 37, width, 67}, 1, {5, 2},
                                        {.stride = {2, 3}, .dilation = {2, 1}, .padding = same}>>();
}

struct Factors {
  Shape a;
  Shape b;
  MatMulOptions options;
};

constexpr Factors seeded_factors(int seed) {
  Dice dice(seed);
  const int rows = dice.between(1, 9);
  const int depth = dice.among({1, 2, 3, 7, 8, 17});
  const int columns = awkward_count(dice);
  const MatMulOptions options{seed % 2 == 1, seed % 3 == 1};
  return {options.transpose_a ? Shape{2, 1, depth, rows} : Shape{2, 1, rows, depth},
          options.transpose_b ? Shape{3, columns, depth} : Shape{3, depth, columns}, options};
}

template <class T, int Seed>
struct SeededProduct
    : Graph<Input<"a", TensorOf<T, seeded_factors(Seed).a>>, Input<"b", TensorOf<T, seeded_factors(Seed).b>>,
            Node<"y", MatMul<seeded_factors(Seed).options>, "a", "b">, Output<"y">> {};

TEST_CASE_TEMPLATE("matrix products of seeded shapes", T, float, QAsymmS8) {
  sweep<SeededProduct, T, 8200, seeds>();
}

// clang-format off
template <class T, class Layer, int Depth, int Units, int Gates = Layer::options.gates()>
struct PlainCell : Graph<
    Input<"x", Tensor<T, 2, 3, Depth>>,
    Constant<"w", Tensor<WeightsFor<T>, Gates * Units, Depth>>,
    Constant<"r", Tensor<WeightsFor<T>, Gates * Units, Units>>,
    Constant<"b", Tensor<BiasFor<T>, Layer::options.bias_length(Units)>>,
    Node<"y", Layer, "x", "w", "r", "b">,
    Output<"y">> {};

struct IntegerCell : Graph<
    Input<"x", Tensor<QAsymmS8, 2, 3, 7>>,
    Constant<"w", Tensor<QSymmS8, 4 * 19, 7>>,
    Constant<"r", Tensor<QSymmS8, 4 * 19, 5>>,
    Constant<"b", Tensor<std::int32_t, 4 * 19>>,
    Constant<"peephole", Tensor<QSymmS16, 3, 19>>,
    Constant<"p", Tensor<QSymmS8, 5, 19>>,
    Constant<"pb", Tensor<std::int32_t, 5>>,
    Constant<"scales", Tensor<float, 14>>,
    Node<"y", Lstm<{.peephole = true, .projection = true}>, "x", "w", "r", "b", "peephole", "p", "pb", "scales">,
    Output<"y">> {};

struct IntegerSvdf : Graph<
    Input<"x", Tensor<QAsymmS8, 2, 11>>,
    Constant<"w", Tensor<QSymmS8, 18, 11>>,
    Constant<"t", Tensor<QSymmS16, 18, 5>>,
    Constant<"b", Tensor<std::int32_t, 9>>,
    Constant<"scales", Tensor<float>>,
    Node<"y", Svdf<{.rank = 2}>, "x", "w", "t", "b", "scales">,
    Output<"y">> {};
// clang-format on

TEST_CASE("recurrent layers") {
  check_against_reference<PlainCell<float, Lstm<{.backwards = true, .cell_clip = 0.8F}>, 1, 9>>();
  check_against_reference<PlainCell<float, Gru<{.time_major = true}>, 5, 17>>();
  check_against_reference<PlainCell<float, Gru<{.resets_first = true}>, 3, 5>>();
  check_against_reference<PlainCell<float, Rnn<>, 18, 3>>();
  check_against_reference<IntegerCell>();
  check_against_reference<IntegerSvdf>();
}

TEST_CASE_TEMPLATE("bilinear resizing", T, float, QAsymmS8) {
  check_against_reference<Single<T, ResizeBilinear<{{7, 4}, true}>, Shape{2, 3, 9, 21}>>();
  check_against_reference<Single<T, ResizeBilinear<{{5, 6}, false, true}>, Shape{1, 1, 4, 3}>>();
}

TEST_CASE("reductions along rows and across them") {
  check_against_reference<Single<float, Sum<{.axes = {1}}>, Shape{2, 5, 19}>>();
  check_against_reference<Single<float, ReduceMax<{.axes = {-1}}>, Shape{3, 37}>>();
  check_against_reference<Single<float, ReduceMin<{.axes = {1, 2}}>, Shape{3, 1, 3}>>();
  check_against_reference<Single<float, LayerNorm<{.gamma = 0.5F, .beta = 1}>, Shape{3, 37}>>();
  check_against_reference<Single<float, LayerNorm<{.axes = {1, 2}}>, Shape{2, 3, 4, 11}>>();
  check_against_reference<Single<QAsymmS8, ArgMax<>, Shape{5, 21}>>();
  check_against_reference<Single<QAsymmU8, ArgMin<{.int64 = true}>, Shape{2, 301}>>();
  check_against_reference<Single<QAsymmU8, ResizeBilinear<{{7, 4}}>, Shape{1, 3, 9, 21}>, CpuRef>();
}

}  // namespace
}  // namespace ingot::test
#endif

// Matrix layers of the rarer types, products of two activations, resizing and reductions.
#include "kernels/cases.hpp"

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
  check_against_reference<
      Weighted<T, FullyConnected<>, Shape{5, 1013}, Shape{7, 1013}, 7, OtherWeights<T>>>();
  check_against_reference<
      Weighted<T, DepthwiseConv2d<>, Shape{2, 7, 1, 22}, Shape{1, 7, 1, 22}, 22, OtherWeights<T>>>();
}

struct NarrowSums : Graph<Input<"x", Tensor<QSymmS16, 6, 21>>, Constant<"w", Tensor<QSymmS8, 37, 21>>,
                          Constant<"b", Tensor<std::int32_t, 37>>, Node<"y", FullyConnected<>, "x", "w", "b">,
                          Output<"y">> {};

TEST_CASE("16-bit activations with 32-bit sums") { check_against_reference<NarrowSums>(); }

TEST_CASE("a float layer with 8-bit weights") {
  check_against_reference<Weighted<float, Conv2d<{.padding = same, .activation = relu}>, Shape{1, 3, 5, 3},
                                   Shape{7, 2, 3, 3}, 7, QSymmS8>>();
  check_against_reference<Weighted<float, FullyConnected<>, Shape{1, 33}, Shape{19, 33}, 19, QSymmS8>>();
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
}

TEST_CASE("uint8 resizing on vectors needs a fused multiply-add for CpuRef's bits") {
  using Model = Single<QAsymmU8, ResizeBilinear<{{7, 4}}>, Shape{1, 3, 9, 21}>;
  check_where_tuned<on_gpu || !has_vectors || detail::native_machine.has_fma, Model, CpuRef>();
}

}  // namespace
}  // namespace ingot::test

#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

struct Pair {
  Shape a;
  Shape b;
  BinaryOptions options;
};

// Each axis is shared, or broadcast in either operand, and the second may lack leading axes.
constexpr Pair seeded_pair(int seed) {
  Dice dice(seed);
  Pair pair;
  const int rank = dice.between(1, 5);
  const int missing = dice.among({0, 0, 1, rank});
  for (int axis = 0; axis < rank; ++axis) {
    const int dim = axis + 1 == rank ? awkward_count(dice) : dice.between(1, 4);
    const int repeats = dice.between(0, 4);
    pair.a.append(repeats == 0 ? 1 : dim);
    if (axis >= missing) pair.b.append(repeats == 1 ? 1 : dim);
  }
  pair.options = {static_cast<Operation>(seed % 3),
                  dice.among({Clamp::none, Clamp::none, relu, relu_n1_to_1})};
  return pair;
}

template <class T, int Seed>
struct SeededBinary
    : Graph<Input<"a", TensorOf<T, seeded_pair(Seed).a>>, Input<"b", TensorOf<T, seeded_pair(Seed).b>>,
            Node<"y", Binary<seeded_pair(Seed).options>, "a", "b">, Output<"y">> {};

TEST_CASE("arithmetic on seeded broadcasts") {
  sweep<SeededBinary, float, 6000, INGOT_SWEEP_SEEDS>();
  sweep<SeededBinary, QAsymmS8, 7000, INGOT_SWEEP_SEEDS>();
}

template <class T, int Seed>
struct SeededMasks
    : Graph<Input<"a", TensorOf<T, seeded_pair(Seed).a>>, Input<"b", TensorOf<T, seeded_pair(Seed).b>>,
            Input<"mask", TensorOf<bool, seeded_pair(Seed).b>>,
            Node<"c", Binary<seeded_pair(Seed).options>, "a", "b">,
            Node<"order", std::conditional_t<Seed % 2 == 0, Less, GreaterEqual>, "a", "b">,
            Node<"both", std::conditional_t<Seed % 3 == 0, LogicalOr, LogicalAnd>, "mask", "order">,
            Node<"y", Select, "both", "c", "b">, Output<"y">, Output<"both">> {};

#if defined(INGOT_SIMD) || defined(INGOT_TEST_GPU)
TEST_CASE("masks and indices on seeded broadcasts") {
  sweep<SeededMasks, float, 6500, INGOT_SWEEP_SEEDS / 2>();
  sweep<SeededMasks, std::int64_t, 6600, INGOT_SWEEP_SEEDS / 2>();
}
#endif

template <class T, Shape A, Shape B>
struct Difference
    : Graph<Input<"a", TensorOf<T, A>>, Input<"b", TensorOf<T, B>>, Node<"y", Sub, "a", "b">, Output<"y">> {};

TEST_CASE_TEMPLATE("short rows with one operand for each channel", T, float, QAsymmS8) {
  check_against_reference<Difference<T, Shape{8, 12, 3}, Shape{3}>>();
  check_against_reference<Difference<T, Shape{1, 5}, Shape{21, 5}>>();
}

template <class T, class... Layers>
void check_each() {
  (check_against_reference<Single<T, Layers, Shape{3, 47}>>(), ...);
}

// Small cores leave these to the C library.
template <class... Layers>
void check_each_on_vectors() {
  (check_where_tuned<on_gpu || has_vectors, Single<float, Layers, Shape{3, 47}>>(), ...);
}

TEST_CASE("activations") {
  check_each<float, Relu, Relu6, ReluN1To1, Relu0To1, LeakyRelu<{.alpha = -1.5F}>, Sigmoid, Tanh, HardSwish,
             Elu, GeluTanh>();
  check_each<QAsymmS8, Relu6, LeakyRelu<>, HardSwish, Gelu, Rsqrt>();
}

TEST_CASE("a table on many bytes") { check_against_reference<Single<QAsymmS8, Gelu, Shape{67, 47}>>(); }

TEST_CASE("more functions") {
  check_each<float, Clip<{-0.3F, 1.1F}>, Linear<{2, -1}>, HardSigmoid<{0.2F, 0.5F}>, ScaledTanh<{2, 0.7F}>,
             ScaledElu<{1.6F, 1.1F}>, Square, Abs, Neg, Exp, Round>();
  check_each_on_vectors<Gelu, Erf, Sin, Cos>();
}

struct RootOfPositive : Sequential<Tensor<float, 3, 47>, Sigmoid, Rsqrt> {};

TEST_CASE("a reciprocal square root in a chain") { check_against_reference<RootOfPositive>(); }

TEST_CASE_TEMPLATE("the reciprocal square root at the ends of its domain", B, CpuRef, CpuAcc) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Network<Single<float, Rsqrt, Shape{5}>, Backends<B>> net;
  std::ranges::copy(std::array{4.0F, 0x1p-100F, 0.0F, infinity, -1.0F}, net.template input<0>().begin());
  net.run();
  CHECK(std::ranges::equal(net.template output<0>().first(4), std::array{0.5F, 0x1p50F, infinity, 0.0F}));
  CHECK(std::isnan(net.template output<0>()[4]));
}

TEST_CASE("conversions") {
  check_each<float, Quantize<QAsymmS8>, Quantize<QAsymmU8>>();

  check_each<QAsymmS8, Dequantize, Quantize<QAsymmS8>, Quantize<QAsymmU8>, Quantize<QSymmS16>>();
  check_each<QAsymmU8, Dequantize, Quantize<QAsymmS8>>();
}

struct ToInt8 : Single<float, Quantize<QAsymmS8>, Shape{11}> {
  static constexpr Numbers numbers[] = {{"y", {.scale = 1, .zero_point = 3}}};
};

TEST_CASE_TEMPLATE("quantizing rounds ties away from zero, saturates, and takes NaN to the zero point", B,
                   CpuRef, CpuAcc) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  Network<ToInt8, Backends<B>> net;
  std::ranges::copy(
      std::array{0.5F, -0.5F, 1.5F, 2.5F, -2.5F, 0.49999997F, 3e9F, -3e9F, infinity, -infinity, nan},
      net.template input<0>().begin());
  net.run();
  CHECK(std::ranges::equal(net.template output<0>(), std::array{4, 2, 5, 6, 0, 3, 127, -128, 127, -128, 3}));
}

TEST_CASE_TEMPLATE("a ReLU does not hide a NaN", B, CpuRef, CpuAcc) {
  Network<Single<float, Relu6, Shape{1}>, Backends<B>> net;
  net.template input<0>()[0] = std::numeric_limits<float>::quiet_NaN();
  net.run();
  CHECK(std::isnan(net.template output<0>()[0]));
}

}  // namespace
}  // namespace ingot::test

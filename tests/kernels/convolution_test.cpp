#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <class T, int Seed>
struct SeededConv : ConvCase<T, seeded_geometry(Seed).input, seeded_geometry(Seed).outputs,
                             seeded_geometry(Seed).kernel, options_of<Conv2dOptions>(seeded_geometry(Seed))> {
};

template <class T, int Rows, int Depth, int Units>
using DenseCase = Weighted<T, FullyConnected<>, Shape{Rows, Depth}, Shape{Units, Depth}, Units>;

TEST_CASE("convolutions of seeded shapes") {
  sweep<SeededConv, float, 0, INGOT_SWEEP_SEEDS>();
  sweep<SeededConv, QAsymmS8, 1000, INGOT_SWEEP_SEEDS>();
}

TEST_CASE_TEMPLATE("convolutions over several bands", T, float, QAsymmS8) {
  check_against_reference<ConvCase<T, Shape{2, 19, 23, 33}, 5, {3, 3}, {.padding = same}>>();
  check_against_reference<ConvCase<T, Shape{1, 37, 11, 67}, 19, {1, 1}>>();
  check_against_reference<ConvCase<T, Shape{1, 29, 30, 21}, 9, {1, 1}, {.stride = {2, 2}}>>();
  check_against_reference<
      ConvCase<T, Shape{1, 1, 300, 7}, 18, {1, 5}, {.stride = {1, 2}, .padding = same}>>();
  check_against_reference<
      ConvCase<T, Shape{1, 300, 1, 9}, 8, {3, 1}, {.dilation = {4, 1}, .padding = same}>>();
}

TEST_CASE_TEMPLATE("Winograd with odd sizes, partial vectors and uneven padding", T, float, QAsymmS8) {
  using Odd = ConvCase<T, Shape{2, 9, 11, 13}, 21, {3, 3}, {.padding = same, .activation = relu}>;
#if defined(INGOT_SIMD)
  const std::string_view kernel = Network<Odd, Backends<CpuAcc>, Loadable>::steps()[0].kernel;
  const std::string_view isa = instruction_set;
  if (std::is_same_v<T, float> || isa == "avx2" || isa == "neon") CHECK(kernel.starts_with("winograd"));
#endif
  check_against_reference<Odd>();
  check_against_reference<ConvCase<T, Shape{1, 6, 6, 19}, 17, {3, 3}, {.padding = same}>>();
  check_against_reference<ConvCase<T, Shape{1, 12, 15, 40}, 70, {3, 3}>>();
  check_against_reference<ConvCase<T, Shape{1, 6, 5, 16}, 12, {3, 3}, {.padding = {3, 0, 1, 4}}>>();
}

TEST_CASE("Winograd's largest int8 sums") {
  using Deepest = ConvCase<QAsymmS8, Shape{1, 10, 10, 114}, 12, {3, 3}>;
  const std::vector<std::int8_t> weights(std::size_t{12} * 9 * 114, -128);
  const std::int32_t biases[12] = {};
  for (const int zero_point : {-128, 127}) {
    const std::vector<Numbers> numbers = {{"x", Quantization{1, zero_point}},
                                          {"w", Values(weights.data(), weights.size()), Quantization{1}},
                                          {"b", biases},
                                          {"y", Quantization{0x1p19F}}};
    const std::vector<Bytes> inputs = {Bytes(std::size_t{100} * 114, static_cast<std::byte>(~zero_point))};
    const std::vector<Bytes> expected = {
        Bytes(std::size_t{64} * 12, static_cast<std::byte>(zero_point < 0 ? -64 : 64))};
    CHECK(run_on_tested<Deepest>(numbers, inputs) == expected);
  }
}

TEST_CASE("the largest sums of one deep row") {
  using Deep = DenseCase<QAsymmS8, 1, 1024, 8>;
  const std::vector<std::int8_t> weights(std::size_t{8} * 1024, -128);
  const std::int32_t biases[8] = {};
  const std::vector<Numbers> numbers = {{"x", Quantization{1}},
                                        {"w", Values(weights.data(), weights.size()), Quantization{1}},
                                        {"b", biases},
                                        {"y", Quantization{0x1p18F}}};
  const std::vector<Bytes> expected = {Bytes(8, std::byte{64})};
  CHECK(run_on_tested<Deep>(numbers, {Bytes(1024, std::byte{0x80})}) == expected);
}

// clang-format off
template <class T>
struct SparseResidual : Graph<
    Input<"x", Tensor<T, 1, 9, 13, 150>>,
    Input<"other", Tensor<T, 1, 9, 13, 43>>,
    Constant<"w", Tensor<WeightsFor<T>, 43, 1, 1, 150>>,
    Node<"conv", Conv2d<>, "x", "w">,
    Node<"add", Add, "conv", "other">,
    Output<"add">> {};
// clang-format on

TEST_CASE_TEMPLATE("layers that skip zeros, over several passes and bands", T, float, QAsymmS8) {
  check_against_reference<SparseResidual<T>>();
  check_against_reference<ConvCase<T, Shape{2, 5, 7, 37}, 150, {2, 3},
                                   {.stride = {2, 1}, .dilation = {1, 2}, .padding = same}>>();
  check_in_parts<SparseResidual<T>>();
}

TEST_CASE("narrow int8 tiles whose pixels share their loads") {
  check_against_reference<
      ConvCase<QAsymmS8, Shape{2, 3, 24, 8}, 7, {2, 5}, {.stride = {2, 1}, .padding = same}>>();
  check_against_reference<ConvCase<QAsymmS8, Shape{1, 1, 39, 12}, 19, {1, 3}>>();
}

TEST_CASE("one rounding, and float layers with smaller weights") {
  check_against_reference<
      ConvCase<QAsymmS8, Shape{2, 5, 7, 9}, 21, {3, 2}, {.padding = same, .rounds_once = true}>>();
  check_against_reference<
      DepthwiseCase<QAsymmS8, Shape{1, 6, 5, 19}, 1, {3, 3}, {.activation = relu6, .rounds_once = true}>>();
  check_against_reference<Weighted<float, Conv2d<>, Shape{1, 5, 7, 9}, Shape{11, 2, 3, 9}, 11, QSymmS8>>();
  check_against_reference<
      Weighted<float, DepthwiseConv2d<>, Shape{1, 5, 7, 9}, Shape{1, 2, 3, 18}, 18, QSymmS8>>();
  check_against_reference<Weighted<float, FullyConnected<>, Shape{2, 33}, Shape{7, 33}, 7, BFloat16>>();
}

// clang-format off
struct NarrowResidual : Graph<
    Input<"x", Tensor<float, 1, 3, 3, 17>>,
    Input<"other", Tensor<float, 1, 3, 3, 2>>,
    Constant<"w", Tensor<float, 2, 1, 1, 17>>,
    Node<"conv", Conv2d<{.activation = relu6}>, "x", "w">,
    Node<"add", Add::Then<relu>, "conv", "other">,
    Output<"add">> {};
// clang-format on

TEST_CASE("float layers with few outputs") {
  using Single = DenseCase<float, 7, 13, 1>;
#if defined(INGOT_SIMD)
  CHECK(std::string_view(Network<Single, Backends<CpuAcc>, Loadable>::steps()[0].kernel) == "narrow f32 4x1");
#endif
  check_against_reference<Single>();
  check_against_reference<NarrowResidual>();
  check_against_reference<ConvCase<float, Shape{3, 5, 7, 40}, 2, {1, 1}, {.activation = relu6}>>();
  check_against_reference<Weighted<float, FullyConnected<>, Shape{2, 147}, Shape{4, 147}, 4, QSymmS8>>();
}

TEST_CASE_TEMPLATE("fully connected layers", T, float, QAsymmS8) {
  check_against_reference<DenseCase<T, 1, 1, 1>>();
  check_against_reference<DenseCase<T, 1, 67, 131>>();
  check_against_reference<DenseCase<T, 1, 301, 3>>();
  check_against_reference<DenseCase<T, 1, 971, 24>>();
  check_against_reference<DenseCase<T, 3, 33, 25>>();
  check_against_reference<DenseCase<T, 13, 5, 41>>();
}

}  // namespace
}  // namespace ingot::test

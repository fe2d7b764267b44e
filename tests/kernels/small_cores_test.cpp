// What only the kernels for small cores do: their unrolling's limits, and specializing on the numbers.
#include "kernels/cases.hpp"

#if !defined(INGOT_SIMD)

namespace ingot::test {
namespace {

template <int Rows, int Depth, int Units>
using Dense = Weighted<QAsymmS8, FullyConnected<>, Shape{Rows, Depth}, Shape{Units, Depth}, Units>;

TEST_CASE("depths around the ends of the unrolled loops") {
  check_against_reference<Dense<5, 16, 4>>();
  check_against_reference<Dense<5, 20, 4>>();
  check_against_reference<Dense<5, 64, 8>>();
  check_against_reference<Dense<5, 68, 6>>();
  check_against_reference<Dense<7, 128, 4>>();
  check_against_reference<Dense<7, 144, 12>>();
  check_against_reference<Dense<5, 1028, 3>>();
}

TEST_CASE("output rows at and beyond the reach of a store's offset") {
  check_against_reference<Dense<4, 3, 128>>();
  check_against_reference<Dense<4, 3, 1360>>();
  check_against_reference<Dense<4, 3, 1364>>();
  check_against_reference<Dense<4, 3, 4092>>();
}

TEST_CASE_TEMPLATE("depthwise convolutions along one axis", T, float, QAsymmS8) {
  check_against_reference<
      DepthwiseCase<T, Shape{2, 31, 1, 22}, 1, {10, 1}, {.stride = {2, 1}, .padding = same}>>();
  check_against_reference<DepthwiseCase<T, Shape{1, 1, 40, 6}, 1, {1, 4}, {.stride = {1, 5}}>>();
}

TEST_CASE_TEMPLATE("depthwise convolutions of one pixel", T, float, QAsymmS8) {
  check_against_reference<DepthwiseCase<T, Shape{1, 15, 1, 37}, 1, {15, 1}, {.activation = relu}>>();
  check_against_reference<DepthwiseCase<T, Shape{2, 5, 4, 3}, 1, {3, 2}, {.dilation = {2, 3}}>>();
}

template <class T, class Layer, Shape In, Shape W>
struct FourBits
    : Graph<Input<"x", TensorOf<T, In>>, Constant<"nibbles", TensorOf<QSymmS8, W>>,
            Constant<"b", Tensor<BiasFor<T>, W[0]>>, Node<"y", Layer, "x", "nibbles", "b">, Output<"y">> {};

TEST_CASE_TEMPLATE("weights of 4 bits", T, QAsymmS8, QSymmS16, float) {
  check_against_reference<
      FourBits<T, Conv2d<{.padding = same, .weight_bits = 4}>, Shape{1, 3, 3, 5}, Shape{21, 3, 3, 5}>>();
  using Wide = FourBits<T, FullyConnected<{.weight_bits = 4}>, Shape{1, 600}, Shape{32, 600}>;
  check_against_reference<Wide>();
  CHECK(sizeof(Weights<Wide, Backends<CpuAcc>>) < 32 * 600 * 6 / 10);
}

template <class T, class Layer, Shape A = Shape{3, 37}, Shape B = A>
struct Two
    : Graph<Input<"a", TensorOf<T, A>>, Input<"b", TensorOf<T, B>>, Node<"y", Layer, "a", "b">, Output<"y">> {
};

TEST_CASE_TEMPLATE("arithmetic that only small cores have in integers", T, float, QAsymmS8, QSymmS16) {
  check_against_reference<Two<T, Prelu, Shape{5, 19}, Shape{19}>>();
  check_against_reference<Two<T, Maximum>>();
  check_against_reference<Two<T, Minimum, Shape{3, 1}, Shape{3, 70}>>();
  check_against_reference<Two<T, SquaredDifference, Shape{3, 37}, Shape{3, 1}>>();
}

struct LargerOfEquals : Graph<Input<"x", Tensor<QAsymmS8, 71>>, Node<"mirrored", Reverse<0>, "x">,
                              Node<"y", Maximum, "x", "mirrored">, Output<"y">> {
  static constexpr Numbers numbers[] = {{"x", {.scale = 0.1F, .zero_point = 5}},
                                        {"y", {.scale = 0.1F, .zero_point = 5}}};
};

TEST_CASE("a maximum of equal scales keeps the stored values") {
  Network<LargerOfEquals, Backends<CpuAcc>> net;
  for (int i = 0; i < 71; ++i) net.input<0>()[i] = static_cast<std::int8_t>(3 * i - 100);
  net.run();
  for (int i = 0; i < 71; ++i) CHECK(net.output<0>()[i] == 3 * std::max(i, 70 - i) - 100);
}

using Term = Tensor<QAsymmS8, 2, 19>;
struct ThreeTerms : Graph<Input<"a", Term>, Input<"b", Term>, Input<"c", Term>,
                          Node<"y", AddN<>, "a", "b", "c">, Output<"y">> {};

TEST_CASE("a sum of several terms") { check_against_reference<ThreeTerms>(); }

template <class T, class... Layers>
void check_each() {
  (check_against_reference<Single<T, Layers, Shape{2, 5, 6, 11}>>(), ...);
}

TEST_CASE("the other layers on 16-bit activations") {
  check_against_reference<Two<QSymmS16, Add::Then<relu>>>();
  check_against_reference<Two<QSymmS16, Sub::Shifting>>();
  check_against_reference<Two<QSymmS16, Mul, Shape{3, 37}, Shape{}>>();
  check_against_reference<Two<QSymmS16, MatMul<{.transpose_a = true}>, Shape{2, 19, 3}, Shape{19, 5}>>();
  check_each<QSymmS16, Relu6, LeakyRelu<>, Abs, Dequantize, Quantize<QAsymmS8>, Mean<{.axes = {1, 2}}>,
             ReduceMax<{.axes = {3}}>>();
  check_each<float, Quantize<QSymmS16>, Quantize<QAsymmS8, Rounding::ties_to_even>>();
}

TEST_CASE_TEMPLATE("pooling and resizing of the other types", T, QSymmS16, QAsymmU8) {
  check_each<T, AveragePool2d<{.window = {3, 2}, .padding = same}>, MaxPool2d<{.window = {2, 2}}>,
             Sum<{.axes = {2}}>, ResizeBilinear<{{9, 11}, true}>, ResizeBilinear<{{7, 13}, false, true}>>();
}

constexpr int depth = 96;
constexpr int units = 24;

// Only every third channel varies. Of the others, half have no weights, and half too small a scale to matter.
struct MostlyConstant : Dense<5, depth, units> {
  static constexpr auto weights = [] {
    Dice dice(1);
    std::array<std::int8_t, units * depth> values{};
    for (int i = 0; i < units * depth; ++i)
      values[i] = static_cast<std::int8_t>(i / depth % 3 == 1 ? 0 : dice.between(-127, 127));
    return values;
  }();
  static constexpr auto biases = [] {
    std::array<std::int32_t, units> values{};
    for (int i = 0; i < units; ++i) values[i] = (i - 9) * (i % 3 == 2 ? 1 << 26 : 4000);
    return values;
  }();
  static constexpr auto scales = [] {
    std::array<float, units> values{};
    for (int i = 0; i < units; ++i) values[i] = i % 3 == 2 ? 0x1p-26F : 0.0007F;
    return values;
  }();
  static constexpr Numbers numbers[] = {{"x", {.scale = 1, .zero_point = 5}},
                                        {"w", weights, {.channel_scales = scales}},
                                        {"b", biases},
                                        {"y", {.scale = 1, .zero_point = -7}}};
};

TEST_CASE("embedded weights leave out the channels that are constants") {
  using Schedule = detail::Schedule<MostlyConstant, Backends<CpuAcc>>;
  static_assert(detail::EmbeddedWeights<MostlyConstant, Schedule>::statistics<0>.computed_channels ==
                units / 3);

  Network<MostlyConstant, Backends<CpuAcc>> tuned;
  Network<MostlyConstant, Backends<CpuRef>> reference;
  Dice dice(2);
  for (std::int8_t& value : tuned.input<0>()) value = static_cast<std::int8_t>(dice.between(-128, 127));
  std::ranges::copy(tuned.input<0>(), reference.input<0>().begin());
  tuned.run();
  reference.run();
  CHECK(std::ranges::equal(tuned.output<0>(), reference.output<0>()));
}

TEST_CASE("a convolution's output overlaps its input") {
  using Model = ConvCase<QAsymmS8, Shape{1, 40, 40, 16}, 16, {3, 3}, {.padding = same}>;
  CHECK(Network<Model, Backends<CpuAcc>, Loadable, ReuseInputs>::arena_bytes < 40 * 40 * 16 * 5 / 4);
  CHECK(Network<Model, Backends<CpuAcc>, Loadable>::arena_bytes > 40 * 40 * 16 * 2);
  check_against_reference<Model>();
}

}  // namespace
}  // namespace ingot::test

#endif

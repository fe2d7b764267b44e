// Values worked out by hand, on both backends.
#include <doctest/doctest.h>

#include <algorithm>
#include <ingot/ingot.hpp>
#include <numeric>
#include <vector>

namespace ingot {
namespace {

template <class Model, class Backend>
std::vector<float> run(const std::vector<float>& values) {
  Network<Model, Backends<Backend>> net;
  const auto input = net.template input<0>();
  REQUIRE(values.size() == input.size());
  std::ranges::transform(values, input.begin(), [](float value) {
    return static_cast<typename decltype(input)::value_type>(value);
  });
  net.run();
  return {net.template output<0>().begin(), net.template output<0>().end()};
}

std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

using Floats = std::vector<float>;

template <Conv2dOptions Options, int Side>
struct BoxFilter : Sequential<Tensor<float, 1, Side, Side, 1>, Conv2d<Options>> {
  static constexpr float ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  static constexpr float half[] = {0.5F};
  static constexpr Numbers numbers[] = {{"layer0.weights", ones}, {"layer0.bias", half}};
};

TEST_CASE_TEMPLATE("a strided SAME convolution pads bottom and right", B, CpuRef, CpuAcc) {
  using Model = BoxFilter<{.filters = 1, .kernel = {3, 3}, .stride = {2, 2}, .padding = same}, 4>;
  CHECK(run<Model, B>(Floats(16, 1)) == Floats{9.5F, 6.5F, 6.5F, 4.5F});
}

TEST_CASE_TEMPLATE("dilation is honoured", B, CpuRef, CpuAcc) {
  Floats image(25);
  image[0] = image[12] = image[24] = 1;
  image[6] = 100;
  CHECK(run<BoxFilter<{.filters = 1, .kernel = {3, 3}, .dilation = {2, 2}}, 5>, B>(image) == Floats{3.5F});
}

struct Grouped
    : Sequential<Tensor<float, 1, 1, 1, 4>, Conv2d<{.filters = 2, .kernel = {1, 1}, .groups = 2}>> {
  static constexpr float weights[] = {1, 10, 100, 1000};
  static constexpr float bias[] = {0, 0};
  static constexpr Numbers numbers[] = {{"layer0.weights", weights}, {"layer0.bias", bias}};
};

TEST_CASE("each group of filters reads its own channels") {
  CHECK(run<Grouped, CpuRef>(counting(4)) == Floats{21, 4300});
}

struct Multiplied
    : Sequential<Tensor<float, 1, 1, 1, 2>, DepthwiseConv2d<{.multiplier = 2, .kernel = {1, 1}}>> {
  static constexpr float weights[] = {1, 10, 100, 1000};
  static constexpr Numbers numbers[] = {{"layer0.weights", weights}, {"layer0.bias", weights}};
};

TEST_CASE_TEMPLATE("a depth multiplier repeats each channel", B, CpuRef, CpuAcc) {
  CHECK(run<Multiplied, B>(counting(2)) == Floats{2, 20, 300, 3000});
}

struct FarScales : Sequential<Tensor<QAsymmS8, 1, 2>, Named<"dense", FullyConnected<{.units = 3}>>> {
  static constexpr std::int8_t weights[] = {1, 1, 100, 100, -128, 0};
  static constexpr std::int32_t bias[] = {1, 24, 0};
  static constexpr float scales[] = {4, 1.0F / 128, 1};
  static constexpr Numbers numbers[] = {{"input", {.scale = 1, .zero_point = -2}},
                                        {"dense.weights", weights, {.channel_scales = scales}},
                                        {"dense.bias", bias},
                                        {"dense", {.scale = 1, .zero_point = 5}}};
};

TEST_CASE_TEMPLATE("each output channel uses its own scale", B, CpuRef, CpuAcc) {
  CHECK(run<FarScales, B>({2, 4}) == Floats{49, 13, -128});
}

template <class Layer, int... Dims>
struct OnInt8 : Sequential<Tensor<QAsymmS8, Dims...>, Layer> {
  static constexpr Numbers numbers[] = {{"input", {.scale = 1, .zero_point = 7}}};
};

TEST_CASE_TEMPLATE("pooling covers every batch item, and rounds averages away from zero", B, CpuRef, CpuAcc) {
  const Floats images = {1, 2, 3, 4, -1, -2, -3, -4};
  CHECK(run<OnInt8<AveragePool2d<{.window = {2, 2}}>, 2, 2, 2, 1>, B>(images) == Floats{3, -3});
  CHECK(run<OnInt8<MaxPool2d<{.window = {2, 2}}>, 2, 2, 2, 1>, B>(images) == Floats{4, -1});
}

TEST_CASE_TEMPLATE("padding does not count towards an average", B, CpuRef, CpuAcc) {
  using Pool = AveragePool2d<{.window = {1, 3}, .stride = {1, 1}, .padding = same}>;
  CHECK(run<Sequential<Tensor<float, 1, 1, 3, 1>, Pool>, B>(counting(3)) == Floats{1.5F, 2, 2.5F});
}

TEST_CASE_TEMPLATE("a quantized pad writes the zero point", B, CpuRef, CpuAcc) {
  CHECK(run<OnInt8<Pad<{.before = {1, 0}, .after = {0, 1}}>, 1, 2>, B>({1, 2}) == Floats{7, 7, 7, 1, 2, 7});
}

TEST_CASE_TEMPLATE("a mean over axes that lie apart", B, CpuRef, CpuAcc) {
  CHECK(run<Sequential<Tensor<float, 2, 2, 2>, Mean<{.axes = {0, -1}}>>, B>(counting(8)) ==
        Floats{3.5F, 5.5F});
}

struct Outer : Graph<Input<"column", Tensor<float, 1, 2, 1>>, Constant<"row", Tensor<float, 3>>,
                     Node<"product", Mul, "column", "row">, Output<"product">> {
  static constexpr std::array<float, 3> row = {1, 10, 100};
  static constexpr Numbers numbers[] = {{"row", row}};
};

TEST_CASE_TEMPLATE("both operands broadcast, aligned from the right", B, CpuRef, CpuAcc) {
  CHECK(run<Outer, B>(counting(2)) == Floats{1, 10, 100, 2, 20, 200});
}

struct Swapped : Graph<Input<"x", Tensor<float, 2, 4>>, Node<"halves", Split<{.count = 2}>, "x">,
                       Node<"swapped", Concat<>, "halves:1", "halves:0">, Output<"swapped">> {};

TEST_CASE_TEMPLATE("split and concatenate", B, CpuRef, CpuAcc) {
  CHECK(run<Swapped, B>(counting(8)) == Floats{3, 4, 1, 2, 7, 8, 5, 6});
}

template <int Depth>
struct Int8Softmax : Sequential<Tensor<QAsymmS8, Depth>, Softmax<>> {
  static constexpr Numbers numbers[] = {{"input", {.scale = 0.6931472F}},
                                        {"layer0", {.scale = 1.0F / 256, .zero_point = -128}}};
};

struct Planar : Sequential<Tensor<float, 1, 2, 2, 3>, ChannelsFirst<Conv2d<{.filters = 2, .kernel = {1, 2}}>>,
                           ChannelsFirst<MaxPool2d<{.window = {2, 1}}>>> {
  static constexpr float weights[] = {1, 0, 0, 10, 0, -1, 0, 0};
  static constexpr float bias[] = {0, 0.5F};
  static constexpr Numbers numbers[] = {{"layer0.weights", weights}, {"layer0.bias", bias}};
};

TEST_CASE_TEMPLATE("layers on channels-first images", B, CpuRef, CpuAcc) {
  CHECK(run<Planar, B>(counting(12)) == Floats{114, 125, -6.5F, -7.5F});
}

// clang-format off
struct Shuffled : Graph<
    Input<"x", Tensor<float, 1, 6>>,
    Node<"dealt", ChannelShuffle<{.groups = 2}>, "x">,
    Node<"pair", Stack<{.axis = 1}>, "x", "dealt">,
    Node<"y", Permute<1, 2, 0>, "pair">,
    Output<"y">> {};

struct Standardized : Graph<
    Input<"x", Tensor<float, 2, 2>>,
    Constant<"a", Tensor<float, 2>>,
    Constant<"b", Tensor<float, 2>>,
    Node<"y", BatchNorm<{.epsilon = 0}>, "x", "a", "b", "a", "b">,
    Output<"y">> {
  static constexpr float a[] = {1, 2};
  static constexpr float b[] = {4, 16};
  static constexpr Numbers numbers[] = {{"a", a}, {"b", b}};
};
// clang-format on

TEST_CASE("Arm NN's layers that no importer gives") {
  CHECK(run<Shuffled, CpuRef>(counting(6)) == Floats{1, 1, 2, 4, 3, 2, 4, 5, 5, 3, 6, 6});
  CHECK(run<Shuffled, CpuAcc>(counting(6)) == run<Shuffled, CpuRef>(counting(6)));
  CHECK(run<Standardized, CpuRef>(counting(4)) == Floats{1, 2, 5, 10});
  CHECK(run<Sequential<Tensor<float, 2, 3>, ShapeOf>, CpuRef>(counting(6)) == Floats{2, 3});
  CHECK(run<Sequential<Tensor<float, 2, 3>, RankOf>, CpuRef>(counting(6)) == Floats{2});
  CHECK(run<Sequential<Tensor<float, 3>, FakeQuantize<{-1, 4.1F}>>, CpuRef>({-2, 1, 9}) ==
        Floats{0, 100, 255});
  CHECK(run<Sequential<Tensor<float, 2>, Cast<BFloat16>, Cast<Float16>, Cast<float>>, CpuRef>({257, 259}) ==
        Floats{256, 260});
}

TEST_CASE_TEMPLATE("int8 softmax", B, CpuRef, CpuAcc) {
  CHECK(run<Int8Softmax<4>, B>({5, 4, 4, -128}) == Floats{0, -64, -64, -128});
  // The sum of this many exponentials does not fit in 32 bits.
  CHECK(run<Int8Softmax<9000>, B>(Floats(9000, 1)) == Floats(9000, -128));
}

}  // namespace
}  // namespace ingot

// Attention, products with blockwise or dynamically quantized operands, and lengths that vary.
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

constexpr int few_seeds = (INGOT_SWEEP_SEEDS + 1) / 2;

struct Heads {
  Shape queries;
  Shape keys;
  Shape values;
  Shape mask;
  AttentionOptions options;
};

constexpr Heads seeded_heads(int seed) {
  Dice dice(seed);
  const int batch = dice.among({1, 1, 2});
  const int queries = dice.among({1, 2, 5, 9, 17, 25, 50});
  const int keys = dice.among({1, 3, 9, 63, 65, 131});
  const int key_heads = dice.between(1, 2);
  const int heads = key_heads * dice.between(1, 2);
  const int depth = dice.among({1, 3, 8, 17});
  const AttentionOptions options{.scale = 0.25F,
                                 .softcap = dice.among({0.0F, 0.0F, 1.5F}),
                                 .causal = seed % 2 == 1,
                                 .causal_offset = dice.among({0, keys - queries, -1}),
                                 .heads_first = seed % 3 == 1};
  const auto laid = [&](int last) {
    return options.heads_first ? Shape{batch, key_heads, keys, last} : Shape{batch, keys, key_heads, last};
  };
  return {{batch, queries, heads, depth},
          laid(depth),
          laid(dice.among({1, 5, 8, 19})),
          {dice.among({1, batch}), dice.among({1, heads}), dice.among({1, queries}), keys},
          options};
}

// clang-format off
template <class T, int Seed, Heads H = seeded_heads(Seed)>
struct Masked : Graph<
    Input<"q", TensorOf<float, H.queries>>, Input<"k", TensorOf<float, H.keys>>,
    Input<"v", TensorOf<float, H.values>>, Input<"m", TensorOf<T, H.mask>>,
    Node<"y", Attention<H.options>, "q", "k", "v", "m">, Output<"y">> {};
template <class T, int Seed>
using SeededAttention = Masked<T, Seed>;

template <int Queries, AttentionOptions Options>
struct Unmasked : Graph<
    Input<"q", Tensor<float, 1, Queries, 4, 6>>, Input<"k", Tensor<float, 1, 77, 2, 6>>,
    Node<"y", Attention<Options>, "q", "k", "k">, Output<"y">> {};

template <bool Causal>
struct PartlyReal : Graph<
    Input<"x", Tensor<float, 1, longest_length, 2, 5>>, Input<"lengths", Tensor<std::int32_t, 2>>,
    Node<"first", Slice<{.begin = {0}, .size = {1}}>, "lengths">, Node<"queries", Reshape<>, "first">,
    Within<"queries", Node<"a", Attention<{.scale = 0.5F, .causal = Causal}>, "x", "x", "x", "lengths">>,
    Node<"y", FillPast<{.axis = 1}>, "a", "queries">, Output<"y">> {};

struct RowsWithin : Graph<
    Input<"x", Tensor<float, 1, longest_length, 19>>, Input<"length", Tensor<std::int32_t>>,
    Constant<"w", Tensor<float, 21, 19>>,
    Within<"length", Node<"dense", FullyConnected<{.keep_dims = true}>, "x", "w">>,
    Within<"length", Node<"curved", Tanh, "dense">>,
    Within<"length", Node<"norm", LayerNorm<>, "curved">>,
    Within<"length", Node<"shares", Softmax<>, "norm">>,
    Node<"y", FillPast<{.axis = 1, .filler = Filler::one}>, "shares", "length">, Output<"y">> {};

template <int Most>
struct LoneRows : Graph<
    Input<"x", Tensor<float, 1, 23, 32>>, Input<"length", Tensor<std::int32_t>>,
    Node<"few", Length<{.cap = Most}>, "length">, Constant<"w", Tensor<float, 64, 32>>,
    Within<"few", Node<"dense", FullyConnected<{.keep_dims = true}>, "x", "w">>,
    Constant<"packed", Tensor<std::uint8_t, 19, 32>>, Constant<"steps", Tensor<float, 19, 2>>,
    Within<"few", Node<"blocks", BlockwiseMatMul<{4, 32}>, "dense", "packed", "steps">>,
    Node<"y", FillPast<{.axis = 1}>, "blocks", "few">, Output<"y">> {};

template <int Rows, int Depth, int Units, BlockwiseOptions Options, class... Zeros>
using Blocks = Graph<
    Input<"x", Tensor<float, Rows, Depth>>,
    Constant<"w", Tensor<std::uint8_t, Units, detail::ceil_div(Depth * Options.bits, 8)>>,
    Constant<"steps", Tensor<float, Units, detail::ceil_div(Depth, Options.block)>>,
    Zeros...>;

template <class T, int Seed>
struct SeededBlocks {
  static constexpr auto sizes = [] {
    Dice dice(Seed);
    return std::array{dice.among({1, 2, 3, 7, 13}), dice.among({5, 16, 32, 47, 64}), awkward_count(dice)};
  }();
  static constexpr BlockwiseOptions options{Seed % 3 == 0 ? 4 : Seed % 3 == 1 ? 8 : 2, Seed % 4 < 2 ? 16 : 32};
  using Plain = Blocks<sizes[0], sizes[1], sizes[2], options,
      Node<"y", BlockwiseMatMul<options>, "x", "w", "steps">, Output<"y">>;
  using Shifted = Blocks<sizes[0], sizes[1], sizes[2], options,
      Constant<"zeros", Tensor<std::uint8_t, sizes[2], detail::ceil_div(sizes[1], options.block)>>,
      Node<"y", BlockwiseMatMul<options>, "x", "w", "steps", "zeros">, Output<"y">>;
};
template <class T, int Seed>
struct BlockwiseCase
    : std::conditional_t<Seed % 2 == 0, typename SeededBlocks<T, Seed>::Plain, typename SeededBlocks<T, Seed>::Shifted> {};

template <class Layer, Shape In, class Weight, Shape W, int Channels, DynamicQuantizationOptions Options>
struct Dynamic : Graph<
    Input<"x", TensorOf<float, In>>, Constant<"w", TensorOf<Weight, W>>, Constant<"b", Tensor<float, Channels>>,
    Node<"bytes", QuantizeDynamically<Options>, "x">,
    Node<"y", Layer, "bytes", "w", "b", "bytes:1">, Output<"y">, Output<"bytes">> {};
// clang-format on

constexpr DynamicQuantizationOptions seeded_ranges(int seed, int items) {
  constexpr std::array roundings{InputRounding::ties_to_even, InputRounding::asymmetric,
                                 InputRounding::symmetric};
  return {roundings[seed % 3], seed % 3 == 0 ? 1 : items};
}

template <class Weight, int Seed, Geometry G = seeded_geometry(Seed)>
using DynamicConvolution = Dynamic<Conv2d<options_of<Conv2dOptions>(G)>, G.input, Weight,
                                   Shape{G.outputs, G.kernel.height, G.kernel.width, G.input[3]}, G.outputs,
                                   seeded_ranges(Seed, G.input[0])>;
template <class Weight, int Seed>
using SeededConvolution = DynamicConvolution<Weight, Seed>;

template <class Weight, int Seed, Geometry G = seeded_geometry(Seed)>
using DynamicDepthwise = Dynamic<DepthwiseConv2d<options_of<DepthwiseConv2dOptions>(G)>, G.input, Weight,
                                 Shape{1, G.kernel.height, G.kernel.width, G.input[3]}, G.input[3],
                                 seeded_ranges(Seed, G.input[0])>;
template <class Weight, int Seed>
using SeededDynamicDepthwise = DynamicDepthwise<Weight, Seed>;

template <class Weight, int Rows, int Depth, int Units, int Seed>
using DynamicDense = Dynamic<FullyConnected<>, Shape{Rows, Depth}, Weight, Shape{Units, Depth}, Units,
                             seeded_ranges(Seed, Rows)>;

TEST_CASE_TEMPLATE("attention of seeded shapes", Mask, float, bool) {
  sweep<SeededAttention, Mask, std::is_same_v<Mask, bool> ? 9100 : 9000, few_seeds>();
}

TEST_CASE("attention without a mask") {
  check_against_reference<Unmasked<1, {.scale = 0.4F}>>();
  check_against_reference<Unmasked<53, {.causal = true, .causal_offset = 24}>>();
}

TEST_CASE("only the real entries of a bounded axis count") {
  check_against_reference<PartlyReal<false>>();
  check_against_reference<PartlyReal<true>>();
  check_against_reference<RowsWithin>();
  check_against_reference<LoneRows<1>>();
  check_against_reference<LoneRows<2>>();
}

TEST_CASE("products with blockwise weights") { sweep<BlockwiseCase, float, 9200, few_seeds + 1>(); }

TEST_CASE_TEMPLATE("dynamically quantized convolutions", Weight, QSymmS8, QAsymmS8) {
  constexpr int first = std::is_same_v<Weight, QSymmS8> ? 9300 : 9401;
  sweep<SeededConvolution, Weight, first, few_seeds>();
  sweep<SeededDynamicDepthwise, Weight, first + 51, (few_seeds + 1) / 2>();
}

TEST_CASE("dynamically quantized fully connected layers") {
  check_against_reference<DynamicDense<QSymmS8, 1, 67, 21, 0>>();
  check_against_reference<DynamicDense<QSymmS8, 7, 130, 33, 1>>();
  check_against_reference<DynamicDense<QAsymmS8, 13, 9, 5, 2>>();
  check_against_reference<DynamicDense<QAsymmS8, 9, 35, 49, 0>>();
}

TEST_CASE_TEMPLATE("conversions of the other quantized types", T, QAsymmU8, QSymmS16) {
  check_against_reference<Single<float, Quantize<T>, Shape{3, 71}>>();
  check_against_reference<Single<float, Quantize<T, Rounding::ties_to_even>, Shape{133}>>();
  check_against_reference<Single<T, Dequantize, Shape{3, 71}>>();
}

}  // namespace
}  // namespace ingot::test

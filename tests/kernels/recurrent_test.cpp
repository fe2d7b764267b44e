// The recurrent layers and SVDF.
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

// clang-format off
template <class T, class Layer, int Depth, int Units, class Weight = WeightsFor<T>, int Gates = Layer::options.gates()>
struct PlainCell : Graph<
    Input<"x", Tensor<T, 2, 3, Depth>>,
    Constant<"w", Tensor<Weight, Gates * Units, Depth>>,
    Constant<"r", Tensor<Weight, Gates * Units, Units>>,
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

template <bool Coupled, int Rows = (Coupled ? 3 : 4) * 13>
struct PlainIntegerCell : Graph<
    Input<"x", Tensor<QAsymmS8, 1, 4, 33>>,
    Constant<"w", Tensor<QSymmS8, Rows, 33>>,
    Constant<"r", Tensor<QSymmS8, Rows, 13>>,
    Constant<"b", Tensor<std::int32_t, Rows>>,
    Constant<"scales", Tensor<float, 14>>,
    Node<"y", Lstm<{.coupled_gates = Coupled, .cell_clip = Coupled ? 0.3F : 0}>, "x", "w", "r", "b", "scales">,
    Output<"y">> {};

struct FloatSvdf : Graph<
    Input<"x", Tensor<float, 2, 11>>,
    Constant<"w", Tensor<float, 18, 11>>,
    Constant<"t", Tensor<float, 18, 3>>,
    Constant<"b", Tensor<float, 6>>,
    Node<"y", Svdf<{.rank = 3, .activation = relu}>, "x", "w", "t", "b">,
    Output<"y">> {};

template <class Memory, int Length, int... Scales>
struct IntegerSvdf : Graph<
    Input<"x", Tensor<QAsymmS8, 2, 11>>,
    Constant<"w", Tensor<QSymmS8, 18, 11>>,
    Constant<"t", Tensor<Memory, 18, Length>>,
    Constant<"b", Tensor<std::int32_t, 9>>,
    Constant<"scales", Tensor<float, Scales...>>,
    Node<"y", Svdf<{.rank = 2}>, "x", "w", "t", "b", "scales">,
    Output<"y">> {};
// clang-format on

TEST_CASE("recurrent layers") {
  check_against_reference<PlainCell<float, Lstm<{.backwards = true, .cell_clip = 0.8F}>, 1, 9>>();
  check_against_reference<PlainCell<float, Gru<{.time_major = true}>, 5, 17>>();
  check_against_reference<PlainCell<float, Gru<{.resets_first = true}>, 3, 5>>();
  check_against_reference<PlainCell<float, Lstm<{.activation = Relu::options}>, 2, 6>>();
  check_against_reference<PlainCell<float, Rnn<>, 18, 3>>();
  check_against_reference<PlainCell<float, Gru<{.resets_first = true}>, 6, 7, QSymmS8>>();
}

template <int Seed>
using SeededCell = PlainCell<float, std::conditional_t<Seed % 2 == 0, Lstm<>, Gru<>>, 1 + Seed * 5 % 11,
                             1 + Seed * 37 % 131>;

TEST_CASE("fused cells, whose units take one pass or several") {
  using Whole = PlainCell<float, Lstm<>, 2, 64>;
#if defined(INGOT_SIMD)
  CHECK(std::string_view(Network<Whole, Backends<CpuAcc>, Loadable>::steps()[0].kernel) == "fused cell");
#endif
  check_against_reference<Whole>();
  check_against_reference<PlainCell<float, Gru<>, 1, 8, BFloat16>>();
  detail::repeat<(INGOT_SWEEP_SEEDS + 1) / 2>(
      [](auto seed) { check_against_reference<SeededCell<seed + 1>>(); });
}

TEST_CASE("integer LSTMs") {
  check_against_reference<IntegerCell>();
  check_against_reference<PlainIntegerCell<false>>();
  check_against_reference<PlainIntegerCell<true>>();
}

TEST_CASE("SVDF") {
  check_against_reference<FloatSvdf>();
  check_against_reference<IntegerSvdf<QSymmS16, 5>>();
  check_against_reference<IntegerSvdf<QAsymmS8, 11, 2>>();
}

#if !defined(INGOT_SIMD)
TEST_CASE("the gates of small cores give the reference's bits for every sum") {
  using Gates = detail::small_core::Gates;
  int differences = 0;
  const auto compare = [&](auto tuned, auto reference) {
    for (std::int32_t first = INT16_MIN; first <= INT16_MAX; first += 16) {
      std::int32_t values[16];
      for (int i = 0; i < 16; ++i) values[i] = first + i;
      tuned(values);
      for (int i = 0; i < 16; ++i) differences += values[i] != reference(first + i) ? 1 : 0;
    }
  };
  compare(Gates::sigmoid<16>, [](std::int32_t x) { return detail::fixed_point_sigmoid(x); });
  for (int whole = 0; whole <= 6; ++whole)
    compare([&](std::int32_t* values) { Gates::tanh<16>(values, whole); },
            [&](std::int32_t x) { return detail::fixed_point_tanh(x, whole); });
  CHECK(differences == 0);
}
#endif

}  // namespace
}  // namespace ingot::test

#include <random>

#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <class T, int Length, int Given = Length>
void check_both_ways() {
  check_against_reference<Single<T, Fft<{Length}>, Shape{3, Given}>>();
  check_against_reference<Single<T, Fft<{Length, true}>, Shape{2, Length + 2}>>();
}

TEST_CASE_TEMPLATE("real Fourier transforms", T, float, std::int16_t) {
  check_both_ways<T, 4, 3>();
  check_both_ways<T, 64>();
  check_both_ways<T, 90, 77>();
  check_both_ways<T, 400>();
  check_both_ways<T, 512, 480>();
}

TEST_CASE("Fourier transforms of int32, and of complex floats") {
  check_both_ways<std::int32_t, 120, 101>();
  check_against_reference<Single<float, Fft<{48, false, true}>, Shape{2, 96}>>();
  check_against_reference<Single<float, Fft<{125, true, true}>, Shape{250}>>();
}

// clang-format off
template <int Count>
struct Samples : Graph<
    Input<"x", Tensor<std::int16_t, Count>>,
    Constant<"weights", Tensor<std::int16_t, Count>>,
    Node<"loud", Taper<{12}>, "x", "weights">,
    Node<"quiet", Taper<{21}>, "x", "weights">,
    Node<"full", AutoScale, "loud">,
    Node<"raised", AutoScale, "quiet">,
    Node<"energy", Energy<{1, Count / 2 - 1}>, "x">,
    Output<"full:0">, Output<"full:1">, Output<"raised:0">, Output<"raised:1">, Output<"energy">> {};

struct Channels : Graph<
    Input<"x", Tensor<std::uint32_t, 13>>,
    Constant<"curve", Tensor<std::int16_t, 125>>,
    Node<"clean", NoiseReduction<{409, 15975, 983, 15401, 819, 10}>, "x">,
    Node<"even", Pcan<{6}>, "clean:0", "clean:1", "curve">,
    Node<"y", ChannelLog<{64, 3}>, "even">,
    Output<"y">> {};

template <class Layer>
struct OnIntegers : Graph<
    Input<"a", Tensor<std::int32_t, 3, 37>>,
    Input<"length", Tensor<std::int32_t, 37>>,
    Node<"y", Layer, "a", "length">,
    Output<"y">> {};
// clang-format on

TEST_CASE("the layers before and after a fixed-point transform") {
  check_against_reference<Samples<6>>();
  check_against_reference<Samples<166>>();
  check_against_reference<Channels>();
}

TEST_CASE("frames, and their sum") {
  check_against_reference<Single<std::int16_t, Framer<{21, 8, 16, Lead::nothing}>, Shape{2, 16}>>();
  check_against_reference<Single<QAsymmS8, Framer<{95, 19}>, Shape{19}>>();
  check_against_reference<Single<std::int16_t, OverlapAdd<{7}>, Shape{2, 3, 50}>>();
  check_against_reference<Single<float, OverlapAdd<{33}>, Shape{2, 70}>>();
}

TEST_CASE("what a front end does with plain integers and with pairs") {
  check_against_reference<OnIntegers<Div>>();
  check_against_reference<OnIntegers<Minimum>>();
  check_against_reference<OnIntegers<Less>>();
  check_against_reference<Single<std::int16_t, Cast<float>, Shape{71}>>();
  check_against_reference<Single<float, Cast<std::int8_t>, Shape{3, 37}>>();
  check_against_reference<Single<float, Slice<{{0, 1}, {129, 1}}>, Shape{129, 2}>>();
  check_against_reference<Single<float, Sum<{{2}}>, Shape{3, 43, 2}>>();
  check_against_reference<Single<float, ReduceMax<{{1}}>, Shape{67, 3}>>();
  check_against_reference<Single<float, MirrorPad<{{0, 9}, {0, 40}}>, Shape{2, 33}>>();
  check_against_reference<
      Single<QAsymmS8, MirrorPad<{{0, 2, 1, 0}, {1, 0, 3, 0}, Mirror::symmetric}>, Shape{2, 3, 5, 7}>>();
}

TEST_CASE("the quick root is exact around every kind of square") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  int wrong = 0;
  const auto check = [&](std::uint64_t root) {
    for (const std::uint64_t rest : {std::uint64_t{0}, root, 2 * root})
      wrong += detail::signal::whole_root(root * root + rest) == root ? 0 : 1;
  };
  for (std::uint64_t upper = 0; upper < 1 << 16; ++upper) {
    for (const std::uint64_t root : {upper, upper << 16, upper << 16 | 0xffff, random() >> (32 + upper % 32)})
      check(root);
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace ingot::test

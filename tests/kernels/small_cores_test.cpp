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

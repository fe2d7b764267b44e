// The kernels and tiles that `ingot tune` may choose, and that the cost model may never.
#include "kernels/cases.hpp"

#if defined(INGOT_SIMD) && !defined(INGOT_TEST_GPU)

namespace ingot::test {
namespace {

constexpr KernelTuning tuning_for(std::string_view set, KernelChoice choice) {
  KernelTuning tuning{.choice = choice};
  set.copy(tuning.instruction_set, set.size());
  return tuning;
}

// Returns `options` with a seeded one of the possible choices of `method`, or of `direct` if it has none.
template <class T, class Options>
constexpr Options with_choice(Options options, const Shape& input, const Shape& weights, KernelMethod method,
                              int seed) {
  using detail::MatrixTypes;
  const detail::MatrixKey key{detail::convolution_window(options, input, weights),
                              std::is_same_v<T, float>
                                  ? MatrixTypes{}
                                  : MatrixTypes::int8(ElementType::qsymm_s8, ElementType::qasymm_s8),
                              {},
                              std::is_same_v<Options, DepthwiseConv2dOptions>};
  Dice dice(seed);
  for (int trial = 0;; ++trial) {
    const bool gives_up = trial >= 200 && !key.needs_depthwise_kernel();  // which has no other method
    const KernelChoice choice{gives_up ? KernelMethod::direct : method, dice.between(1, 12),
                              dice.between(1, 8)};
    if (!detail::simd::is_possible(choice, key, detail::native_machine)) continue;
    options.tuning = tuning_for(instruction_set, choice);
    return options;
  }
}

template <class T, Geometry (*GeometryOf)(int), KernelMethod Method, int Seed>
struct Chosen {
  static constexpr Geometry g = GeometryOf(Seed);
  static constexpr Shape input = g.input;
  static constexpr Shape weights{g.outputs, g.kernel.height, g.kernel.width, input[3]};
  static constexpr auto options = with_choice<T>(options_of<Conv2dOptions>(g), input, weights, Method, Seed);
  using Model = Weighted<T, Conv2d<options>, input, weights, g.outputs>;
};

template <class T, int Seed>
struct ChosenDirect
    : Chosen<T, seeded_geometry, Seed % 3 == 0 ? KernelMethod::dense : KernelMethod::direct, Seed>::Model {};

constexpr Geometry winograd_geometry(int seed) {
  Dice dice(seed);
  return {{1, dice.between(6, 11), dice.between(6, 13), dice.between(12, 35)},
          dice.between(12, 70),
          {3, 3},
          {1, 1},
          {1, 1},
          same};
}

template <class T, int Seed>
struct ChosenWinograd
    : Chosen<T, winograd_geometry, Seed % 2 == 0 ? KernelMethod::winograd2 : KernelMethod::winograd4,
             Seed>::Model {};

template <class T, int Seed>
struct DepthwiseChoice {
  static constexpr Geometry g = seeded_geometry(Seed);
  static constexpr Shape input = g.input;
  static constexpr Shape weights{1, g.kernel.height, g.kernel.width, input[3]};
  static constexpr auto options =
      with_choice<T>(options_of<DepthwiseConv2dOptions>(g), input, weights, KernelMethod::depthwise, Seed);
  using Model = Weighted<T, DepthwiseConv2d<options>, input, weights, input[3]>;
};
template <class T, int Seed>
struct ChosenDepthwise : DepthwiseChoice<T, Seed>::Model {};

TEST_CASE_TEMPLATE("seeded choices on seeded shapes", T, float, QAsymmS8) {
  constexpr int first = std::is_same_v<T, float> ? 5000 : 6000;
  sweep<ChosenDirect, T, first, INGOT_SWEEP_SEEDS / 2>();
  sweep<ChosenDepthwise, T, first + 100, INGOT_SWEEP_SEEDS / 2>();
  sweep<ChosenWinograd, T, first + 200, INGOT_SWEEP_SEEDS / 4>();
}

template <KernelTuning Tuning>
constexpr std::string_view kernel_with =
    tested_steps<ConvCase<float, Shape{1, 8, 8, 16}, 16, {3, 3}, Conv2dOptions{.tuning = Tuning}>>[0].kernel;

TEST_CASE("a choice holds only where it was measured and is possible") {
  constexpr KernelChoice small{KernelMethod::direct, 3, 1};
  CHECK(kernel_with<tuning_for(instruction_set, small)>.starts_with("conv f32 3x"));
  CHECK(kernel_with<tuning_for("helium", small)> == kernel_with<KernelTuning{}>);
  CHECK(kernel_with<tuning_for(instruction_set, {KernelMethod::direct, 12, 8})> ==
        kernel_with<KernelTuning{}>);
}

}  // namespace
}  // namespace ingot::test

#endif

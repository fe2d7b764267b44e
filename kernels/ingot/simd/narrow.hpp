// Float 1x1 convolutions and fully connected layers with up to four output channels. Their vectors run along
// the input channels, and their lanes are added at the end.
#pragma once

#include "ingot/simd/epilogue.hpp"
#include "ingot/simd/plans/narrow.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixKey Key>
class Narrow {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr NarrowPlan plan{Key, native_machine};

  template <Form>
  INGOT_INLINE static void run(const MatrixJob<Key.types>& job, const auto& part) {
    const Output output = Output::of(job);
    float biases[4];
    for (int i = 0; i < 4; ++i) biases[i] = output.vectors->bias[i % channels];
    const Floats<4> bias = load<4>(biases);
    for_blocks<pixels, plan.rows>(
        part.row_blocks(ceil_div(pixels, plan.rows)), [&](int pixel, auto rows) INGOT_INLINE_LAMBDA {
          Floats<4> sums[1][1] = {{bias + products<rows>(job.input + std::ptrdiff_t{pixel} * depth,
                                                         static_cast<const float*>(job.weights))}};
          output.template finish<rows * channels>(sums, pixel * channels, 0);
        });
  }

 private:
  static constexpr int pixels = plan.window.y.output;
  static constexpr int depth = plan.window.input_channels;
  static constexpr int channels = plan.window.output_channels;
  static constexpr int lanes = plan.depth_lanes;
  static constexpr int chains = plan.panel_items < 8 ? 1 : 2;
  // Neighbouring pixels' results lie together, so it takes them all for one channel.
  using Output = FloatEpilogue<4, 1, Key.epilogue>;

  template <int Rows>
  INGOT_INLINE static Floats<4> products(const float* input, const float* weights) {
    constexpr int results = Rows * channels;
    Floats<lanes> sums[chains][results];
    repeat<chains * results>(
        [&](auto i) INGOT_INLINE_LAMBDA { sums[i / results][i % results] = Floats<lanes>(0.0F); });
    for_blocks<depth, 4 * lanes>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      constexpr int length = count;
      repeat<ceil_div(length, lanes) * results>([&](auto i) INGOT_INLINE_LAMBDA {
        constexpr int vector = i / results;
        constexpr int result = i % results;
        Floats<lanes>& sum = sums[vector % chains][result];
        const float* own = weights + (first + vector * lanes) * channels + result % channels * lanes;
        sum = Isa<lanes>::fma(load_vector<lanes, length>(input + result / channels * depth + first, vector),
                              Floats<lanes>::load_aligned(own), sum);
      });
    });
    Floats<4> quarters[4];
    repeat<4>([&](auto i) INGOT_INLINE_LAMBDA {
      Floats<lanes> sum = sums[0][i % results];
      if constexpr (chains == 2) sum += sums[1][i % results];
      quarters[i] = folded<lanes>(sum);
    });
    return xsimd::haddp(quarters);
  }

  template <int Lanes>
  INGOT_INLINE static Floats<4> folded(Floats<Lanes> value) {
    if constexpr (Lanes == 4) {
      return value;
    } else {
      float halves[Lanes];
      store<Lanes>(value, halves);
      return folded<Lanes / 2>(load<Lanes / 2>(halves) + load<Lanes / 2>(halves + Lanes / 2));
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Quantization at run time, and the way back to floats after a matrix kernel.
#pragma once

#include "ingot/layers/input_rounding.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct RangeLanes {
  static constexpr int lanes = max_lanes;
  static constexpr int count = 4 * lanes;
  using V = Floats<lanes>;

  static void widen(Extremes& range, const float* input, int size) {
    V lows[4] = {V(0.0F), V(0.0F), V(0.0F), V(0.0F)};
    V highs[4] = {V(0.0F), V(0.0F), V(0.0F), V(0.0F)};
    for (int first = 0; first < size; first += count) {
      INGOT_UNROLL
      for (int v = 0; v < 4; ++v) {
        const V value = without_nan(load<lanes>(input + first + v * lanes));
        lows[v] = Isa<lanes>::at_most(lows[v], value);
        highs[v] = Isa<lanes>::at_least(highs[v], value);
      }
    }
    float ends[2 * lanes];
    store<lanes>(xsimd::min(xsimd::min(lows[0], lows[1]), xsimd::min(lows[2], lows[3])), ends);
    store<lanes>(xsimd::max(xsimd::max(highs[0], highs[1]), xsimd::max(highs[2], highs[3])), ends + lanes);
    for (const float end : ends) range.add(end);
  }

  template <InputRounding How>
  static void round(const ByteGrid<How> grid, const float* input, int size, std::int8_t* output) {
    constexpr bool even = How == InputRounding::ties_to_even;
    const typename Isa<lanes>::Narrower narrower({even ? static_cast<std::int32_t>(grid.zero_point) : 0});
    const auto steps = [&](int at) INGOT_INLINE_LAMBDA {
      const V value = load<lanes>(input + at);
      if constexpr (even) {
        return xsimd::to_int(nearest_whole<lanes>(without_nan(Isa<lanes>::divide(value, V(grid.step)))));
      } else {
        const V moved = without_nan(Isa<lanes>::settled(value * grid.gain)) + grid.zero_point;
        return xsimd::to_int(Isa<lanes>::settled(moved) + times_sign_of<lanes>(V(0.49999997F), moved));
      }
    };
    for (int i = 0; i < size; i += count) {
      Isa<lanes>::template store_part<count>(
          narrower.template narrow<Bounds{}>(steps(i), steps(i + lanes), steps(i + 2 * lanes),
                                             steps(i + 3 * lanes)),
          0, output + i);
    }
  }

 private:
  INGOT_INLINE static V without_nan(V value) { return xsimd::select(xsimd::isnan(value), V(0.0F), value); }
};

// Turns the sums of some vectors of one pixel into floats, in their place. `zero_point` is what they still
// hold.
template <int Channels, int Lanes, Bounds Limits, bool Corrects>
INGOT_INLINE void scale_sums(float* pixel, Range vectors, float step,
                             [[maybe_unused]] std::int32_t zero_point, const float* scales,
                             const float* biases, [[maybe_unused]] const std::int32_t* totals) {
  for_blocks<Channels, Lanes>(vectors, [&](int first, auto count) INGOT_INLINE_LAMBDA {
    Ints<Lanes> sums = bits_of<Lanes>(load<Lanes, count>(pixel + first));
    if constexpr (Corrects) sums -= load<Lanes, count>(totals + first) * Ints<Lanes>(zero_point);
    store<Lanes, count>(
        bound<Lanes, Limits>(Isa<Lanes>::fma(xsimd::to_float(sums), load<Lanes, count>(scales + first) * step,
                                             load<Lanes, count>(biases + first))),
        pixel + first);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

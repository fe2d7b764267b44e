// Products of one vector with rows that are not packed. Such products read each operand once, so packing
// would not pay.
#pragma once

#include "ingot/simd/transcendental.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// exp(x) for x up to 0. It is 0 where it no longer counts beside 1, which keeps denormal numbers out of later
// products.
template <int Lanes>
INGOT_INLINE Floats<Lanes> share_of(Floats<Lanes> x) {
  return xsimd::select(x < Floats<Lanes>(-64.0F), Floats<Lanes>(0.0F), Exponential<Lanes>(x).normal());
}

// It has the members that common/attention.hpp asks for.
struct VectorRows {
  template <int Depth, int Stride>
  static void dots(const float* vector, const float* rows, int count, float* products) {
    constexpr int lanes = min(lanes_for(Depth), 8);
    for (int first = 0; first < count; first += lanes) {
      const float* own[lanes];
      Floats<lanes> sums[lanes];
      INGOT_UNROLL
      for (int r = 0; r < lanes; ++r) {
        own[r] = rows + min(first + r, count - 1) * Stride;
        sums[r] = Floats<lanes>(0.0F);
      }
      for_blocks<Depth, lanes>([&](int at, auto width) INGOT_INLINE_LAMBDA {
        const Floats<lanes> part = load<lanes, width>(vector + at);
        INGOT_UNROLL
        for (int r = 0; r < lanes; ++r)
          sums[r] = Isa<lanes>::fma(part, load<lanes, decltype(width)::value>(own[r] + at), sums[r]);
      });
      float totals[lanes];
      store<lanes>(xsimd::haddp(sums), totals);
      if (first + lanes <= count)
        __builtin_memcpy(products + first, totals, sizeof totals);
      else
        __builtin_memcpy(products + first, totals, (count - first) * sizeof(float));
    }
  }

  // `values` has room for whole vectors.
  static float exponentiate(float* values, int count, float peak) {
    constexpr int lanes = max_lanes;
    for (int i = count; i % lanes != 0; ++i) values[i] = peak;
    for (int i = 0; i < count; i += lanes)
      store<lanes>(share_of<lanes>(load<lanes>(values + i) - peak), values + i);
    for (int i = count; i % lanes != 0; ++i) values[i] = 0;
    Floats<lanes> sums(0.0F);
    for (int i = 0; i < count; i += lanes) sums += load<lanes>(values + i);
    float parts[lanes];
    store<lanes>(sums, parts);
    float total = 0;
    for (const float part : parts) total += part;
    return total;
  }

  template <int Width, int Stride>
  static void combine(const float* weights, const float* rows, int count, float factor, float* output) {
    constexpr int lanes = lanes_for(Width);
    for_blocks<Width, 8 * lanes>([&](int first, auto width) INGOT_INLINE_LAMBDA {
      constexpr int size = decltype(width)::value;
      constexpr int vectors = ceil_div(size, lanes);
      Floats<lanes> sums[vectors];
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) sums[v] = Floats<lanes>(0.0F);
      for (int row = 0; row < count; ++row) {
        const Floats<lanes> weight(weights[row]);
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v)
          sums[v] =
              Isa<lanes>::fma(weight, load_vector<lanes, size>(rows + row * Stride + first, v), sums[v]);
      }
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) store_vector<lanes, size>(sums[v] * factor, output + first, v);
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

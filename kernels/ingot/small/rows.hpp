// Products of one vector with rows that are not packed, for small cores.
#pragma once

#include "ingot/small/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

INGOT_INLINE float sum_of_lanes(Floats value) {
  float sum = FloatLanes::lane(value, 0);
  INGOT_UNROLL
  for (int lane = 1; lane < FloatLanes::count; ++lane) sum += FloatLanes::lane(value, lane);
  return sum;
}

// It has the members that common/attention.hpp asks for.
struct LaneRows {
  using F = FloatLanes;

  template <int Depth, int Stride>
  static void dots(const float* vector, const float* rows, int count, float* products) {
    const auto multiply = [&](int first, auto height) INGOT_INLINE_LAMBDA {
      constexpr int size = decltype(height)::value;
      Floats sums[size];
      INGOT_UNROLL
      for (int r = 0; r < size; ++r) sums[r] = constant(0);
      each_vector<F, Depth>([&](int at, auto width) INGOT_INLINE_LAMBDA {
        const Floats part = F::load<width>(vector + at);
        INGOT_UNROLL
        for (int r = 0; r < size; ++r)
          sums[r] = F::multiply_add(sums[r], part,
                                    F::load<decltype(width)::value>(rows + (first + r) * Stride + at));
      });
      INGOT_UNROLL
      for (int r = 0; r < size; ++r) products[first + r] = sum_of_lanes(sums[r]);
    };
    int first = 0;
    for (; first + 4 <= count; first += 4) multiply(first, Int<4>{});
    for (; first < count; ++first) multiply(first, Int<1>{});
  }

  // `values` has room for whole vectors.
  static float exponentiate(float* values, int count, float peak) {
    for (int i = count; i % F::count != 0; ++i) values[i] = peak;
    for (int i = 0; i < count; i += F::count) F::store(exponential(F::load(values + i) - peak), values + i);
    float total = 0;
    for (int i = 0; i < count; ++i) total += values[i];
    return total;
  }

  template <int Width, int Stride>
  static void combine(const float* weights, const float* rows, int count, float factor, float* output) {
    for_blocks<Width, F::count == 1 ? 8 : 16>([&](int first, auto width) INGOT_INLINE_LAMBDA {
      constexpr int size = decltype(width)::value;
      constexpr int vectors = ceil_div(size, F::count);
      Floats sums[vectors];
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) sums[v] = constant(0);
      const float* row = rows + first;
      for (int i = 0; i < count; ++i, row += Stride) {
        repeat<vectors>([&](auto v) INGOT_INLINE_LAMBDA {
          sums[v] = F::multiply_add(sums[v], F::load<min(size - v * F::count, F::count)>(row + v * F::count),
                                    weights[i]);
        });
      }
      repeat<vectors>([&](auto v) INGOT_INLINE_LAMBDA {
        F::store<min(size - v * F::count, F::count)>(sums[v] * factor, output + first + v * F::count);
      });
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

#pragma once

#include "ingot/simd/transcendental.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Rows, int Depth>
void softmax(const float* input, float beta, float* output) {
  constexpr int lanes = lanes_for(Depth);
  using Vector = Floats<lanes>;
  for (int row = 0; row < Rows; ++row, input += Depth, output += Depth) {
    float spread[lanes];
    Vector largest(input[0]);
    for (int i = 0; i + lanes <= Depth; i += lanes) largest = xsimd::max(largest, load<lanes>(input + i));
    largest.store_unaligned(spread);
    float peak = input[0];
    for (const float value : spread) peak = max(peak, value);
    for (int i = Depth / lanes * lanes; i < Depth; ++i) peak = max(peak, input[i]);

    Vector sums(0.0F);
    float sum = 0;
    for_blocks<Depth, lanes>([&](int first, auto count) {
      const Vector exponentials = exp<lanes>((load<lanes, count>(input + first) - peak) * beta);
      store<lanes, count>(exponentials, output + first);
      if constexpr (count == lanes)
        sums += exponentials;
      else
        for (int i = 0; i < count; ++i) sum += output[first + i];
    });
    sums.store_unaligned(spread);
    for (const float value : spread) sum += value;

    const Vector scale(1 / sum);
    for_blocks<Depth, lanes>([&](int first, auto count) {
      store<lanes, count>(load<lanes, count>(output + first) * scale, output + first);
    });
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

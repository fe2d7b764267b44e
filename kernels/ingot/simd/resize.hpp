// Bilinear interpolation of one pixel's channels, with CpuRef's bits for int8 and uint8.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Corner i has the weights `y[i % 2]` and `x[i / 2]`.
template <int Channels, class T, class Weight>
INGOT_INLINE void interpolate(const Weight* y, const Weight* x, const T* const (&corners)[4], T* output) {
  constexpr int lanes = Channels >= max_lanes ? max_lanes : 4;
  constexpr int count = min(lanes, Channels);
  using I = Ints<lanes>;
  using V = Wide<lanes, Weight>;
  const typename Isa<lanes>::Narrower narrow({0});
  // The last vector overlaps the one before it.
  for (int block = 0; block < Channels; block += lanes) {
    const int first = min(block, Channels - count);
    V sum(Weight{});
    INGOT_UNROLL
    for (int term = 0; term < 4; ++term) {
      const int i = term < 2 ? 1 - term : term;
      if constexpr (std::is_same_v<T, std::uint8_t>) {
        const I bytes = load<lanes, count>(reinterpret_cast<const std::int8_t*>(corners[i]) + first) & I(255);
        sum = Isa<lanes>::fma(xsimd::to_float(bytes) * y[i % 2], V(x[i / 2]), sum);
      } else {
        sum += load<lanes, count>(corners[i] + first) * V(y[i % 2] * x[i / 2]);
      }
    }
    if constexpr (std::is_same_v<T, float>)
      store<lanes, count>(sum, output + first);
    else if constexpr (std::is_same_v<T, std::int8_t>)
      store<lanes, count>((sum + I(1 << 19) + (sum >> 31)) >> 20, narrow, output + first);
    else
      store<lanes, count>(xsimd::to_int(sum + 0.5F) << 24 >> 24, narrow,
                          reinterpret_cast<std::int8_t*>(output) + first);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Bilinear resizing for small cores. The corners of a pixel go down, then across.
#pragma once

#include "ingot/small/lanes.hpp"
#include "ingot/small/plans/resize.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <int Channels, class T>
INGOT_INLINE void interpolate(const Neighbours<T> y, const Neighbours<T> x, const T* const (&corners)[4],
                              T* output) {
  using L = Lanes<T>;
  const auto weight = [&](int i) { return y.weights[i % 2] * x.weights[i / 2]; };
  const typename Between<T>::Weight weights[] = {weight(0), weight(1), weight(2), weight(3)};
  each_vector<L, Channels, false>([&](int first, auto count) INGOT_INLINE_LAMBDA {
    const auto at = [&](int i) INGOT_INLINE_LAMBDA { return L::template load<count>(corners[i] + first); };
    typename L::Vector result;
    if constexpr (sizeof(T) == 2) {
      // The sum has 36 bits, so its lowest 10 are added up on their own.
      const auto top = at(0) * x.weights[0] + at(2) * x.weights[1];
      const auto bottom = at(1) * x.weights[0] + at(3) * x.weights[1];
      const auto high = (top >> 10) * y.weights[0] + (bottom >> 10) * y.weights[1];
      const auto low = (top & 1023) * y.weights[0] + (bottom & 1023) * y.weights[1];
      result = (high + ((low + ((high + (low >> 10)) >> 31)) >> 10) + 512) >> 10;
    } else {
      result = at(0) * weights[0] + at(1) * weights[1] + at(2) * weights[2] + at(3) * weights[3];
      if constexpr (sizeof(T) == 1) result = (result + (result >> 31) + (1 << 19)) >> 20;
    }
    L::template store<count>(result, output + first);
  });
}

// TFLite computes uint8 in floats. Integers give the same result unless it lies very near a tie, and there
// `in_floats(channel)` decides.
template <int Channels>
INGOT_INLINE void interpolate(const Neighbours<std::uint8_t>& y, const Neighbours<std::uint8_t>& x,
                              const std::uint8_t* const (&corners)[4], std::uint8_t* output, auto in_floats) {
  constexpr int bits = 21;
  constexpr int excess = 2 * Neighbours<std::uint8_t>::bits - bits;
  std::uint32_t weights[4];
  INGOT_UNROLL
  for (int i = 0; i < 4; ++i)
    weights[i] = static_cast<std::uint32_t>(std::int64_t{y.fine[i % 2]} * x.fine[i / 2] >> excess);
  const std::uint32_t doubt = (y.is_coarse & x.is_coarse) != 0 ? 0 : 1 << (bits - 9);
  INGOT_UNROLL_BY(2)
  for (int channel = 0; channel < Channels; ++channel) {
    std::uint32_t sum = (1 << (bits - 1)) + doubt / 2;
    INGOT_UNROLL
    for (int i = 0; i < 4; ++i) sum += corners[i][channel] * weights[i];
    if (sum % (1 << bits) < doubt) [[unlikely]]
      output[channel] = in_floats(channel);
    else
      output[channel] = static_cast<std::uint8_t>(sum >> bits);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

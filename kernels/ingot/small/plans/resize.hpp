// The tables of small/resize.hpp.
#pragma once

#include "ingot/layers/resize.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// One output row's or column's neighbours. For uint8 it also has their weights in fixed point.
template <class T>
struct Neighbours : Between<T> {
  static constexpr Neighbours of(const Between<T>& between) { return {between}; }
};

template <>
struct Neighbours<std::uint8_t> : Between<std::uint8_t> {
  static constexpr int bits = 29;
  std::int32_t fine[2];
  std::int32_t is_coarse;  // the weights have so few bits that float arithmetic with them is exact

  static constexpr Neighbours of(const Between<std::uint8_t>& between) {
    Neighbours own{between, {}, 1};
    for (const int i : {0, 1}) {
      own.fine[i] = static_cast<std::int32_t>(round_to_integer(double{between.weights[i]} * (1 << bits)));
      if (floor(between.weights[i] * 128) != between.weights[i] * 128) own.is_coarse = 0;
    }
    return own;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

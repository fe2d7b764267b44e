// The activations that only limit a value, and so can be an option of the layer before them.
#pragma once

#include <cstdint>
#include <limits>

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA {

enum class Clamp : std::uint8_t { none, relu, relu6, relu_n1_to_1, relu_0_to_1 };

inline constexpr Clamp relu = Clamp::relu;
inline constexpr Clamp relu6 = Clamp::relu6;
inline constexpr Clamp relu_n1_to_1 = Clamp::relu_n1_to_1;
inline constexpr Clamp relu_0_to_1 = Clamp::relu_0_to_1;

namespace detail {

struct Bounds {
  static constexpr float unbounded = std::numeric_limits<float>::max();
  float low = -unbounded;
  float high = unbounded;

  [[nodiscard]] constexpr bool has_low() const { return low > -unbounded; }
  [[nodiscard]] constexpr bool has_high() const { return high < unbounded; }
  // Every negative value gives the same result, so their rounding cannot matter.
  [[nodiscard]] constexpr bool rectifies() const { return low == 0; }

  constexpr float operator()(float value) const {
    if (has_low()) value = max(value, low);
    return has_high() ? min(value, high) : value;
  }
  // One clamp that equals this one followed by `next`. Every Clamp's range holds 0, so they overlap.
  [[nodiscard]] constexpr Bounds then(Bounds next) const {
    return {max(low, next.low), min(high, next.high)};
  }
};

constexpr Bounds bounds_of(Clamp activation) {
  switch (activation) {
    case Clamp::relu:
      return {0, Bounds::unbounded};
    case Clamp::relu6:
      return {0, 6};
    case Clamp::relu_n1_to_1:
      return {-1, 1};
    case Clamp::relu_0_to_1:
      return {0, 1};
    case Clamp::none:
      break;
  }
  return {};
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

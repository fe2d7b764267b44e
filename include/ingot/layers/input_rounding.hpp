// How TFLite's hybrid layers round a float vector to 8 bits, in a range that they find as they run.
#pragma once

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA {

enum class InputRounding : std::uint8_t { none, symmetric, asymmetric };

namespace detail {

// Ties go away from zero.
constexpr float whole_steps(float value) {
  return static_cast<float>(static_cast<std::int32_t>(value + (value < 0 ? -0.49999997F : 0.49999997F)));
}

// Writes the real values that the 8 bits stand for.
template <InputRounding How, int Count>
void round_to_bytes(const float* values, float* rounded) {
  float low = 0;
  float high = 0;
  for (int i = 0; i < Count; ++i) {
    low = min(low, values[i]);
    high = max(high, values[i]);
  }
  constexpr bool symmetric = How == InputRounding::symmetric;
  const float reach = max(symmetric ? max(high, -low) : high - low, 1e-30F);
  const float step = quotient(reach, symmetric ? 127 : 255);
  const float gain = symmetric ? quotient(127.0F, reach) : quotient(1.0F, step);
  const float zero_point = symmetric ? 0 : whole_steps(-128 - low * gain);
  for (int i = 0; i < Count; ++i) {
    const float steps = values[i] * gain + zero_point;
    rounded[i] = steps == steps ? (whole_steps(clamp(steps, -128.0F, 127.0F)) - zero_point) * step : steps;
  }
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

// How layers round floats to 8 bits, in a range that they find as they run.
#pragma once

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA {

enum class InputRounding : std::uint8_t {
  none,
  symmetric,  // these two are TFLite's
  asymmetric,
  ties_to_even  // as ONNX's DynamicQuantizeLinear
};

namespace detail {

// Ties go away from zero.
constexpr float whole_steps(float value) {
  return static_cast<float>(static_cast<std::int32_t>(value + (value < 0 ? -0.49999997F : 0.49999997F)));
}

// The range of some floats and of 0. It leaves out NaN.
struct Extremes {
  float low = 0;
  float high = 0;

  constexpr void add(float value) {
    low = min(low, value);
    high = max(high, value);
  }
};

// The 256 values that such a range is rounded to.
template <InputRounding How>
struct ByteGrid {
  static constexpr bool symmetric = How == InputRounding::symmetric;
  float step;
  float gain;
  float zero_point;

  static ByteGrid of(Extremes range) {
    const float reach = max(symmetric ? max(range.high, -range.low) : range.high - range.low, 1e-30F);
    const float step = quotient(reach, symmetric ? 127 : 255);
    const float gain = symmetric ? quotient(127.0F, reach) : quotient(1.0F, step);
    if constexpr (How == InputRounding::ties_to_even)
      return {step, gain, round_to_even(min(255.0F, quotient(-range.low, step))) - 128};
    else
      return {step, gain, symmetric ? 0 : whole_steps(min(127.0F, -128 - product(range.low, gain)))};
  }

  // Returns a whole number from -128 to 127. NaN becomes the zero point.
  [[nodiscard]] float operator()(float value) const {
    const float steps = How == InputRounding::ties_to_even ? round_to_even(quotient(value, step)) + zero_point
                                                           : product(value, gain) + zero_point;
    return steps == steps ? whole_steps(clamp(steps, -128.0F, 127.0F)) : zero_point;
  }
};

// Writes the real values that the 8 bits stand for.
template <InputRounding How, int Count>
void round_to_bytes(const float* values, float* rounded) {
  Extremes range;
  for (int i = 0; i < Count; ++i) range.add(values[i]);
  const auto grid = ByteGrid<How>::of(range);
  for (int i = 0; i < Count; ++i) {
    const float value = values[i];
    rounded[i] = value == value ? (grid(value) - grid.zero_point) * grid.step : value;
  }
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

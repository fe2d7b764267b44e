// Transcendental functions in fixed point, with the roundings of TFLite's kernels. Qm.n has m integer and
// n fraction bits.
#pragma once

#include "ingot/core/fixed_point.hpp"
#include "ingot/core/inlining.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr std::int32_t to_q31(double value) { return saturate_to_int32(round_to_integer(value * 0x1p31)); }

// Numbers of 32 bits.
struct Q31 {
  using Value = std::int32_t;
  static constexpr int bits = 31;

  static constexpr Value constant(std::int32_t q31) { return q31; }
  static constexpr Value multiply(Value a, Value b) { return multiply_q31(a, b); }
  static constexpr Value halve(Value value, int times) { return rounding_shift_right(value, times); }
  static constexpr Value enlarge(Value value, int times) { return saturating_shift_left(value, times); }
  static constexpr Value add(Value a, Value b) { return saturate_to_int32(std::int64_t{a} + b); }
};

// Numbers of 16 bits in an int32_t, or in each lane of a vector of them. Nothing here branches.
template <class V>
struct Q15 {
  using Value = V;
  static constexpr int bits = 15;

  INGOT_INLINE static constexpr V constant(std::int32_t q31) {
    return V(min<std::int32_t>(rounding_shift_right(q31, 16), INT16_MAX));
  }
  INGOT_INLINE static constexpr V multiply(V a, V b) { return (a * b + V(1 << 14)) >> 15; }
  INGOT_INLINE static constexpr V halve(V value, int times) {
    return (value + V(1 << (times - 1)) + (value >> 31)) >> times;
  }
  INGOT_INLINE static constexpr V enlarge(V value, int times) { return saturate(value * V(1 << times)); }
  INGOT_INLINE static constexpr V add(V a, V b) { return saturate(a + b); }

  INGOT_INLINE static constexpr V saturate(V value) {
    const V above = V(INT16_MAX) - value;
    const V below = value - V(INT16_MIN);
    return value + (above & (above >> 31)) - (below & (below >> 31));
  }
};

// `if_negative` where `test` is negative, and `otherwise` elsewhere.
template <class V>
INGOT_INLINE constexpr V by_sign(V test, V if_negative, V otherwise) {
  return otherwise ^ ((if_negative ^ otherwise) & (test >> 31));
}

// exp(x) in Q0, for x <= 0 with `whole` integer bits: a polynomial on the last quarter, and a factor per
// higher bit.
template <class Q, class V = typename Q::Value>
INGOT_INLINE constexpr V fixed_point_exp(V x, int whole) {
  constexpr std::int32_t centre = to_q31(exp(-0.125));
  constexpr std::int32_t third = to_q31(1.0 / 3);
  constexpr std::int32_t factors[] = {to_q31(exp(-0.25)), to_q31(exp(-0.5)), to_q31(exp(-1)), to_q31(exp(-2)),
                                      to_q31(exp(-4)),    to_q31(exp(-8)),   to_q31(exp(-16))};
  const int quarter_bit = Q::bits - whole - 2;
  const std::int32_t quarter = std::int32_t{1} << quarter_bit;
  const V fraction = (x & V(quarter - 1)) - V(quarter);
  const V t = fraction * V(1 << whole) + Q::constant(1 << 28);  // the distance from -1/8
  const V t2 = Q::multiply(t, t);
  const V t3_and_t4 = Q::halve(Q::multiply(t2, t2), 2) + Q::multiply(t2, t);
  const V higher = Q::halve(Q::multiply(t3_and_t4, Q::constant(third)) + t2, 1);
  V result = Q::add(Q::constant(centre), Q::multiply(Q::constant(centre), t + higher));
  for (int bit = 0; bit < min(whole + 2, 7); ++bit) {
    const V is_set = V(0) - ((fraction - x) & V(quarter << bit));
    result = by_sign(is_set, Q::multiply(result, Q::constant(factors[bit])), result);
  }
  if (whole > 5) result = by_sign(x + V(quarter << 7), V(0), result);
  return by_sign(x, result, Q::constant(INT32_MAX));
}

// 2 / (1 + x) in Q2, for x in Q0 from 0 to 1, by three of Newton's steps.
template <class Q, class V = typename Q::Value>
INGOT_INLINE constexpr V twice_reciprocal(V x) {
  constexpr std::int32_t intercept = to_q31(48.0 / 17 / 4);
  constexpr std::int32_t slope = to_q31(-32.0 / 17 / 4);
  const V half = (x >> 1) + Q::constant(1 << 30);
  V estimate = Q::constant(intercept) + Q::multiply(half, Q::constant(slope));
  for (int round = 0; round < 3; ++round) {
    estimate =
        estimate + Q::enlarge(Q::multiply(estimate, Q::constant(1 << 29) - Q::multiply(half, estimate)), 2);
  }
  return estimate;
}

// From Q3.12 to Q0.15.
template <class V>
INGOT_INLINE constexpr V fixed_point_sigmoid(V x) {
  using Q = Q15<V>;
  const V upper = Q::enlarge(twice_reciprocal<Q>(fixed_point_exp<Q>(by_sign(x, x, V(0) - x), 3)), 1);
  return by_sign(x, V(INT16_MAX) - upper, by_sign(V(0) - x, upper, V(1 << 14)));
}

// From 16 bits, `whole` of them integer bits, to Q0.15.
template <class V>
INGOT_INLINE constexpr V fixed_point_tanh(V x, int whole) {
  using Q = Q15<V>;
  const V decay = fixed_point_exp<Q>(by_sign(x, x, V(0) - x), whole + 1);
  const V size = Q::enlarge(twice_reciprocal<Q>(decay) - V(1 << 13), 2);
  return by_sign(x, V(0) - size, by_sign(V(0) - x, size, V(0)));
}

// 1 / sqrt(value), by five of Newton's steps with three integer bits.
constexpr Rescale inverse_square_root(std::int32_t value) {
  if (value <= 1) return {INT32_MAX, 0};
  int shift = -11;
  for (; value >= 1 << 29; value /= 4) --shift;
  for (; value < 1 << 27; value *= 4) ++shift;
  const std::int32_t half_value = rounding_shift_right(value / 2, 1);
  std::int32_t x = 1 << 28;
  for (int round = 0; round < 5; ++round) {
    const std::int32_t cube = saturating_shift_left(multiply_q31(multiply_q31(x, x), x), 6);
    x = saturating_shift_left(multiply_q31(3 << 27, x) - multiply_q31(half_value, cube), 3);
  }
  constexpr std::int32_t sqrt_half_q31 = 1518500250;
  return {saturating_shift_left(multiply_q31(x, sqrt_half_q31), max(shift, 0)), min(shift, 0)};
}

// A function of 16-bit values is a table of this many knots, with straight lines between them.
inline constexpr int knot_count = 513;

// `function` from `low` to `high`, times `gain`. Each knot shares its segment's error with the midpoint.
constexpr std::int16_t knot_of(auto function, float low, float high, float gain, int index) {
  const float step = settled((high - low) / 512);
  const auto start = [&](int knot) { return settled(low + product(static_cast<float>(knot), step)); };
  const auto at = [&](float x) { return product(settled(function(settled(x))), gain); };
  std::int64_t knot = round_to_integer(at(index == 512 ? high : start(index)));
  if (index < 512) {
    const std::int64_t chord = round_to_integer((at(start(index + 1)) + static_cast<float>(knot)) / 2);
    knot -= round_to_integer(static_cast<double>(chord - round_to_integer(at(start(index) + step / 2))) / 2);
  }
  return static_cast<std::int16_t>(clamp<std::int64_t>(knot, INT16_MIN, INT16_MAX));
}

constexpr std::int16_t between_knots(const std::int16_t* knots, std::int32_t value) {
  const std::int16_t* pair = knots + 256 + (clamp<std::int32_t>(value, INT16_MIN, INT16_MAX) >> 7);
  const std::int32_t offset = clamp<std::int32_t>(value, INT16_MIN, INT16_MAX) & 127;
  return static_cast<std::int16_t>(pair[0] + (((pair[1] - pair[0]) * offset + 64) >> 7));
}

}  // namespace ingot::inline INGOT_ISA::detail

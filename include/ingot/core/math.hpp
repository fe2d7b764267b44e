// Maths for constant expressions. Tables are built with these rather than <cmath>, so that every
// compiler and target gets the same bits.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
// Lets a NaN through.
template <class T>
constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
template <class T>
constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}
template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

// To the nearest integer, ties away from zero. Saturates at 2^40, and takes NaN to 0.
constexpr std::int64_t round_to_integer(double value) {
  if (value != value) return 0;
  const double bounded = clamp(value, -0x1p40, 0x1p40);
  const auto whole = static_cast<std::int64_t>(bounded);
  const double rest = bounded - static_cast<double>(whole);
  return whole + (rest >= 0.5 ? 1 : 0) - (rest <= -0.5 ? 1 : 0);
}

// exp(x) - 1 by its series, for |x| up to 0.5.
constexpr double expm1_near_zero(double x) {
  double sum = 0;
  for (int term = 16; term >= 1; --term) sum = (1 + sum) * x / term;
  return sum;
}

// Saturates at exp(80), which a float still holds.
constexpr double exp(double x) {
  if (x < -120) return 0;
  constexpr double ln2 = 0.6931471805599453;
  x = min(x, 80.0);
  const std::int64_t doublings = round_to_integer(x / ln2);
  const auto power = __builtin_bit_cast(double, static_cast<std::uint64_t>(1023 + doublings) << 52);
  return (1 + expm1_near_zero(x - static_cast<double>(doublings) * ln2)) * power;
}

constexpr double expm1(double x) { return x > -0.5 && x < 0.5 ? expm1_near_zero(x) : exp(x) - 1; }

constexpr double tanh(double x) {
  const double grown = expm1(2 * x);
  return grown / (grown + 2);
}

// For positive, finite x.
constexpr double sqrt(double x) {
  auto root =
      __builtin_bit_cast(double, (__builtin_bit_cast(std::uint64_t, x) >> 1) + (std::uint64_t{1023} << 51));
  for (int round = 0; round < 5; ++round) root = (root + x / root) / 2;
  return root;
}

constexpr double erfc_of_positive(double x) {
  if (x > 11) return 0;
  const double gaussian = exp(-x * x) * 0.5641895835477563;  // 1 / sqrt(pi)
  if (x < 2.5) {
    double series = 1;
    for (int term = 48; term >= 1; --term) series = 1 + series * 2 * x * x / (2 * term + 1);
    return 1 - 2 * x * gaussian * series;
  }
  double fraction = x;
  for (int term = 48; term >= 1; --term) fraction = x + 0.5 * term / fraction;
  return gaussian / fraction;
}

constexpr double erfc(double x) { return x < 0 ? 2 - erfc_of_positive(-x) : erfc_of_positive(x); }

}  // namespace ingot::inline INGOT_ISA::detail

// Maths for constant expressions. Tables are built with these rather than <cmath>, so that every
// compiler and target gets the same bits.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr double pi = 3.141592653589793;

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

#if defined(__SSE2__)
#define INGOT_FLOAT_OPERAND "+x"
#elif defined(__aarch64__)
#define INGOT_FLOAT_OPERAND "+w"
#elif (defined(__arm__) && !defined(__ARM_FP)) || (defined(__riscv) && !defined(__riscv_flen))
#define INGOT_FLOAT_OPERAND "+r"
#else
#define INGOT_FLOAT_OPERAND "+m"
#endif

// The value as it is rounded now. Neither a fused multiply-add nor -ffast-math can merge what computed it
// with what uses it.
template <class Real>
constexpr Real settled(Real value) {
  if (std::is_constant_evaluated()) return value;
#if defined(__arm__) && defined(__ARM_FP)
  if constexpr (std::is_same_v<Real, float>) {
    asm("" : "+t"(value));
    return value;
  }
#endif
  asm("" : INGOT_FLOAT_OPERAND(value));
  return value;
}

// a * b, rounded on its own.
constexpr float product(float a, float b) { return settled(a * b); }

// a / b, which -ffast-math would make a product with 1 / b.
template <class Real>
constexpr Real quotient(Real a, std::type_identity_t<Real> b) {
#if defined(__arm__) && defined(__ARM_FP)
  if constexpr (std::is_same_v<Real, float>) {
    if (!std::is_constant_evaluated()) asm("" : "+t"(a), "+t"(b));
    return settled(a / b);
  }
#endif
  if (!std::is_constant_evaluated()) asm("" : INGOT_FLOAT_OPERAND(a), INGOT_FLOAT_OPERAND(b));
  return settled(a / b);
}

#undef INGOT_FLOAT_OPERAND

// No value of the type is larger. Under -ffinite-math-only, an infinity that the compiler sees is undefined.
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();
#if !__FINITE_MATH_ONLY__
template <>
inline constexpr float highest<float> = std::numeric_limits<float>::infinity();
#endif

constexpr float floor(float x) {
  if (!(x > -0x1p23F && x < 0x1p23F)) return x;
  const auto whole = static_cast<float>(static_cast<std::int32_t>(x));
  return whole > x ? whole - 1 : whole;
}

// Ties go to the even number.
constexpr float round_to_even(float x) {
  const float below = floor(x);
  const float rest = settled(x - below);
  return rest > 0.5F || (rest == 0.5F && floor(below / 2) != below / 2) ? below + 1 : below;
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

// For positive, finite, normal x.
constexpr double log(double x) {
  const int exponent =
      static_cast<int>(__builtin_bit_cast(std::uint64_t, x * 1.4142135623730951) >> 52) - 1023;
  const double near_one = x * __builtin_bit_cast(double, static_cast<std::uint64_t>(1023 - exponent) << 52);
  const double ratio = (near_one - 1) / (near_one + 1);
  double series = 0;
  for (int term = 23; term >= 1; term -= 2) series = series * ratio * ratio + 1.0 / term;
  return 2 * ratio * series + exponent * 0.6931471805599453;
}

constexpr double sin(double x) {
  constexpr double turn = 2 * pi;
  x = clamp(x - static_cast<double>(round_to_integer(x / turn)) * turn, -4.0, 4.0);
  double series = 1;
  for (int term = 30; term >= 2; term -= 2) series = 1 - series * x * x / (term * (term + 1));
  return x * series;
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

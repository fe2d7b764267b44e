// Float functions in lanes, each within 1e-6 of its value. The C library would take ten times as long.
#pragma once

#include "ingot/layers/activation.hpp"
#include "ingot/small/epilogue.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

using Floats = FloatLanes::Vector;

INGOT_INLINE Floats constant(float value) { return FloatLanes::broadcast(value); }

// The constant term comes first.
INGOT_INLINE Floats polynomial([[maybe_unused]] Floats x, float first, auto... higher) {
  if constexpr (sizeof...(higher) == 0)
    return constant(first);
  else
    return FloatLanes::multiply_add(constant(first), polynomial(x, higher...), x);
}

// exp(x) = 2^exponent * (1 + rest)
struct Exponential {
  FloatLanes::Bits exponent;
  Floats rest;

  INGOT_INLINE static Exponential of(Floats x) {
    using F = FloatLanes;
    constexpr float rounder = 0x1.8p23F;  // a sum with it has the nearest integer in its low bits
    const Floats sum = F::settled(F::multiply_add(constant(rounder), x, constant(1.44269504F)));
    const Floats doublings = F::settled(sum - rounder);
    const Floats r = F::multiply_add(F::settled(F::multiply_add(x, doublings, constant(-ln2_high))),
                                     doublings, constant(-ln2_low));
    return {__builtin_bit_cast(F::Bits, sum) - __builtin_bit_cast(std::int32_t, rounder),
            F::multiply_add(r, r * r, polynomial(r, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720))};
  }
  INGOT_INLINE static Floats power_of_two(FloatLanes::Bits exponent) {
    return __builtin_bit_cast(Floats, (exponent + 127) << 23);
  }
};

// The power of two comes in two halves, so that the result overflows and underflows where it should.
INGOT_INLINE Floats exponential(Floats x) {
  const auto [exponent, rest] = Exponential::of(bound<Bounds{least_exponent, 89}>(x));
  const Floats first = Exponential::power_of_two(exponent >> 1);
  return FloatLanes::settled(FloatLanes::multiply_add(first, first, rest)) *
         Exponential::power_of_two(exponent - (exponent >> 1));
}

INGOT_INLINE Floats sigmoid(Floats x) {
  const Floats decay = exponential(-FloatLanes::magnitude(x));
  return FloatLanes::ratio(if_less(x, constant(0), decay, constant(1)), decay + 1.0F);
}

INGOT_INLINE Floats hyperbolic_tangent(Floats x) {
  x = bound<Bounds{-10, 10}>(x);
  const auto even = [square = x * x](const float(&c)[4])
                        INGOT_INLINE_LAMBDA { return polynomial(square, 1.0F, c[0], c[1], c[2], c[3]); };
  return bound<Bounds{-1, 1}>(FloatLanes::ratio(x * even(tanh_above), even(tanh_below)));
}

// A sigmoid whose error is small against 1, but not against a result near 0.
INGOT_INLINE Floats gate(Floats x) {
  return FloatLanes::multiply_add(constant(0.5F), hyperbolic_tangent(x * 0.5F), constant(0.5F));
}

template <UnaryOptions Options>
INGOT_INLINE Floats apply(Floats x) {
  using F = FloatLanes;
  using enum Function;
  constexpr Function function = Options.function;
  static_assert(has_small_form(function));
  const Floats zero = constant(0);
  if constexpr (Options.only_limits()) {
    return bound<Options.limits()>(x);
  } else if constexpr (function == leaky_relu) {
    return if_less(zero, x, x, x * Options.alpha);
  } else if constexpr (function == linear || function == hard_sigmoid) {
    return bound < function == linear ? Bounds{}
                                      : Bounds{0, 1} > (F::settled(x * Options.alpha) + Options.beta);
  } else if constexpr (function == sigmoid) {
    return small_core::sigmoid(x);
  } else if constexpr (function == tanh) {
    return Options.has_coefficients() ? hyperbolic_tangent(x * Options.beta) * Options.alpha
                                      : hyperbolic_tangent(x);
  } else if constexpr (function == hard_swish) {
    return x * (bound<Bounds{0, 6}>(x + 3.0F) * (1.0F / 6));
  } else if constexpr (function == elu) {
    const auto [exponent, rest] = Exponential::of(bound<Bounds{-20, 0}>(x));
    const Floats power = Exponential::power_of_two(exponent);
    return if_less(x, zero, F::multiply_add(F::settled(power - 1.0F), power, rest) * Options.alpha, x) *
           Options.beta;
  } else if constexpr (function == gelu_tanh) {
    return x * small_core::sigmoid(x * polynomial(x * x, 2 * gelu_gain, 2 * gelu_gain * gelu_cubic));
  } else if constexpr (function == sqrt || function == rsqrt) {
    const Floats root =
        F::each_lane(x, [](float one, int /*lane*/) INGOT_INLINE_LAMBDA { return __builtin_sqrtf(one); });
    return function == sqrt ? root : F::divide(constant(1), root);
  } else if constexpr (function == reciprocal) {
    return F::divide(constant(1), x);
  } else if constexpr (function == exp) {
    return exponential(x);
  } else if constexpr (function == round) {
    // From 2^23 on every float is whole.
    return if_less(F::magnitude(x), constant(0x1p23F), F::from_integers(F::rounded<true>(x)), x);
  } else {
    return function == square ? x * x : function == abs ? F::magnitude(x) : -x;
  }
}

template <class V>
INGOT_INLINE V unless_nan(V test, V otherwise) {
#if defined(INGOT_HELIUM) && (__ARM_FEATURE_MVE & 2) != 0
  if constexpr (std::is_same_v<V, Floats>) return vpselq_f32(test, otherwise, vcmpneq_f32(test, test));
#endif
  if constexpr (std::is_same_v<V, float>) return __builtin_isnan(test) ? test : otherwise;
  return otherwise;
}

// The maximum and the minimum give NaN if either operand is one. It takes floats or integers, in lanes or
// alone.
template <Operation Kind, class V>
INGOT_INLINE V combine_lanes(V a, V b) {
  if constexpr (Kind == Operation::maximum)
    return unless_nan(b, if_less(a, b, b, a));
  else if constexpr (Kind == Operation::minimum)
    return unless_nan(b, if_less(b, a, b, a));
  else if constexpr (Kind == Operation::divide)
    return FloatLanes::divide(a, b);
  else if constexpr (Kind == Operation::squared_difference)
    return (a - b) * (a - b);
  else if constexpr (Kind == Operation::prelu)
    return if_less(a, V{}, a * b, a);
  else
    return combine(Kind, a, b);
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

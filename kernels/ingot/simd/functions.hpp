// The elementwise functions and operations, on vectors of floats.
#pragma once

#include "ingot/common/chain_link.hpp"
#include "ingot/simd/transcendental.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// A quicker sigmoid, whose error is small beside 1 but not beside a tiny result.
template <int Lanes>
INGOT_INLINE Floats<Lanes> gate(Floats<Lanes> x) {
  const Floats<Lanes> half(0.5F);
  return Isa<Lanes>::fma(TanhQuotient<Lanes, 2>(x).saturated(), half, half);
}

// In both forms, the factor stops where the result is as good as zero, so that a huge one cannot revive it.
template <int Lanes>
INGOT_INLINE Floats<Lanes> gelu(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const V tail = erfc_of_size<Lanes>(x * sqrt_half) * 0.5F;
  return bound<Lanes, Bounds{-13}>(x) * xsimd::select(x < V(0.0F), tail, V(1.0F) - tail);
}
template <int Lanes>
INGOT_INLINE Floats<Lanes> gelu_tanh(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const V inner = bound<Lanes, Bounds{-80, 80}>((x + x * x * x * gelu_cubic) * (-2 * gelu_gain));
  return bound<Lanes, Bounds{-13}>(x) *
         Isa<Lanes>::divide(V(1.0F), Exponential<Lanes>(inner).normal() + 1.0F);
}

template <int Lanes>
INGOT_INLINE Floats<Lanes> round_to_even(Floats<Lanes> x) {
  const Floats<Lanes> size = magnitude<Lanes>(x);
  const Floats<Lanes> whole = Isa<Lanes>::settled(size + 0x1p23F) - 0x1p23F;
  return xsimd::select(size < Floats<Lanes>(0x1p23F), times_sign_of<Lanes>(whole, x), x);
}

template <int Lanes, ChainLink Link>
INGOT_INLINE Floats<Lanes> activate(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  constexpr Function kind = Link.function;
  const V zero(0.0F);
  if constexpr (kind == Function::leaky_relu)
    return xsimd::select(x > zero, x, x * Link.alpha);
  else if constexpr (kind == Function::linear)
    return x * Link.alpha + Link.beta;
  else if constexpr (kind == Function::sigmoid)
    return sigmoid<Lanes>(x);
  else if constexpr (kind == Function::tanh)
    return tanh<Lanes>(x * Link.beta) * Link.alpha;
  else if constexpr (kind == Function::hard_sigmoid)
    return bound<Lanes, Bounds{0, 1}>(x * Link.alpha + Link.beta);
  else if constexpr (kind == Function::hard_swish)
    return x * bound<Lanes, Bounds{0, 6}>(x + 3.0F) * (1.0F / 6);
  else if constexpr (kind == Function::elu)
    return xsimd::select(x < zero, expm1_of_negative<Lanes>(x) * Link.alpha, x) * Link.beta;
  else if constexpr (kind == Function::gelu)
    return gelu<Lanes>(x);
  else if constexpr (kind == Function::gelu_tanh)
    return gelu_tanh<Lanes>(x);
  else if constexpr (kind == Function::rsqrt)
    return Isa<Lanes>::divide(V(1.0F), Isa<Lanes>::square_root(x));
  else if constexpr (kind == Function::sqrt)
    return Isa<Lanes>::square_root(x);
  else if constexpr (kind == Function::square)
    return x * x;
  else if constexpr (kind == Function::reciprocal)
    return Isa<Lanes>::divide(V(1.0F), x);
  else if constexpr (kind == Function::abs)
    return magnitude<Lanes>(x);
  else if constexpr (kind == Function::negate)
    return from_bits<Lanes>(bits_of<Lanes>(x) ^ Ints<Lanes>(INT32_MIN));
  else if constexpr (kind == Function::exp)
    return exp<Lanes>(x);
  else if constexpr (kind == Function::log)
    return log<Lanes>(x);
  else if constexpr (kind == Function::erf)
    return erf<Lanes>(x);
  else if constexpr (kind == Function::sin)
    return sine<Lanes, false>(x);
  else if constexpr (kind == Function::cos)
    return sine<Lanes, true>(x);
  else if constexpr (kind == Function::round)
    return round_to_even<Lanes>(x);
  else
    return x;
}

// As CpuRef's, a maximum or minimum lets a NaN through.
template <int Lanes, Operation Kind>
INGOT_INLINE Floats<Lanes> calculate(Floats<Lanes> a, Floats<Lanes> b) {
  if constexpr (Kind == Operation::divide)
    return Isa<Lanes>::divide(a, b);
  else if constexpr (Kind == Operation::maximum)
    return xsimd::select(xsimd::isnan(b), b, Isa<Lanes>::at_least(a, b));
  else if constexpr (Kind == Operation::minimum)
    return xsimd::select(xsimd::isnan(b), b, Isa<Lanes>::at_most(a, b));
  else if constexpr (Kind == Operation::squared_difference)
    return (a - b) * (a - b);
  else if constexpr (Kind == Operation::prelu)
    return xsimd::select(a < Floats<Lanes>(0.0F), a * b, a);
  else
    return combine(Kind, a, b);
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

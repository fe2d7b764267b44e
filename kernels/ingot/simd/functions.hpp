// The elementwise functions and operations, on vectors of floats.
#pragma once

#include "ingot/common/chain_link.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// It has no branch, and saturates at exp(80).
template <int Lanes>
INGOT_INLINE Floats<Lanes> exponential(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  using I = Isa<Lanes>;
  x = bound<Lanes, Bounds{-80, 80}>(x);
  const Ints<Lanes> exponent = xsimd::to_int(I::fma(x, V(1.44269504F), V(127.5F)));
  const V doublings = xsimd::to_float(exponent) - 127.0F;
  const V r =
      I::fma(doublings, V(2.12194440e-4F), I::fma(doublings, V(-0.693359375F), x));  // ln 2 in two parts
  const V r2 = r * r;
  const V high = I::fma(r2, V(1.0F / 720), I::fma(r, V(1.0F / 120), V(1.0F / 24)));
  const V rest = I::fma(r2, I::fma(r2, high, I::fma(r, V(1.0F / 6), V(0.5F))), r);
  const auto power = __builtin_bit_cast(V, exponent << 23);
  return I::fma(power, rest, power);
}

template <int Lanes>
INGOT_INLINE Floats<Lanes> sigmoid(Floats<Lanes> x) {
  return Isa<Lanes>::divide(Floats<Lanes>(1.0F), exponential<Lanes>(-x) + 1.0F);
}

// A minimax quotient of polynomials, within 4e-7 of the value. It has half an exponential's latency, which a
// recurrent layer waits for in every step. At 10 it is just above 1, so that it saturates exactly.
template <int Lanes>
INGOT_INLINE Floats<Lanes> tanh(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  using I = Isa<Lanes>;
  x = bound<Lanes, Bounds{-10, 10}>(x);
  const V x2 = x * x;
  const V x4 = x2 * x2;
  const auto polynomial = [&](float c2, float c4, float c6, float c8) INGOT_INLINE_LAMBDA {
    return I::fma(I::fma(x4, V(c8), I::fma(x2, V(c6), V(c4))), x4, I::fma(x2, V(c2), V(1.0F)));
  };
  return bound<Lanes, Bounds{-1, 1}>(
      I::divide(x * polynomial(0.133839801F, 0.00349899614F, 2.0661264e-05F, 1.34198253e-08F),
                polynomial(0.46717301F, 0.0258902069F, 0.000329103845F, 7.80473044e-07F)));
}

// A quicker sigmoid, whose error is small beside 1 but not beside a tiny result.
template <int Lanes>
INGOT_INLINE Floats<Lanes> gate(Floats<Lanes> x) {
  const Floats<Lanes> half(0.5F);
  return Isa<Lanes>::fma(tanh<Lanes>(x * half), half, half);
}

// Without optimization, some of xsimd 8.1's functions do not compile for AVX-512BW.
template <int Lanes>
using PlainFloats =
    xsimd::batch<float, std::conditional_t<Lanes == 16, xsimd::avx512dq, typename Floats<Lanes>::arch_type>>;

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
    return xsimd::select(x < zero, xsimd::expm1(x) * Link.alpha, x) * Link.beta;
  else if constexpr (kind == Function::gelu)
    return x * 0.5F * xsimd::erfc(x * -sqrt_half);
  else if constexpr (kind == Function::gelu_tanh)
    return x * sigmoid<Lanes>((x + x * x * x * gelu_cubic) * (2 * gelu_gain));
  else if constexpr (kind == Function::rsqrt)
    return Isa<Lanes>::divide(V(1.0F), Isa<Lanes>::square_root(x));
  else if constexpr (kind == Function::sqrt)
    return Isa<Lanes>::square_root(x);
  else if constexpr (kind == Function::square)
    return x * x;
  else if constexpr (kind == Function::reciprocal)
    return Isa<Lanes>::divide(V(1.0F), x);
  else if constexpr (kind == Function::abs)
    return xsimd::abs(x);
  else if constexpr (kind == Function::negate)
    return -x;
  else if constexpr (kind == Function::exp)
    return xsimd::exp(x);
  else if constexpr (kind == Function::log)
    return xsimd::log(PlainFloats<Lanes>(x.data)).data;
  else if constexpr (kind == Function::erf)
    return xsimd::erf(x);
  else if constexpr (kind == Function::sin)
    return xsimd::sin(PlainFloats<Lanes>(x.data)).data;
  else if constexpr (kind == Function::cos)
    return xsimd::cos(PlainFloats<Lanes>(x.data)).data;
  else if constexpr (kind == Function::round)
    return xsimd::select(xsimd::abs(x) < V(0x1p23F),
                         xsimd::copysign(Isa<Lanes>::pinned(xsimd::abs(x) + 0x1p23F) - 0x1p23F, x), x);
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

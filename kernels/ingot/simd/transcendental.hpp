// Exponentials, logarithms, sines and the error function on vectors of floats, each within 5e-7 of its value.
//
// xsimd's versions overflow early, and -ffast-math undoes their argument reductions. Here every step whose
// rounding matters is `settled`. The polynomials are minimax fits.
#pragma once

#include <cmath>

#include "ingot/core/elementwise.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// The constant term comes first.
template <int Lanes, class... Higher>
INGOT_INLINE Floats<Lanes> polynomial([[maybe_unused]] Floats<Lanes> x, float first, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0)
    return Floats<Lanes>(first);
  else
    return Isa<Lanes>::fma(polynomial<Lanes>(x, higher...), x, Floats<Lanes>(first));
}

// x - count * part, for a part with so few bits that the product is exact.
template <int Lanes>
INGOT_INLINE Floats<Lanes> less_multiple(Floats<Lanes> x, Floats<Lanes> count, float part) {
  return Isa<Lanes>::settled(Isa<Lanes>::fma(count, Floats<Lanes>(-part), x));
}

// exp(x) = 2^(exponent - Bias) * (1 + rest)
template <int Lanes, int Bias = 127>
struct Exponential {
  using V = Floats<Lanes>;
  using I = Isa<Lanes>;
  Ints<Lanes> exponent;
  V rest;

  INGOT_INLINE explicit Exponential(V x)
      : exponent(xsimd::to_int(I::fma(x, V(1.44269504F), V(Bias + 0.5F)))) {
    const V doublings = I::settled(xsimd::to_float(exponent) - V(Bias));
    const V r = less_multiple<Lanes>(less_multiple<Lanes>(x, doublings, ln2_high), doublings, ln2_low);
    const V r2 = r * r;
    const V high = I::fma(r2, V(1.0F / 720), I::fma(r, V(1.0F / 120), V(1.0F / 24)));
    rest = I::fma(r2, I::fma(r2, high, I::fma(r, V(1.0F / 6), V(0.5F))), r);
  }

  [[nodiscard]] INGOT_INLINE V scaled_by(Ints<Lanes> biased_exponent) const {
    const V power = from_bits<Lanes>(biased_exponent << 23);
    return I::settled(I::fma(power, rest, power));
  }
  // The value times 2^(Bias - 127), which must be a normal number.
  [[nodiscard]] INGOT_INLINE V normal() const { return scaled_by(exponent); }
};

// The power of two comes in two halves, so that the result overflows and underflows where it should.
template <int Lanes>
INGOT_INLINE Floats<Lanes> exp(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const Exponential<Lanes, 254> parts(bound<Lanes, Bounds{least_exponent, 89}>(x));
  const Ints<Lanes> half = parts.exponent >> 1;
  // A product with zero, since one that underflows is slow on some processors, and masks give many.
  return parts.scaled_by(parts.exponent - half) *
         xsimd::select(x < V(least_exponent), V(0.0F), from_bits<Lanes>(half << 23));
}

// exp(x) - 1, for x up to 0.
template <int Lanes>
INGOT_INLINE Floats<Lanes> expm1_of_negative(Floats<Lanes> x) {
  const Exponential<Lanes> parts(bound<Lanes, Bounds{-20, 0}>(x));
  const Floats<Lanes> power = from_bits<Lanes>(parts.exponent << 23);
  return Isa<Lanes>::fma(power, parts.rest, Isa<Lanes>::settled(power - 1.0F));
}

template <int Lanes>
INGOT_INLINE Floats<Lanes> sigmoid(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const V negative = from_bits<Lanes>(bits_of<Lanes>(x) | Ints<Lanes>(INT32_MIN));
  const V decay =
      Exponential<Lanes, 127 + 64>(bound<Lanes, Bounds{least_exponent}>(negative)).normal() * 0x1p-64F;
  return Isa<Lanes>::divide(xsimd::select(x < V(0.0F), decay, V(1.0F)), decay + 1.0F);
}

// tanh(x / Divisor), for a power of two, as a quotient of polynomials. It has half an exponential's latency,
// which a recurrent layer waits for in every step.
template <int Lanes, int Divisor = 1>
class TanhQuotient {
  using V = Floats<Lanes>;
  using I = Isa<Lanes>;
  static constexpr float limit = 10 * Divisor;
  static constexpr float unit = 1.0F / (Divisor * Divisor);

 public:
  INGOT_INLINE explicit TanhQuotient(V x)
      : odd_(bound<Lanes, Bounds{-limit, limit}>(x)),
        x2_(I::at_most(x * x, V(limit * limit))),
        x4_(x2_ * x2_) {}

  [[nodiscard]] INGOT_INLINE V saturated() const {
    const V above = I::fma(high(tanh_above, 1), x4_, low(tanh_above, 1));
    return bound<Lanes, Bounds{-1, 1}>(I::divide(odd_ * above, below()));
  }

  // The product may pass `factor` in its last bits.
  [[nodiscard]] INGOT_INLINE V times(V factor) const {
    const V odd = odd_ * factor;
    return I::divide(I::fma(high(tanh_above, 1), odd * x4_, odd * low(tanh_above, 1)), below());
  }

 private:
  [[nodiscard]] INGOT_INLINE V low(const float (&c)[4], float gain) const {
    return I::fma(x2_, V(c[0] * gain * unit), V(gain));
  }
  [[nodiscard]] INGOT_INLINE V high(const float (&c)[4], float gain) const {
    gain *= unit * unit;
    return I::fma(x4_, V(c[3] * gain * unit * unit), I::fma(x2_, V(c[2] * gain * unit), V(c[1] * gain)));
  }
  [[nodiscard]] INGOT_INLINE V below() const {
    return I::fma(high(tanh_below, Divisor), x4_, low(tanh_below, Divisor));
  }

  V odd_;
  V x2_;
  V x4_;
};

template <int Lanes>
INGOT_INLINE Floats<Lanes> tanh(Floats<Lanes> x) {
  return TanhQuotient<Lanes>(x).saturated();
}

template <int Lanes>
INGOT_INLINE Floats<Lanes> log(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  using N = Ints<Lanes>;
  using I = Isa<Lanes>;
  const N infinity(0x7f800000);
  const N given = bits_of<Lanes>(x);
  const auto is_tiny = given < N(1 << 23);
  const N bits = select_ints<Lanes>(is_tiny, bits_of<Lanes>(x * 0x1p23F), given);
  // x = 2^exponent * (1 + f), with 1 + f between the roots of a half and of two.
  const N exponent = (bits - bits_of<Lanes>(V(sqrt_half))) >> 23;
  const V f = I::settled(from_bits<Lanes>(bits - (exponent << 23)) - 1.0F);
  const V doublings = xsimd::to_float(exponent - select_ints<Lanes>(is_tiny, N(23), N(0)));
  const V curve = polynomial<Lanes>(f, -0.499999821F, 0.333339334F, -0.250025779F, 0.199635029F,
                                    -0.165519431F, 0.148836747F, -0.144258082F, 0.089779824F);
  N result = bits_of<Lanes>(less_multiple<Lanes>(
      less_multiple<Lanes>(I::fma(f * f, curve, f), doublings, -ln2_low), doublings, -ln2_high));
  result =
      select_ints<Lanes>(given < infinity, select_ints<Lanes>(given < N(0), N(0x7fc00000), result), given);
  return from_bits<Lanes>(select_ints<Lanes>((bits << 1) == N(0), infinity | N(INT32_MIN), result));
}

// Up to here, three parts of pi / 2 reduce an angle exactly enough.
inline constexpr float largest_reduced_angle = 8192;

template <bool Cosine>
[[gnu::cold, gnu::noinline]] void redo_large_angles(const float* angles, float* results, int count) {
  for (int i = 0; i < count; ++i) {
    if (std::abs(angles[i]) > largest_reduced_angle)
      results[i] = Cosine ? std::cos(angles[i]) : std::sin(angles[i]);
  }
}

template <int Lanes, bool Cosine>
INGOT_INLINE Floats<Lanes> sine(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  using N = Ints<Lanes>;
  using I = Isa<Lanes>;
  const V size = magnitude<Lanes>(x);
  const N quarters = xsimd::to_int(I::fma(size, V(0.636619772F), V(0.5F)));
  V r = size;
  for (const float part : {1.5703125F, 4.83751297e-4F, 7.54978995e-8F})
    r = less_multiple<Lanes>(r, xsimd::to_float(quarters), part);
  const V r2 = r * r;
  const V odd = I::fma(r * r2, polynomial<Lanes>(r2, -0.166666552F, 0.00833216682F, -0.000195156565F), r);
  const V even = polynomial<Lanes>(r2, 1.0F, -0.5F, 0.0416666232F, -0.00138867425F, 2.4388366e-05F);
  const N quadrant = quarters + N(Cosine ? 1 : 0);
  V result = from_bits<Lanes>(
      select_ints<Lanes>((quadrant & N(1)) == N(0), bits_of<Lanes>(odd), bits_of<Lanes>(even)) ^
      ((quadrant & N(2)) << 30));
  if constexpr (!Cosine) result = times_sign_of<Lanes>(result, x);
  if (!xsimd::any(size > V(largest_reduced_angle))) return result;
  float lanes[2][Lanes];
  x.store_unaligned(lanes[0]);
  result.store_unaligned(lanes[1]);
  redo_large_angles<Cosine>(lanes[0], lanes[1], Lanes);
  return V::load_unaligned(lanes[1]);
}

// erfc(|x|). It stays at erfc(9), which is the last that is far from the denormal numbers.
template <int Lanes>
INGOT_INLINE Floats<Lanes> erfc_of_size(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const V size = Isa<Lanes>::at_most(magnitude<Lanes>(x), V(9.0F));
  const V t = Isa<Lanes>::divide(V(2.0F), size + 2.0F);
  const V curve = polynomial<Lanes>(t, 0.282089531F, 0.282321692F, 0.243487895F, 0.201186344F, -0.0231174733F,
                                    0.27302143F, -0.482824355F, 0.282476276F, -0.058641389F);
  return t * curve * Exponential<Lanes>(V(0.0F) - size * size).normal();
}

template <int Lanes>
INGOT_INLINE Floats<Lanes> erf(Floats<Lanes> x) {
  using V = Floats<Lanes>;
  const V near_zero = x * polynomial<Lanes>(x * x, 1.12837911F, -0.3761262F, 0.112833768F, -0.0268346239F,
                                            0.00511434535F, -0.000674951239F);
  return xsimd::select(magnitude<Lanes>(x) < V(0.75F), near_zero,
                       times_sign_of<Lanes>(V(1.0F) - erfc_of_size<Lanes>(x), x));
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

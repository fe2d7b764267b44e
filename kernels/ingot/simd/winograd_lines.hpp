// The one-dimensional transforms of Winograd's F(Size, 3). simd/plans/winograd.hpp has those of the weights.
#pragma once

#include "ingot/simd/plans/winograd.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <class Vector>
inline constexpr bool holds_floats = std::is_same_v<typename Vector::value_type, float>;

// Returns `factor * value + rest`.
template <class Vector>
INGOT_INLINE Vector scaled_add(float factor, Vector value, Vector rest) {
  return Isa<Vector::size>::fma(Vector(factor), value, rest);
}

// Turns 4 or 6 neighbouring inputs into as many points.
template <class Vector>
INGOT_INLINE void to_points(Vector (&d)[4]) {
  const Vector sum = d[1] + d[2];
  d[0] = d[0] - d[2];
  d[3] = d[1] - d[3];
  d[2] = d[2] - d[1];
  d[1] = sum;
}

template <class Vector>
INGOT_INLINE void to_points(Vector (&d)[6]) {
  if constexpr (holds_floats<Vector>) {
    constexpr float a = winograd_points[0];
    constexpr float b = winograd_points[1];
    const Vector even_a = scaled_add(-b * b, d[2], d[4]);
    const Vector odd_a = scaled_add(-b * b, d[1], d[3]);
    const Vector even_b = scaled_add(-a * a, d[2], d[4]);
    const Vector odd_b = scaled_add(-a * a, d[1], d[3]);
    d[0] = scaled_add(-a * a, scaled_add(-b * b, d[0], d[2]), even_a);
    d[5] = scaled_add(-a * a, odd_a, scaled_add(-b * b, d[3], d[5]));
    d[1] = scaled_add(a, odd_a, even_a);
    d[2] = scaled_add(-a, odd_a, even_a);
    d[3] = scaled_add(b, odd_b, even_b);
    d[4] = scaled_add(-b, odd_b, even_b);
  } else {
    const Vector even_a = d[4] - (d[2] << 2);
    const Vector odd_a = d[3] - (d[1] << 2);
    const Vector even_b = d[4] - d[2];
    const Vector odd_b = d[3] - d[1];
    const Vector twice = odd_b + odd_b;
    d[0] = ((d[0] - d[2]) << 2) + even_b;
    d[5] = d[5] - d[3] - (twice + twice);
    d[1] = even_a + odd_a;
    d[2] = even_a - odd_a;
    d[3] = even_b + twice;
    d[4] = even_b - twice;
  }
}

// Turns the products at 4 or 6 points into 2 or 4 outputs, to which it adds `bias` if there is one.
template <class Vector>
INGOT_INLINE void from_points(const Vector (&m)[4], Vector (&y)[2], auto... bias) {
  const Vector second = (m[1] + ... + bias);
  y[0] = m[0] + second + m[2];
  y[1] = second - m[2] - m[3];
}

template <class Vector>
INGOT_INLINE void from_points(const Vector (&m)[6], Vector (&y)[4], auto... bias) {
  const Vector even_a = m[1] + m[2];
  const Vector odd_a = m[1] - m[2];
  const Vector even_b = m[3] + m[4];
  const Vector odd_b = m[3] - m[4];
  y[0] = (m[0] + ... + bias) + even_a + even_b;
  if constexpr (holds_floats<Vector>) {
    constexpr float a = winograd_points[0];
    constexpr float b = winograd_points[1];
    y[1] = scaled_add(b, odd_b, ((Vector(a) * odd_a) + ... + bias));
    y[2] = scaled_add(b * b, even_b, ((Vector(a * a) * even_a) + ... + bias));
    y[3] = scaled_add(b * b * b, odd_b, scaled_add(a * a * a, odd_a, (m[5] + ... + bias)));
  } else {
    const Vector twice = odd_b + odd_b;
    y[1] = odd_a + twice;
    y[2] = even_a + (even_b << 2);
    y[3] = odd_a + ((twice + m[5]) << 2);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

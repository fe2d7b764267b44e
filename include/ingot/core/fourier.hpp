// The arithmetic of a Fourier transform. In fixed point it gives the bits of KISS FFT, which TFLite Micro
// uses: each stage divides its inputs by its radix, and every product is rounded.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ingot/core/inlining.hpp"
#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The butterflies below are written in these operations, which kernels also provide for vectors.
template <class T>
struct Complex {
  using Value = T;
  static constexpr bool is_fixed = std::is_integral_v<T>;
  using Wide =
      std::conditional_t<is_fixed, std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>, T>;

  T real;
  T imaginary;

  INGOT_INLINE static constexpr Complex of(Wide a, Wide b) { return {static_cast<T>(a), static_cast<T>(b)}; }
  INGOT_INLINE static constexpr Complex broadcast(Complex value) { return value; }

  INGOT_INLINE constexpr Complex operator+(Complex b) const {
    return of(Wide{real} + b.real, Wide{imaginary} + b.imaginary);
  }
  INGOT_INLINE constexpr Complex operator-(Complex b) const {
    return of(Wide{real} - b.real, Wide{imaginary} - b.imaginary);
  }
  // The number plus or minus i times b.
  [[nodiscard]] INGOT_INLINE constexpr Complex plus_i(Complex b) const {
    return of(Wide{real} - b.imaginary, Wide{imaginary} + b.real);
  }
  [[nodiscard]] INGOT_INLINE constexpr Complex minus_i(Complex b) const {
    return of(Wide{real} + b.imaginary, Wide{imaginary} - b.real);
  }
  [[nodiscard]] INGOT_INLINE constexpr Complex with_imaginary_of(Complex b) const {
    return {real, b.imaginary};
  }

  [[nodiscard]] INGOT_INLINE constexpr Complex times(Complex w) const {
    return of(rounded(Wide{real} * w.real - Wide{imaginary} * w.imaginary),
              rounded(Wide{real} * w.imaginary + Wide{imaginary} * w.real));
  }
  [[nodiscard]] INGOT_INLINE constexpr Complex scaled(T factor) const {
    return of(rounded(Wide{real} * factor), rounded(Wide{imaginary} * factor));
  }
  [[nodiscard]] INGOT_INLINE constexpr Complex half_sum(Complex b) const {
    return of(half(Wide{real} + b.real), half(Wide{imaginary} + b.imaginary));
  }
  [[nodiscard]] INGOT_INLINE constexpr Complex half_difference(Complex b) const {
    return of(half(Wide{real} - b.real), half(Wide{imaginary} - b.imaginary));
  }

 private:
  INGOT_INLINE static constexpr Wide rounded(Wide product) {
    if constexpr (is_fixed)
      return (product + (Wide{1} << (8 * sizeof(T) - 2))) >> (8 * sizeof(T) - 1);
    else
      return product;
  }
  INGOT_INLINE static constexpr Wide half(Wide value) {
    if constexpr (is_fixed)
      return static_cast<std::int32_t>(value) >> 1;
    else
      return value * 0.5F;
  }
};

// Returns the cosine and the sine of an angle within one turn of 0. Where either is near one half, its last
// bit decides how a fixed-point factor rounds, so the angle is measured exactly from the nearest twelfth of a
// turn.
constexpr Complex<double> on_unit_circle(double angle) {
  constexpr double root = 0.8660254037844386;
  constexpr double sines[] = {0, 0.5, root, 1, root, 0.5, 0, -0.5, -root, -1, -root, -0.5};
  const auto twelfths = static_cast<int>(round_to_integer(angle * (6 / pi)));
  const double rest = settled(angle - twelfths * 0x1.0c152382p-1) - twelfths * 0x1.ae6cb08cb7666p-34;
  const double half_sine = sin(rest / 2);
  const double sine = sin(rest);
  const auto at = [&](int start) {
    return sines[start % 12] +
           settled(sines[(start + 3) % 12] * sine - sines[start % 12] * 2 * half_sine * half_sine);
  };
  return {at(twelfths + 15), at(twelfths + 12)};
}

template <class T>
constexpr Complex<T> twiddle_at(double angle) {
  const auto narrow = [](double value) {
    if constexpr (std::is_integral_v<T>) {
      const double lifted = 0.5 + settled(highest<T> * value);
      const auto whole = static_cast<std::int64_t>(lifted);
      return static_cast<T>(whole - (static_cast<double>(whole) > lifted ? 1 : 0));
    } else {
      return static_cast<T>(value);
    }
  };
  const Complex<double> point = on_unit_circle(angle);
  return {narrow(point.real), narrow(point.imaginary)};
}

// A complex transform of `points`, or the one inside a real transform of twice as many values.
struct Transform {
  int points = 1;
  bool inverse = false;

  // Returns the radix of the stage that makes transforms of this length, or 1 if there is none.
  static constexpr int radix_of(int length) {
    return length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : length % 3 == 0 ? 3 : length % 5 == 0 ? 5 : 1;
  }
  [[nodiscard]] constexpr bool is_possible() const {
    int rest = points;
    while (rest > 1 && radix_of(rest) > 1) rest /= radix_of(rest);
    return rest == 1 && points > 1;
  }

  template <class T>
  [[nodiscard]] constexpr Complex<T> twiddle(int index) const {
    const double angle = quotient(settled(-2 * pi * index), points);
    return twiddle_at<T>(inverse ? -angle : angle);
  }
  // What joins bin `index` of a real transform with its mirror image.
  template <class T>
  [[nodiscard]] constexpr Complex<T> mirror_twiddle(int index) const {
    const double angle = -pi * settled(quotient<double>(index, points) + 0.5);
    return twiddle_at<T>(inverse ? -angle : angle);
  }
};

template <int Divisor, class C>
INGOT_INLINE C shrunk(C value) {
  if constexpr (std::is_integral_v<typename C::Value>)
    return value.scaled(highest<typename C::Value> / Divisor);
  else
    return value;
}

template <class C>
INGOT_INLINE C conjugate(C value) {
  return value.with_imaginary_of(C::broadcast({}) - value);
}

// The inputs have been shrunk and turned. `roots` are the twiddles of 1 / Radix of a turn, and of twice that.
template <bool Inverse, int Radix, class C>
INGOT_INLINE void butterfly(C (&x)[Radix], [[maybe_unused]] const Complex<typename C::Value>* roots) {
  const C first = x[0];
  if constexpr (Radix == 2) {
    x[0] = first + x[1];
    x[1] = first - x[1];
  } else if constexpr (Radix == 4) {
    const C even[] = {first + x[2], first - x[2]};
    const C odd[] = {x[1] + x[3], x[1] - x[3]};
    x[0] = even[0] + odd[0];
    x[2] = even[0] - odd[0];
    x[Inverse ? 1 : 3] = even[1].plus_i(odd[1]);
    x[Inverse ? 3 : 1] = even[1].minus_i(odd[1]);
  } else if constexpr (Radix == 3) {
    const C sum = x[1] + x[2];
    const C across = (x[1] - x[2]).scaled(roots[0].imaginary);
    const C along = first - sum.half_sum(C::broadcast({}));
    x[0] = first + sum;
    x[1] = along.plus_i(across);
    x[2] = along.minus_i(across);
  } else {
    const C sums[] = {x[1] + x[4], x[2] + x[3]};
    const C differences[] = {x[1] - x[4], x[2] - x[3]};
    const C near = first + sums[0].scaled(roots[0].real) + sums[1].scaled(roots[1].real);
    const C far = first + sums[0].scaled(roots[1].real) + sums[1].scaled(roots[0].real);
    const C near_across =
        differences[0].scaled(roots[0].imaginary) + differences[1].scaled(roots[1].imaginary);
    const C far_across =
        differences[0].scaled(roots[1].imaginary) - differences[1].scaled(roots[0].imaginary);
    x[0] = first + sums[0] + sums[1];
    x[1] = near.plus_i(near_across);
    x[4] = near.minus_i(near_across);
    x[2] = far.plus_i(far_across);
    x[3] = far.minus_i(far_across);
  }
}

// A real transform takes its values in pairs, as complex points. This turns a bin of that transform and its
// mirror image into those of the real one, or back. The inverse of floats also divides by `length`.
template <bool Inverse, class C>
INGOT_INLINE void mix_mirrored(C& bin, C& mirrored, C twiddle, [[maybe_unused]] int length) {
  const auto prepared = [&](C value) INGOT_INLINE_LAMBDA {
    if constexpr (Inverse && !std::is_integral_v<typename C::Value>)
      return value.scaled(1.0F / static_cast<float>(length));
    else
      return shrunk<2>(value);
  };
  const C a = prepared(bin);
  const C b = prepared(conjugate(mirrored));
  const C even = a + b;
  const C odd = (a - b).times(twiddle);
  if constexpr (Inverse) {
    bin = even + odd;
    mirrored = conjugate(even - odd);
  } else {
    bin = even.half_sum(odd);
    mirrored = even.with_imaginary_of(odd).half_difference(odd.with_imaginary_of(even));
  }
}

// The same for the first and the last bin, which are real and share one point.
template <class T>
INGOT_INLINE void split_ends(Complex<T> point, Complex<T>& first, Complex<T>& last) {
  point = shrunk<2>(point);
  first = Complex<T>{point.real, 0} + Complex<T>{point.imaginary, 0};
  last = Complex<T>{point.real, 0} - Complex<T>{point.imaginary, 0};
}

template <class T>
INGOT_INLINE Complex<T> join_ends(T first, T last, [[maybe_unused]] int length) {
  const auto point =
      Complex<T>::of(typename Complex<T>::Wide{first} + last, typename Complex<T>::Wide{first} - last);
  if constexpr (std::is_integral_v<T>)
    return shrunk<2>(point);
  else
    return point.scaled(1.0F / static_cast<float>(length));
}

}  // namespace ingot::inline INGOT_ISA::detail

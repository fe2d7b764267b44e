// Complex numbers in the vectors of x86 and NEON, with each real part before its imaginary one. See
// complex_lanes.hpp.
#pragma once

#include <utility>

#include "ingot/core/fourier.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

namespace ingot::inline INGOT_ISA::detail::signal {

template <class T, int Bytes>
struct VectorType {
  using Type [[gnu::vector_size(Bytes)]] = T;
};
template <class T, int Bytes>
using VectorOf = typename VectorType<T, Bytes>::Type;

// Lane i of the result is lane `Source(i)` of a and b together.
template <auto Source, class V>
INGOT_INLINE V shuffled(V a, V b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) INGOT_INLINE_LAMBDA -> V {
    return __builtin_shufflevector(a, b, Source(Lane)...);
  }(std::make_integer_sequence<int, sizeof a / sizeof a[0]>{});
}

constexpr int real_part(int lane) { return lane & ~1; }
constexpr int imaginary_part(int lane) { return lane | 1; }
constexpr int other_part(int lane) { return lane ^ 1; }
template <int Lanes>
constexpr int from_the_end(int lane) {
  return Lanes - 1 - lane;
}
template <int Spacing, int First>
constexpr int every_other_run(int lane) {
  return (lane / Spacing * 2 + First) * Spacing + lane % Spacing;
}

template <class T, int Lanes>
struct VectorComplex {
  using Value = T;
  static constexpr bool is_fixed = std::is_integral_v<T>;
  static constexpr int bytes = 2 * Lanes * sizeof(T);
  // Integers wrap, so they are unsigned.
  using Parts = VectorOf<std::conditional_t<is_fixed, std::uint16_t, T>, bytes>;
  using Number = std::conditional_t<is_fixed, std::uint32_t, std::uint64_t>;
  using Numbers = VectorOf<Number, bytes>;

  Parts parts;

  INGOT_INLINE static VectorComplex broadcast(Complex<T> value) {
    return {Parts(Numbers{} + __builtin_bit_cast(Number, value))};
  }
  INGOT_INLINE static VectorComplex load(const T* from) {
    Parts value;
    __builtin_memcpy(&value, from, bytes);
    return {value};
  }
  INGOT_INLINE static VectorComplex load_repeated(const T* from) {
    Number value = 0;
    __builtin_memcpy(&value, from, sizeof value);
    return {Parts(Numbers{} + value)};
  }
  INGOT_INLINE static VectorComplex load_reversed(const T* from) { return load(from).reversed(); }
  INGOT_INLINE void store(T* to) const { __builtin_memcpy(to, &parts, bytes); }
  INGOT_INLINE void store_reversed(T* to) const { reversed().store(to); }

  template <int Radix, int Spacing, int Index>
  INGOT_INLINE static VectorComplex gather(const T* from) {
    if constexpr (Radix == 1) {
      return load(from);
    } else {
      constexpr int half = Radix / 2;
      return {Parts(shuffled<every_other_run<Spacing, Index / half>>(
          Numbers(gather<half, Spacing, Index % half>(from).parts),
          Numbers(gather<half, Spacing, Index % half>(from + 2 * half * Lanes).parts)))};
    }
  }

  INGOT_INLINE VectorComplex operator+(VectorComplex b) const { return {parts + b.parts}; }
  INGOT_INLINE VectorComplex operator-(VectorComplex b) const { return {parts - b.parts}; }
  [[nodiscard]] INGOT_INLINE VectorComplex plus_i(VectorComplex b) const { return {parts + b.times_i()}; }
  [[nodiscard]] INGOT_INLINE VectorComplex minus_i(VectorComplex b) const { return {parts - b.times_i()}; }
  [[nodiscard]] INGOT_INLINE VectorComplex with_imaginary_of(VectorComplex b) const {
    const Numbers reals = Numbers{} + (~Number{} >> 8 * sizeof(T));
    return {Parts((Numbers(parts) & reals) | (Numbers(b.parts) & ~reals))};
  }

  [[nodiscard]] INGOT_INLINE VectorComplex times(VectorComplex w) const {
    if constexpr (is_fixed) {
      const Numbers real = add_pairs(parts, conjugate(w).parts) + (1 << 14);
      const Numbers imaginary = add_pairs(parts, w.swapped()) + (1 << 14);
      return VectorComplex{Parts(real >> 15)}.with_imaginary_of({Parts(imaginary << 1)});
    } else {
      return {parts * shuffled<real_part>(w.parts, w.parts) +
              times_i() * shuffled<imaginary_part>(w.parts, w.parts)};
    }
  }

  [[nodiscard]] INGOT_INLINE VectorComplex scaled(T factor) const {
    if constexpr (is_fixed) {
      [[maybe_unused]] const Parts factors = Parts{} + static_cast<std::uint16_t>(factor);
#if defined(__SSSE3__)
      if constexpr (bytes == 64)
        return {Parts(_mm512_mulhrs_epi16(__m512i(parts), __m512i(factors)))};
      else if constexpr (bytes == 32)
        return {Parts(_mm256_mulhrs_epi16(__m256i(parts), __m256i(factors)))};
      else
        return {Parts(_mm_mulhrs_epi16(__m128i(parts), __m128i(factors)))};
#elif defined(__SSE2__)
      return times(broadcast({factor, 0}));
#else
      return {Parts(vqrdmulhq_s16(int16x8_t(parts), int16x8_t(factors)))};
#endif
    } else {
      return {parts * factor};
    }
  }

  [[nodiscard]] INGOT_INLINE VectorComplex half_sum(VectorComplex b) const {
    if constexpr (is_fixed)
      return {(parts & b.parts) + halved(parts ^ b.parts)};
    else
      return {(parts + b.parts) * 0.5F};
  }
  [[nodiscard]] INGOT_INLINE VectorComplex half_difference(VectorComplex b) const {
    if constexpr (is_fixed)
      return {halved(parts ^ b.parts) - (~parts & b.parts)};
    else
      return {(parts - b.parts) * 0.5F};
  }

 private:
  [[nodiscard]] INGOT_INLINE VectorComplex reversed() const {
    return {Parts(shuffled<from_the_end<Lanes>>(Numbers(parts), Numbers(parts)))};
  }
  [[nodiscard]] INGOT_INLINE Parts swapped() const { return shuffled<other_part>(parts, parts); }
  [[nodiscard]] INGOT_INLINE Parts times_i() const {
    if constexpr (is_fixed)
      return swapped() * broadcast({-1, 1}).parts;
    else
      return Parts(Numbers(swapped()) ^ Number{0x80000000});
  }
  INGOT_INLINE static Parts halved(Parts value) { return Parts(VectorOf<std::int16_t, bytes>(value) >> 1); }

  // Multiplies, and adds each real part's product to its imaginary part's.
  INGOT_INLINE static Numbers add_pairs(Parts a, Parts b) {
#if defined(__SSE2__)
    if constexpr (bytes == 64)
      return Numbers(_mm512_madd_epi16(__m512i(a), __m512i(b)));
    else if constexpr (bytes == 32)
      return Numbers(_mm256_madd_epi16(__m256i(a), __m256i(b)));
    else
      return Numbers(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
    const int32x4_t reals = vmull_s16(vmovn_s32(int32x4_t(a)), vmovn_s32(int32x4_t(b)));
    return Numbers(vmlal_s16(reals, vshrn_n_s32(int32x4_t(a), 16), vshrn_n_s32(int32x4_t(b), 16)));
#endif
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::signal

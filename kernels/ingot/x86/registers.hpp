// The x86 instructions that xsimd lacks, or that its older releases get wrong, at each register width.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>
#include <xsimd/xsimd.hpp>

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

// The VEX form reaches neither the widest registers nor the upper 16.
#if defined(__AVX512F__) ? defined(INGOT_AVX512) && defined(__AVX512VNNI__) : defined(__AVXVNNI__)
#define INGOT_VNNI 1
#endif

namespace ingot::inline INGOT_ISA::detail::x86 {

template <class T>
INGOT_INLINE T load_bits(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

// `max` and `min` give their second operand if either is NaN. `multiply_even` takes the even 32-bit
// lanes to 64-bit products, and `high_halves` interleaves the top halves of two such vectors.
// `repeat_quarter` loads a byte per lane to the start of every 128 bits, within which `pick_bytes` picks.
template <int Lanes>
struct Registers;

template <>
struct Registers<4> {
  using F = __m128;
  using I = __m128i;
#if defined(__SSE4_1__)
  using Arch = xsimd::sse4_1;
#else
  using Arch = xsimd::sse2;
#endif

  INGOT_INLINE static F max(F a, F b) { return _mm_max_ps(a, b); }
  INGOT_INLINE static F min(F a, F b) { return _mm_min_ps(a, b); }
  INGOT_INLINE static F fma(F a, F b, F c) {
#if defined(__FMA__)
    return _mm_fmadd_ps(a, b, c);
#else
    return _mm_add_ps(_mm_mul_ps(a, b), c);
#endif
  }
  template <int Count>
  INGOT_INLINE static F load_first(const float* from) {
    return _mm_setr_ps(from[0], Count > 1 ? from[1] : 0, Count > 2 ? from[2] : 0, 0);
  }

  INGOT_INLINE static I add32(I a, I b) { return _mm_add_epi32(a, b); }
  INGOT_INLINE static I add64(I a, I b) { return _mm_add_epi64(a, b); }
  INGOT_INLINE static I odd_lanes(I a) { return _mm_shuffle_epi32(a, 0xf5); }
  INGOT_INLINE static I multiply_pairs(I a, I b) { return _mm_madd_epi16(a, b); }
  INGOT_INLINE static I pack32(I a, I b) { return _mm_packs_epi32(a, b); }
  INGOT_INLINE static I pack16(I a, I b) { return _mm_packs_epi16(a, b); }
  INGOT_INLINE static I add16_saturating(I a, I b) { return _mm_adds_epi16(a, b); }
  INGOT_INLINE static I order_packed(I a) { return a; }
  INGOT_INLINE static std::uint16_t nonzero_bytes(I a) {
    return static_cast<std::uint16_t>(~_mm_movemask_epi8(_mm_cmpeq_epi8(a, _mm_setzero_si128())));
  }

#if defined(__SSE4_1__)
  INGOT_INLINE static I widen16(const void* from) { return _mm_cvtepi8_epi16(_mm_loadu_si64(from)); }
  INGOT_INLINE static I widen32(const void* from) {
    return _mm_cvtepi8_epi32(_mm_cvtsi32_si128(load_bits<int>(from)));
  }
  INGOT_INLINE static I multiply_even(I a, I b) { return _mm_mul_epi32(a, b); }
  INGOT_INLINE static I high_halves(I even, I odd) { return _mm_blend_epi16(odd_lanes(even), odd, 0xcc); }
  INGOT_INLINE static I select_by_sign64(I sign, I positive, I negative) {
    return _mm_castpd_si128(
        _mm_blendv_pd(_mm_castsi128_pd(positive), _mm_castsi128_pd(negative), _mm_castsi128_pd(sign)));
  }
#else
  INGOT_INLINE static I widen16(const void* from) {
    const I bytes = _mm_loadu_si64(from);
    return _mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
  }
  INGOT_INLINE static I widen32(const void* from) {
    const I bytes = _mm_cvtsi32_si128(load_bits<int>(from));
    const I words = _mm_unpacklo_epi8(bytes, bytes);
    return _mm_srai_epi32(_mm_unpacklo_epi16(words, words), 24);
  }
  INGOT_INLINE static I multiply_even(I a, I b) {
    const I excess = add32(_mm_and_si128(_mm_srai_epi32(a, 31), b), _mm_and_si128(_mm_srai_epi32(b, 31), a));
    return _mm_sub_epi64(_mm_mul_epu32(a, b), _mm_slli_epi64(excess, 32));
  }
  INGOT_INLINE static I high_halves(I even, I odd) {
    return _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 0x0d), _mm_shuffle_epi32(odd, 0x0d));
  }
  INGOT_INLINE static I select_by_sign64(I sign, I positive, I negative) {
    const I mask = _mm_srai_epi32(odd_lanes(sign), 31);
    return _mm_or_si128(_mm_and_si128(mask, negative), _mm_andnot_si128(mask, positive));
  }
#endif

  INGOT_INLINE static I shift_right(I a, const std::int32_t* counts) {
#if defined(__AVX2__)
    return _mm_srav_epi32(a, load_bits<I>(counts));
#else
    const auto by = [&](int lane) {
      return _mm_castsi128_ps(_mm_sra_epi32(a, _mm_cvtsi32_si128(counts[lane])));
    };
    return _mm_castps_si128(
        _mm_shuffle_ps(_mm_shuffle_ps(by(0), by(1), 0x50), _mm_shuffle_ps(by(2), by(3), 0xfa), 0x88));
#endif
  }

#if defined(INGOT_VNNI)
  INGOT_INLINE static I repeat_quarter(const void* from) { return _mm_cvtsi32_si128(load_bits<int>(from)); }
  INGOT_INLINE static I pick_bytes(I a, I places) { return _mm_shuffle_epi8(a, places); }
#endif
#if defined(INGOT_VNNI) && defined(INGOT_AVX512)
  INGOT_INLINE static I dot_quads(I sum, I a, I b) { return _mm_dpbusd_epi32(sum, a, b); }
#elif defined(INGOT_VNNI)
  INGOT_INLINE static I dot_quads(I sum, I a, I b) { return _mm_dpbusd_avx_epi32(sum, a, b); }
#endif
};

#if defined(__AVX2__)
template <>
struct Registers<8> {
  using F = __m256;
  using I = __m256i;
#if defined(__FMA__)
  using Arch = xsimd::fma3<xsimd::avx2>;
  INGOT_INLINE static F fma(F a, F b, F c) { return _mm256_fmadd_ps(a, b, c); }
#else
  using Arch = xsimd::avx2;
  INGOT_INLINE static F fma(F a, F b, F c) { return _mm256_add_ps(_mm256_mul_ps(a, b), c); }
#endif

  INGOT_INLINE static F max(F a, F b) { return _mm256_max_ps(a, b); }
  INGOT_INLINE static F min(F a, F b) { return _mm256_min_ps(a, b); }
  template <int Count>
  INGOT_INLINE static F load_first(const float* from) {
    if constexpr (Count < 4)
      return _mm256_set_m128(_mm_setzero_ps(), Registers<4>::load_first<Count>(from));
    else if constexpr (Count == 4)
      return _mm256_set_m128(_mm_setzero_ps(), _mm_loadu_ps(from));
    else
      return _mm256_set_m128(Registers<4>::load_first<Count - 4>(from + 4), _mm_loadu_ps(from));
  }

  INGOT_INLINE static I add32(I a, I b) { return _mm256_add_epi32(a, b); }
  INGOT_INLINE static I add64(I a, I b) { return _mm256_add_epi64(a, b); }
  INGOT_INLINE static I odd_lanes(I a) { return _mm256_shuffle_epi32(a, 0xf5); }
  INGOT_INLINE static I multiply_pairs(I a, I b) { return _mm256_madd_epi16(a, b); }
  INGOT_INLINE static I pack32(I a, I b) { return _mm256_packs_epi32(a, b); }
  INGOT_INLINE static I pack16(I a, I b) { return _mm256_packs_epi16(a, b); }
  INGOT_INLINE static I add16_saturating(I a, I b) { return _mm256_adds_epi16(a, b); }
  INGOT_INLINE static I order_packed(I a) {
    return _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  }
  INGOT_INLINE static std::uint32_t nonzero_bytes(I a) {
    return static_cast<std::uint32_t>(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, _mm256_setzero_si256())));
  }
  INGOT_INLINE static I widen16(const void* from) { return _mm256_cvtepi8_epi16(load_bits<__m128i>(from)); }
  INGOT_INLINE static I widen32(const void* from) { return _mm256_cvtepi8_epi32(_mm_loadu_si64(from)); }
  INGOT_INLINE static I multiply_even(I a, I b) { return _mm256_mul_epi32(a, b); }
  INGOT_INLINE static I high_halves(I even, I odd) { return _mm256_blend_epi32(odd_lanes(even), odd, 0xaa); }
  INGOT_INLINE static I select_by_sign64(I sign, I positive, I negative) {
    return _mm256_castpd_si256(_mm256_blendv_pd(_mm256_castsi256_pd(positive), _mm256_castsi256_pd(negative),
                                                _mm256_castsi256_pd(sign)));
  }
  INGOT_INLINE static I shift_right(I a, const std::int32_t* counts) {
    return _mm256_srav_epi32(a, _mm256_loadu_si256(reinterpret_cast<const I*>(counts)));
  }

  INGOT_INLINE static I repeat_quarter(const void* from) {
    return _mm256_set1_epi64x(load_bits<std::int64_t>(from));
  }
  INGOT_INLINE static I repeat_sixteen(const void* from) {
    return _mm256_broadcastsi128_si256(load_bits<__m128i>(from));
  }
  INGOT_INLINE static I pick_bytes(I a, I places) { return _mm256_shuffle_epi8(a, places); }
  INGOT_INLINE static I subtract8_saturating(I a, I b) { return _mm256_subs_epi8(a, b); }
#if defined(INGOT_VNNI) && defined(INGOT_AVX512)
  INGOT_INLINE static I dot_quads(I sum, I a, I b) { return _mm256_dpbusd_epi32(sum, a, b); }
#elif defined(INGOT_VNNI)
  INGOT_INLINE static I dot_quads(I sum, I a, I b) { return _mm256_dpbusd_avx_epi32(sum, a, b); }
#endif
};
#endif

#if defined(INGOT_AVX512)
template <>
struct Registers<16> {
  using F = __m512;
  using I = __m512i;
  using Arch = xsimd::avx512bw;

  INGOT_INLINE static F max(F a, F b) { return _mm512_max_ps(a, b); }
  INGOT_INLINE static F min(F a, F b) { return _mm512_min_ps(a, b); }
  INGOT_INLINE static F fma(F a, F b, F c) { return _mm512_fmadd_ps(a, b, c); }
  template <int Count>
  INGOT_INLINE static F load_first(const float* from) {
    return _mm512_maskz_loadu_ps((1U << Count) - 1, from);
  }

  INGOT_INLINE static I add32(I a, I b) { return _mm512_add_epi32(a, b); }
  INGOT_INLINE static I add64(I a, I b) { return _mm512_add_epi64(a, b); }
  INGOT_INLINE static I odd_lanes(I a) { return _mm512_srli_epi64(a, 32); }
  INGOT_INLINE static I multiply_pairs(I a, I b) { return _mm512_madd_epi16(a, b); }
  INGOT_INLINE static I pack32(I a, I b) { return _mm512_packs_epi32(a, b); }
  INGOT_INLINE static I pack16(I a, I b) { return _mm512_packs_epi16(a, b); }
  INGOT_INLINE static I add16_saturating(I a, I b) { return _mm512_adds_epi16(a, b); }
  INGOT_INLINE static I order_packed(I a) {
    return _mm512_permutexvar_epi32(_mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0),
                                    a);
  }
  INGOT_INLINE static std::uint64_t nonzero_bytes(I a) { return _mm512_test_epi8_mask(a, a); }
  INGOT_INLINE static I widen16(const void* from) {
    return _mm512_cvtepi8_epi16(_mm256_loadu_si256(static_cast<const __m256i*>(from)));
  }
  INGOT_INLINE static I widen32(const void* from) { return _mm512_cvtepi8_epi32(load_bits<__m128i>(from)); }
  INGOT_INLINE static I multiply_even(I a, I b) { return _mm512_mul_epi32(a, b); }
  INGOT_INLINE static I high_halves(I even, I odd) {
    const I order = _mm512_set_epi32(31, 15, 29, 13, 27, 11, 25, 9, 23, 7, 21, 5, 19, 3, 17, 1);
    return _mm512_permutex2var_epi32(even, order, odd);
  }
  INGOT_INLINE static I select_by_sign64(I sign, I positive, I negative) {
    return _mm512_mask_blend_epi64(_mm512_movepi64_mask(sign), positive, negative);
  }
  INGOT_INLINE static I shift_right(I a, const std::int32_t* counts) {
    return _mm512_srav_epi32(a, _mm512_loadu_si512(counts));
  }

  INGOT_INLINE static I repeat_quarter(const void* from) { return repeat_sixteen(from); }
  INGOT_INLINE static I repeat_sixteen(const void* from) {
    return _mm512_broadcast_i32x4(load_bits<__m128i>(from));
  }
  INGOT_INLINE static I pick_bytes(I a, I places) { return _mm512_shuffle_epi8(a, places); }
  INGOT_INLINE static I subtract8_saturating(I a, I b) { return _mm512_subs_epi8(a, b); }
#if defined(INGOT_VNNI)
  INGOT_INLINE static I dot_quads(I sum, I a, I b) { return _mm512_dpbusd_epi32(sum, a, b); }
#endif
};
#endif

}  // namespace ingot::inline INGOT_ISA::detail::x86

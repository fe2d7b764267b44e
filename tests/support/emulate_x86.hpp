// Makes an AVX2 build take the AVX-512 or VNNI paths, with SIMDe in place of the instructions.
// scripts/test_isa.sh includes it before everything else.
#pragma once
#pragma GCC system_header

// The real declarations come first: xsimd mentions intrinsics that SIMDe lacks and no kernel reaches.
#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// NOLINTBEGIN(*-reserved-identifier)
#define INGOT_EMULATED_ISA 1
#if defined(EMULATE_AVX512)
#define __AVX512F__ 1
#define __AVX512CD__ 1
#define __AVX512DQ__ 1
#define __AVX512BW__ 1
#define __AVX512VL__ 1
// SIMDe 0.7.4 gives this alias the wrong parameters.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
// xsimd passes this one a template's arguments, whose comma a macro with parameters would split.
#undef _mm512_permutexvar_epi32
#define _mm512_permutexvar_epi32 simde_mm512_permutexvar_epi32

// What SIMDe 0.7.4 lacks, from two AVX2 halves or lane by lane.
namespace emulated {

inline __m256i half(__m512i whole, int index) { return reinterpret_cast<const __m256i_u*>(&whole)[index]; }
inline __m512i join(__m256i low, __m256i high) {
  const __m256i halves[] = {low, high};
  return __builtin_bit_cast(__m512i, halves);
}
template <class Operation>
__m512i by_halves(__m512i a, Operation operation) {
  return join(operation(half(a, 0)), operation(half(a, 1)));
}

inline __m512 to_float(__m512i a) {
  return (__m512)by_halves(a, [](__m256i x) { return (__m256i)_mm256_cvtepi32_ps(x); });
}
inline __m512i truncate(__m512 a) {
  return by_halves((__m512i)a, [](__m256i x) { return _mm256_cvttps_epi32((__m256)x); });
}
inline __m512i widen(__m128i a) {
  return join(_mm256_cvtepi8_epi32(a), _mm256_cvtepi8_epi32(_mm_srli_si128(a, 8)));
}
inline __m512i shift_right(__m512i a, __m512i counts) {
  return join(_mm256_srav_epi32(half(a, 0), half(counts, 0)), _mm256_srav_epi32(half(a, 1), half(counts, 1)));
}
inline __m512i shift_all_right(__m512i a, int count) {
  return by_halves(a, [=](__m256i x) { return _mm256_srai_epi32(x, count); });
}
inline __m512 masked_load(unsigned mask, const float* from) {
  __m512 lanes{};
  for (int i = 0; i < 16; ++i) lanes[i] = (mask >> i & 1) != 0 ? from[i] : 0;
  return lanes;
}
// Bit 0 of the predicate's truth table is "less", bit 1 "equal" and bit 2 "greater".
inline __mmask16 compare(__m512i a, __m512i b, int predicate) {
  constexpr int truth[] = {0b010, 0b001, 0b011, 0b000, 0b101, 0b110, 0b100, 0b111};
  int mask = 0;
  for (int i = 0; i < 16; ++i) {
    const int x = ((__v16si)a)[i];
    const int y = ((__v16si)b)[i];
    mask |= (truth[predicate] >> (x < y ? 0 : x == y ? 1 : 2) & 1) << i;
  }
  return static_cast<__mmask16>(mask);
}

}  // namespace emulated

#undef _mm512_cmp_epi32_mask
#define _mm512_cmp_epi32_mask emulated::compare
#define _mm512_cvtepi32_ps emulated::to_float
#define _mm512_cvttps_epi32 emulated::truncate
#define _mm512_cvtepi8_epi32 emulated::widen
#define _mm512_srav_epi32 emulated::shift_right
#undef _mm512_srai_epi32
#define _mm512_srai_epi32 emulated::shift_all_right
#define _mm512_maskz_loadu_ps emulated::masked_load

// Without AVX-512, `alignas` of these types gives only 32 bytes.
using AlignedFloats [[gnu::aligned(64)]] = __m512;
using AlignedInts [[gnu::aligned(64)]] = __m512i;
#undef __m512
#undef __m512i
#define __m512 AlignedFloats
#define __m512i AlignedInts
#endif

#if defined(EMULATE_VNNI) && defined(EMULATE_AVX512)
#define __AVX512VNNI__ 1
#elif defined(EMULATE_VNNI)
#define __AVXVNNI__ 1
#undef _mm_dpbusd_avx_epi32
#undef _mm256_dpbusd_avx_epi32
#define _mm_dpbusd_avx_epi32 simde_mm_dpbusd_epi32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#endif
// NOLINTEND(*-reserved-identifier)

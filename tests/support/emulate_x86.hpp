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

// Defines INGOT_ISA: a kernel family's name, and what else tells its processors apart, as in
// dsp_v7_float_fma. The x86 sets of `ingot_add_variants` have no suffix, because each is also the name of an
// `X86` value.
#pragma once

#if __cplusplus < 202002L
#error "ingot needs C++20: compile with -std=c++20"
// Only a missing file makes a compiler stop. It would go on with thousands of errors.
#include <stopping because ingot needs C++20>
#endif

#if defined(__arm__) && __ARM_ARCH >= 8 && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB < 2
#define INGOT_BASE _v8_baseline
#elif defined(__arm__) && __ARM_ARCH >= 8
#define INGOT_BASE _v8
#elif defined(__arm__) && __ARM_ARCH == 7 && defined(__ARM_FEATURE_IDIV)
#define INGOT_BASE _v7
#elif defined(__arm__) && __ARM_ARCH == 7
#define INGOT_BASE _v7_no_divide
#elif defined(__arm__) && defined(__thumb__)
#define INGOT_BASE _thumb1
#elif defined(__arm__)
#define INGOT_BASE _v6
#elif defined(__ARM_FEATURE_SVE)
#define INGOT_BASE _sve
#elif defined(__riscv_vector)
#define INGOT_BASE _vector
#elif defined(__riscv_mul)
#define INGOT_BASE _multiply
#elif defined(__SSE4_1__) && !defined(__SSE4_2__)
#define INGOT_BASE _1
#elif defined(__SSSE3__) && !defined(__SSE4_1__)
#define INGOT_BASE _ssse3
#elif defined(__SSE3__) && !defined(__SSE4_1__)
#define INGOT_BASE _sse3
#else
#define INGOT_BASE
#endif

#if defined(__arm__) && defined(__ARM_FP) && (__ARM_FP & 8) != 0 || defined(__riscv_flen) && __riscv_flen > 32
#define INGOT_FLOATS _double
#elif defined(__arm__) && defined(__ARM_FP) || defined(__riscv_flen)
#define INGOT_FLOATS _float
#else
#define INGOT_FLOATS
#endif

#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2) != 0
#define INGOT_FUSING _vector_fma
#elif defined(__arm__) && defined(__ARM_FEATURE_FMA) || defined(__FMA__) && !defined(__AVX2__)
#define INGOT_FUSING _fma
#elif defined(__AVXVNNI__) && !defined(__FMA__)
#define INGOT_FUSING _no_fma
#else
#define INGOT_FUSING
#endif

#if defined(__arm__) && !defined(__ARM_FEATURE_UNALIGNED)
#define INGOT_ACCESS _aligned
#else
#define INGOT_ACCESS
#endif

#if defined(INGOT_NO_SIMD)
#define INGOT_PLAIN _plain
#else
#define INGOT_PLAIN
#endif

#define INGOT_PASTE(a, b, c, d, e, f) a##b##c##d##e##f
#define INGOT_PASTE_EXPANDED(...) INGOT_PASTE(__VA_ARGS__)
#define INGOT_ISA \
  INGOT_PASTE_EXPANDED(INGOT_FAMILY, INGOT_BASE, INGOT_FLOATS, INGOT_FUSING, INGOT_ACCESS, INGOT_PLAIN)

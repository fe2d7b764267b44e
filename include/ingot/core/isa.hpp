// Names the kernels and the processor that this translation unit is compiled for.
//
// The whole library lives in an inline namespace of the processor's name, INGOT_ISA. Otherwise a program that
// links two builds could keep the AVX-512 copy of a shared helper, and call it on an AVX2 machine.
#pragma once

#include "ingot/core/processor.hpp"

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define INGOT_AVX512 1
#endif

#if defined(INGOT_AVX512) && defined(__AVX512VNNI__)
#define INGOT_FAMILY avx512_vnni
#elif defined(INGOT_AVX512)
#define INGOT_FAMILY avx512
#elif defined(__AVX512F__)
#define INGOT_FAMILY avx512f
#elif defined(__AVX2__) && defined(__AVXVNNI__)
#define INGOT_FAMILY avx2_vnni
#elif defined(__AVX2__) && defined(__FMA__)
#define INGOT_FAMILY avx2
#elif defined(__AVX2__)
#define INGOT_FAMILY avx2_no_fma
#elif defined(__AVX__)
#define INGOT_FAMILY avx
#elif defined(__SSE4_1__)
#define INGOT_FAMILY sse4
#elif defined(__SSE2__)
#define INGOT_FAMILY sse2
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD) && defined(__ARM_FEATURE_MATMUL_INT8)
#define INGOT_FAMILY neon_i8mm
#if !defined(INGOT_NO_SIMD)
#define INGOT_I8MM 1
#endif
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
#define INGOT_FAMILY neon_dotprod
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define INGOT_FAMILY neon
#elif defined(__ARM_NEON) && defined(__ARMEL__)
#define INGOT_FAMILY neon_v7
#elif defined(__ARM_FEATURE_MVE) && defined(__ARMEL__)
#define INGOT_FAMILY helium
#if !defined(INGOT_NO_SIMD)
#define INGOT_HELIUM 1
#endif
#elif defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) && defined(__ARMEL__)
#define INGOT_FAMILY dsp
#if !defined(INGOT_NO_SIMD)
#define INGOT_DSP 1
#endif
#else
#define INGOT_FAMILY scalar
#endif

#if !defined(INGOT_NO_SIMD) && \
    (defined(__SSE2__) || (defined(__ARM_NEON) && (defined(__aarch64__) || defined(__ARMEL__))))
#define INGOT_SIMD 1
#endif

#define INGOT_QUOTE(text) #text
#define INGOT_QUOTE_EXPANDED(macro) INGOT_QUOTE(macro)

#if defined(INGOT_NO_SIMD)  // the user asks for plain C++
#define INGOT_KERNELS scalar
#else
#define INGOT_KERNELS INGOT_FAMILY
#endif

#if defined(INGOT_SIMD) && defined(__FMA__)
#define INGOT_FEATURES _with_fma
#elif defined(INGOT_SIMD)
#define INGOT_FEATURES
#elif defined(INGOT_HELIUM) && (__ARM_FEATURE_MVE & 2) == 0 && defined(__ARM_FP)
#define INGOT_FEATURES _with_integer_vectors
#elif defined(INGOT_HELIUM) && (__ARM_FEATURE_MVE & 2) == 0
#define INGOT_FEATURES _with_integer_vectors_with_soft_float
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_FP)
#define INGOT_FEATURES _with_thumb1
#elif defined(__thumb__) && !defined(__thumb2__)
#define INGOT_FEATURES _with_thumb1_with_soft_float
#elif defined(__riscv) && !defined(__riscv_32e) && defined(__riscv_flen)
#define INGOT_FEATURES _with_many_registers
#elif defined(__riscv) && !defined(__riscv_32e)
#define INGOT_FEATURES _with_many_registers_with_soft_float
#elif defined(__arm__) && !defined(__ARM_FP) || defined(__riscv) && !defined(__riscv_flen)
#define INGOT_FEATURES _with_soft_float
#else
#define INGOT_FEATURES
#endif

// A word with all that plans depend on, such as avx2_with_fma, after a prefix. core/machine.hpp reads it.
#define INGOT_MACHINE_AFTER(prefix) INGOT_PASTE_EXPANDED(prefix, INGOT_KERNELS, INGOT_FEATURES, , , )

namespace ingot::inline INGOT_ISA {

inline constexpr const char* instruction_set = INGOT_QUOTE_EXPANDED(INGOT_KERNELS);

// Tensors, scratch and tables start at a multiple of this: the widest vector.
#if !defined(INGOT_SIMD)
inline constexpr unsigned tensor_alignment = 8;
#elif defined(INGOT_AVX512)
inline constexpr unsigned tensor_alignment = 64;
#elif defined(__AVX2__)
inline constexpr unsigned tensor_alignment = 32;
#else
inline constexpr unsigned tensor_alignment = 16;
#endif

}  // namespace ingot::inline INGOT_ISA

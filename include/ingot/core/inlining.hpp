// Register tiles are arrays, which stay in registers only if every loop over them is unrolled and
// every function that takes them is inlined.
#pragma once

#if defined(__clang__)
#if __has_feature(undefined_behavior_sanitizer)
// Its checks would make a kernel one function of so many branches that clang takes minutes over it.
#define INGOT_INLINE inline
#define INGOT_INLINE_LAMBDA
#endif
#endif
#if !defined(INGOT_INLINE)
#define INGOT_INLINE [[gnu::always_inline]] inline
#define INGOT_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define INGOT_PRAGMA(text) _Pragma(#text)
#define INGOT_UNROLL_BY(count) INGOT_PRAGMA(GCC unroll count)

#if defined(__clang__)
#define INGOT_UNROLL INGOT_PRAGMA(clang loop unroll(full))
#else
#define INGOT_UNROLL INGOT_UNROLL_BY(64)
#endif

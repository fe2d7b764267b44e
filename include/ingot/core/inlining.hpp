// Register tiles are arrays, which stay in registers only if every loop over them is unrolled and
// every function that takes them is inlined.
#pragma once

#define INGOT_INLINE [[gnu::always_inline]] inline
#define INGOT_INLINE_LAMBDA __attribute__((always_inline))
#define INGOT_PRAGMA(text) _Pragma(#text)
#define INGOT_UNROLL_BY(count) INGOT_PRAGMA(GCC unroll count)

#if defined(__clang__)
#define INGOT_UNROLL INGOT_PRAGMA(clang loop unroll(full))
#else
#define INGOT_UNROLL INGOT_UNROLL_BY(64)
#endif

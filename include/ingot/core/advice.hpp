// Tells a build that cannot be fast why not. A message is no warning, so -Werror lets it pass.
#pragma once

#if !defined(INGOT_QUIET)

// An export defines the macro, and ingot_add_model writes the file.
#if !defined(__OPTIMIZE__) && !defined(INGOT_HAS_OPTIMIZED_STEPS) && !__has_include(<ingot_optimized_steps.h>)
#pragma message \
    "ingot: without optimization, models run 20 to 100 times slower. Use -O2, or ingot_add_model. INGOT_QUIET hides this."
#endif

// With this ABI, g++ 12 gives a Cortex-M55 the macros of a Cortex-M33.
#if defined(__SOFTFP__) && !defined(__ARM_FEATURE_MVE) && !defined(INGOT_NO_SIMD) && \
    (defined(__ARM_ARCH_8_1M_MAIN__) ||                                              \
     (!defined(__clang__) && defined(__ARM_ARCH_8M_MAIN__) && defined(__ARM_FEATURE_DSP)))
#pragma message \
    "ingot: -mfloat-abi=soft turns Helium off, which makes a Cortex-M55 or M85 four times slower. Use hard or softfp there. INGOT_QUIET hides this."
#endif

#endif

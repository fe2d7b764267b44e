// Dot products of two runs that are not packed.
#pragma once

#include "ingot/small/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// Returns `sum` plus the products. A sum of 32 bits wraps. Only int16 may have one of 64.
template <int Count, class T, class Sum>
INGOT_INLINE Sum dot(Sum sum, const T* a, const T* b) {
  if constexpr (std::is_same_v<T, float>) {
    using F = FloatLanes;
    Floats lanes = constant(0);
    each_vector<F, Count>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      lanes = F::multiply_add(lanes, F::load<count>(a + i), F::load<count>(b + i));
    });
    INGOT_UNROLL
    for (int lane = 0; lane < F::count; ++lane) sum += F::lane(lanes, lane);
    return sum;
  } else {
#if defined(INGOT_HELIUM)
    constexpr int unit = 16 / sizeof(T);
#elif defined(INGOT_DSP)
    constexpr int unit = 4 / sizeof(T);
#else
    constexpr int unit = 1;
#endif
    const auto add = [&](int i, auto count) INGOT_INLINE_LAMBDA {
#if defined(INGOT_HELIUM)
      const auto load = [&](const T* from) INGOT_INLINE_LAMBDA {
        if constexpr (sizeof(T) == 1)
          return count == unit ? vldrbq_s8(from) : vldrbq_z_s8(from, vctp8q(count));
        else
          return count == unit ? vldrhq_s16(from) : vldrhq_z_s16(from, vctp16q(count));
      };
      if constexpr (sizeof(T) == 1)
        sum = vmladavaq_s8(sum, load(a + i), load(b + i));
      else if constexpr (sizeof(Sum) == 4)
        sum = vmladavaq_s16(sum, load(a + i), load(b + i));
      else
        sum = vmlaldavaq_s16(sum, load(a + i), load(b + i));
#else
#if defined(INGOT_DSP)
      if constexpr (count == unit) {
        std::uint32_t x = 0;
        std::uint32_t y = 0;
        __builtin_memcpy(&x, a + i, 4);
        __builtin_memcpy(&y, b + i, 4);
        if constexpr (sizeof(T) == 1) {
          std::uint32_t even_x = 0;
          std::uint32_t even_y = 0;
          asm("sxtb16 %3, %1\n sxtb16 %4, %2\n sxtb16 %1, %1, ror #8\n sxtb16 %2, %2, ror #8\n"
              "smlad %0, %3, %4, %0\n smlad %0, %1, %2, %0"
              : "+r"(sum), "+r"(x), "+r"(y), "=&r"(even_x), "=&r"(even_y));
        } else if constexpr (sizeof(Sum) == 4) {
          asm("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(x), "r"(y));
        } else {
          asm("smlald %Q0, %R0, %1, %2" : "+r"(sum) : "r"(x), "r"(y));
        }
        return;
      }
#endif
      using Bits = std::make_unsigned_t<Sum>;
      for (int k = i; k < i + count; ++k)
        sum = static_cast<Sum>(static_cast<Bits>(sum) + static_cast<Bits>(a[k] * b[k]));
#endif
    };
    for_blocks<Count, 8 * unit>([&](int first, auto block) INGOT_INLINE_LAMBDA {
      repeat<ceil_div<int>(block, unit)>([&](auto i) INGOT_INLINE_LAMBDA {
        add(first + i * unit, Int<min(decltype(block)::value - i * unit, unit)>{});
      });
    });
    return sum;
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

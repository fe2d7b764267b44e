// Copies for small cores, whose C library moves single bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ingot/common/blocks.hpp"

#if defined(INGOT_HELIUM)
#include <arm_mve.h>
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

#if defined(INGOT_HELIUM)
inline constexpr int copy_unit = 16;
#elif defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__) || defined(__i386__)
inline constexpr int copy_unit = 4;
#else
inline constexpr int copy_unit = 1;
#endif

// Hides a pointer's value, so that the compiler neither turns a loop into a call of the C library, nor keeps
// several pointers where offsets would do.
template <class T>
INGOT_INLINE void conceal(T*& pointer) {
  asm("" : "+r"(pointer));
}

template <int Unit>
INGOT_INLINE void copy_one_unit(const std::byte* from, std::byte* to) {
#if defined(INGOT_HELIUM)
  vstrbq_s8(reinterpret_cast<std::int8_t*>(to), vldrbq_s8(reinterpret_cast<const std::int8_t*>(from)));
#else
  constexpr int alignment = Unit > copy_unit || copy_unit == 1 ? Unit : 1;
  std::conditional_t<Unit == 4, std::uint32_t, std::conditional_t<Unit == 2, std::uint16_t, std::uint8_t>>
      value = 0;
  __builtin_memcpy(&value, __builtin_assume_aligned(from, alignment), Unit);
  __builtin_memcpy(__builtin_assume_aligned(to, alignment), &value, Unit);
#endif
}

// Copies `Count` units, and moves both pointers past them.
template <int Count, int Unit>
INGOT_INLINE void copy_units(const std::byte*& from, std::byte*& to) {
#if defined(INGOT_HELIUM)
  // g++ 12 gives each intrinsic an address of its own, and keeps them on the stack.
  if constexpr (Count > 1) {
    INGOT_UNROLL
    for (int i = 0; i < Count; ++i) {
      int8x16_t unit;
      asm volatile("vldrb.8 %q0, [%1], #16\n vstrb.8 %q0, [%2], #16"
                   : "=&w"(unit), "+r"(from), "+r"(to)
                   :
                   : "memory");
    }
    return;
  }
#endif
  INGOT_UNROLL
  for (int i = 0; i < Count; ++i) copy_one_unit<Unit>(from + i * Unit, to + i * Unit);
  from += Count * Unit;
  to += Count * Unit;
}

// Both runs start at a multiple of `Alignment` bytes.
template <int Count, int Alignment = 1, class T>
INGOT_INLINE void copy(const T* source, T* destination) {
  constexpr int bytes = Count * sizeof(T);
  constexpr int known = min<int>(max<int>(Alignment, alignof(T)), 4);
  constexpr int unit = max(copy_unit, bytes % known == 0 ? known : 1);
  const auto* from = reinterpret_cast<const std::byte*>(source);
  auto* to = reinterpret_cast<std::byte*>(destination);
  if constexpr (bytes < unit) {
    __builtin_memcpy(to, from, bytes);
  } else {
    for_blocks<bytes / unit, 8>([&](int /*first*/, auto units) INGOT_INLINE_LAMBDA {
      copy_units<decltype(units)::value, unit>(from, to);
      if constexpr (bytes / unit >= 16) conceal(to);
    });
    // The last unit overlaps the one before it.
    constexpr int back = unit - bytes % unit;
    if constexpr (back < unit) copy_one_unit<unit>(from - back, to - back);
  }
}

// Moves all but the first of `Count` elements one place down.
template <int Count, class T>
INGOT_INLINE void shift_down(T* run) {
  constexpr int unit = max<int>(copy_unit, sizeof(T));
  constexpr int moved = (Count - 1) * sizeof(T);
  auto* to = reinterpret_cast<std::byte*>(run);
  for_blocks<moved / unit, 8>([&](int /*first*/, auto units) INGOT_INLINE_LAMBDA {
    INGOT_UNROLL
    for (int i = 0; i < units.value; ++i) copy_one_unit<unit>(to + i * unit + sizeof(T), to + i * unit);
    to += units * unit;
    conceal(to);
  });
  for (int i = moved / unit * unit / sizeof(T); i < Count - 1; ++i) {
    run[i] = run[i + 1];
    conceal(run);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

// Loops over a frame's samples or a spectrum's channels, written so that the compiler turns them into
// vectors.
#pragma once

#include "ingot/common/copy.hpp"
#include "ingot/common/generate.hpp"

#if !defined(INGOT_SIMD)
#include "ingot/small/lanes.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::signal {

template <int Count, int Shift>
INGOT_INLINE void taper(const std::int16_t* samples, const std::int16_t* weights, std::int16_t* output) {
#if defined(INGOT_SIMD)
  generate<Count>(output, [&](int i) INGOT_INLINE_LAMBDA {
    return static_cast<std::int16_t>(clamp((samples[i] * weights[i]) >> Shift, INT16_MIN, INT16_MAX));
  });
#else
  using L = small_core::IntegerLanes;
  small_core::each_vector<L, Count>([&](int i, auto count) INGOT_INLINE_LAMBDA {
    L::store<count>(L::saturate<16>((L::load<count>(samples + i) * L::load<count>(weights + i)) >> Shift),
                    output + i);
  });
#endif
}

template <int Count>
INGOT_INLINE void energies(const std::int16_t* bins, std::uint32_t* output) {
#if defined(INGOT_HELIUM)
  constexpr int done = Count / 4 * 4;
  for (int i = 0; i < done; i += 4) {
    const int16x8_t parts = vldrhq_s16(bins + 2 * i);
    vstrwq_u32(output + i,
               uint32x4_t(vmullbq_int_s16(parts, parts)) + uint32x4_t(vmulltq_int_s16(parts, parts)));
  }
#else
  constexpr int done = 0;
#endif
  generate<Count - done>(output + done, [first = bins + 2 * done](int i) INGOT_INLINE_LAMBDA {
    return static_cast<std::uint32_t>(first[2 * i] * first[2 * i]) +
           static_cast<std::uint32_t>(first[2 * i + 1] * first[2 * i + 1]);
  });
}

// Returns the bits of all magnitudes together, whose highest is that of the largest.
template <int Count>
INGOT_INLINE std::uint16_t magnitude_bits(const std::int16_t* samples) {
  std::uint16_t bits = 0;
  const auto add = [&](int i) INGOT_INLINE_LAMBDA {
    bits |= static_cast<std::uint16_t>(samples[i] < 0 ? -samples[i] : samples[i]);
  };
  constexpr int block = native_machine.lanes > 1 ? 2 * native_machine.lanes : 8;
  if constexpr (native_machine.lanes > 1) {
    for (int i = 0; i < Count / block * block; ++i) add(i);
  } else {
    INGOT_UNROLL_BY(8)
    for (int i = 0; i < Count / block * block; ++i) add(i);
  }
  for (int i = Count / block * block; i < Count; ++i) add(i);
  return bits;
}

// Returns the root, rounded down.
INGOT_INLINE std::uint32_t whole_root(std::uint64_t value) {
  if (value == 0) return 0;
  // Newton's steps take the upper 32 bits to 16 of the root. One more step gives the rest, or one too many.
  const int zeros = __builtin_clzll(value) & ~1;
  const std::uint64_t full = value << zeros;
  const auto upper = static_cast<std::uint32_t>(full >> 32);
  std::uint32_t root = (upper >> 16) * 2 / 3 + 22750;
  root = (root + upper / root) / 2;
  root = min<std::uint32_t>((root + upper / root) / 2, UINT16_MAX);
  if (root * root > upper) --root;
  const std::uint32_t rest = (upper - root * root) << 15 | static_cast<std::uint32_t>(full) >> 17;
  root = ((root << 16) + min<std::uint32_t>(rest / root, UINT16_MAX)) >> zeros / 2;
  return std::uint64_t{root} * root > value ? root - 1 : root;
}

// Moves `Count` elements down by `Distance`.
template <int Count, int Distance, class T>
INGOT_INLINE void slide(T* run) {
  if constexpr (longest_vector_run > 0) {
    __builtin_memmove(run, run + Distance, Count * sizeof(T));
  } else if constexpr (Count > 0 && Distance * sizeof(T) >= small_core::copy_unit &&
                       Count * sizeof(T) >= small_core::copy_unit) {
    small_core::copy<Count>(run + Distance, run);
  } else {
    for (int i = 0; i < Count; ++i) {
      run[i] = run[i + Distance];
      small_core::conceal(run);
    }
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::signal

// The lanes that the kernels for small cores are written in: four with Helium, and otherwise one.
//
// `Lanes<Value>` has a `Vector` of `count` sums, and:
//   load<Count>, store<Count>   touch exactly `Count` elements
//   load_at<Offset>, broadcast, lane, multiply_add
//   pin                         keeps g++ from moving work across this point, which would cost registers
// Int8 lanes also have `affine`, and a `Scale`, which stores a Rescale per lane. Its `load()` brings it to
// registers, as something that has `two_sided(value)` and `requantize<Form>(sum, range)`.
#pragma once

#include <cstring>

#include "ingot/common/blocks.hpp"
#include "ingot/small/one_lane.hpp"
#include "ingot/small/plans/lanes.hpp"

#if defined(INGOT_HELIUM)
#include "ingot/small/helium_lanes.hpp"
#else
#include "ingot/small/scalar_lanes.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

#if defined(INGOT_HELIUM) && (__ARM_FEATURE_MVE & 2) != 0
struct FloatLanes {
  using Value = float;
  using Vector = float32x4_t;
  static constexpr int count = 4;

  template <int Count = count>
  INGOT_INLINE static Vector load(const float* from) {
    if constexpr (Count == count)
      return vldrwq_f32(from);
    else
      return vldrwq_z_f32(from, vctp32q(Count));
  }
  template <int Offset>
  INGOT_INLINE static Vector load_at(const float* from) {
    return vldrwq_f32(from + Offset);
  }
  template <int Count = count>
  INGOT_INLINE static void store(Vector value, float* to) {
    if constexpr (Count == count)
      vstrwq_f32(to, value);
    else
      vstrwq_p_f32(to, value, vctp32q(Count));
  }
  INGOT_INLINE static Vector broadcast(float value) { return vdupq_n_f32(value); }
  INGOT_INLINE static float lane(Vector value, int index) { return value[index]; }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) { return vfmaq_f32(sum, a, b); }
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, float b) { return vfmaq_n_f32(sum, a, b); }
  INGOT_INLINE static void pin(Vector& value) { asm volatile("" : "+w"(value)); }
};
#else
struct FloatLanes : OneLane<float, float> {
  INGOT_INLINE static Vector multiply_add(Vector sum, Vector a, Vector b) { return sum + a * b; }
  INGOT_INLINE static void pin(Vector& /*value*/) {}
};
#endif

template <class Value>
using Lanes = std::conditional_t<std::is_same_v<Value, float>, FloatLanes, Int8Lanes>;

// Hides a pointer's value, so that the compiler neither turns a loop into a call of the C library,
// whose small memcpy moves single bytes, nor keeps several pointers where offsets would do.
template <class T>
INGOT_INLINE void conceal(T*& pointer) {
  asm("" : "+r"(pointer));
}

template <int Count, class T>
INGOT_INLINE void copy(const T* source, T* destination) {
  constexpr int bytes = Count * sizeof(T);
  const auto* from = reinterpret_cast<const std::byte*>(source);
  auto* to = reinterpret_cast<std::byte*>(destination);
  if constexpr (bytes < copy_unit) {
    std::memcpy(to, from, bytes);
  } else if constexpr (copy_unit < sizeof(T)) {
    for (int i = 0; i < Count; ++i) destination[i] = source[i];
  } else {
    for_blocks<bytes / copy_unit, 8>([&](int /*first*/, auto units) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int i = 0; i < units.value; ++i) copy_one_unit(from + i * copy_unit, to + i * copy_unit);
      from += units * copy_unit;
      to += units * copy_unit;
      if constexpr (bytes / copy_unit >= 16) conceal(to);
    });
    // The last unit overlaps the one before it.
    constexpr int back = copy_unit - bytes % copy_unit;
    if constexpr (back < copy_unit) copy_one_unit(from - back, to - back);
  }
}

template <int Count, class T>
INGOT_INLINE void fill(T value, T* to) {
  INGOT_UNROLL_BY(4)
  for (int i = 0; i < Count; ++i) {
    *to++ = value;
    conceal(to);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

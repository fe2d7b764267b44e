// Complex numbers in Helium's vectors: four of int16, or two of float. See complex_lanes.hpp.
#pragma once

#include <arm_mve.h>

#include "ingot/core/fourier.hpp"

namespace ingot::inline INGOT_ISA::detail::signal {

template <class T, int Lanes>
struct VectorComplex {
  using Value = T;
  static constexpr bool is_fixed = std::is_integral_v<T>;
  static constexpr int words = 4 / Lanes;  // of one number

  uint32x4_t parts;

  INGOT_INLINE static VectorComplex broadcast(Complex<T> value) {
    if constexpr (is_fixed) {
      return {vdupq_n_u32(__builtin_bit_cast(std::uint32_t, value))};
    } else {
      const auto real = __builtin_bit_cast(std::uint32_t, value.real);
      const auto imaginary = __builtin_bit_cast(std::uint32_t, value.imaginary);
      return {uint32x4_t{real, imaginary, real, imaginary}};
    }
  }
  // Tensors of int16 need not lie on a word's boundary, so these move halves.
  INGOT_INLINE static VectorComplex load(const T* from) { return {uint32x4_t(vldrhq_u16(halves_of(from)))}; }
  INGOT_INLINE void store(T* to) const {
    vstrhq_u16(reinterpret_cast<std::uint16_t*>(to), uint16x8_t(parts));
  }

  INGOT_INLINE static VectorComplex load_repeated(const T* from) {
    if constexpr (is_fixed) {
      Complex<T> value;
      __builtin_memcpy(&value, from, sizeof value);
      return broadcast(value);
    } else {
      return pick(from, [](int /*lane*/) { return 0; });
    }
  }
  INGOT_INLINE static VectorComplex load_reversed(const T* from) { return pick(from, from_the_end); }
  INGOT_INLINE void store_reversed(T* to) const {
    vstrhq_scatter_shifted_offset_u16(reinterpret_cast<std::uint16_t*>(to), places(from_the_end),
                                      uint16x8_t(parts));
  }
  template <int Radix, int Spacing, int Index>
  INGOT_INLINE static VectorComplex gather(const T* from) {
    return pick(from + 2 * Index * Spacing,
                [](int lane) { return lane / Spacing * Radix * Spacing + lane % Spacing; });
  }

#define INGOT_OPERATION(name, integers, floats)                          \
  [[nodiscard]] INGOT_INLINE VectorComplex name(VectorComplex b) const { \
    uint32x4_t result;                                                   \
    if constexpr (is_fixed)                                              \
      asm(integers : "=w"(result) : "w"(parts), "w"(b.parts));           \
    else                                                                 \
      asm(floats : "=&w"(result) : "w"(parts), "w"(b.parts));            \
    return {result};                                                     \
  }
  INGOT_OPERATION(operator+, "vadd.i16 %q0, %q1, %q2", "vadd.f32 %q0, %q1, %q2")
  INGOT_OPERATION(operator-, "vsub.i16 %q0, %q1, %q2", "vsub.f32 %q0, %q1, %q2")
  INGOT_OPERATION(plus_i, "vcadd.i16 %q0, %q1, %q2, #90", "vcadd.f32 %q0, %q1, %q2, #90")
  INGOT_OPERATION(minus_i, "vcadd.i16 %q0, %q1, %q2, #270", "vcadd.f32 %q0, %q1, %q2, #270")
#undef INGOT_OPERATION

  [[nodiscard]] INGOT_INLINE VectorComplex with_imaginary_of(VectorComplex b) const {
    if constexpr (is_fixed) return {uint32x4_t(vmovnbq_u32(uint16x8_t(b.parts), parts))};
    const uint32x4_t reals = {~0U, 0, ~0U, 0};
    return {(parts & reals) | (b.parts & ~reals)};
  }

  // The rounding dual multiplies would be shorter, but they saturate.
  [[nodiscard]] INGOT_INLINE VectorComplex times(VectorComplex w) const {
    if constexpr (is_fixed) {
      const int16x8_t swapped = vrev32q_s16(w.halves());
      const int32x4_t real =
          vsubq_s32(vmullbq_int_s16(halves(), w.halves()), vmulltq_int_s16(halves(), w.halves()));
      const int32x4_t imaginary =
          vaddq_s32(vmullbq_int_s16(halves(), swapped), vmulltq_int_s16(halves(), swapped));
      return {uint32x4_t(vrshrntq_n_s32(vrshrnbq_n_s32(swapped, real, 15), imaginary, 15))};
    } else {
      uint32x4_t result;
      asm("vcmul.f32 %q0, %q1, %q2, #0\n vcmla.f32 %q0, %q1, %q2, #90"
          : "=&w"(result)
          : "w"(parts), "w"(w.parts));
      return {result};
    }
  }
  [[nodiscard]] INGOT_INLINE VectorComplex scaled(T factor) const {
    if constexpr (is_fixed) {
      return {uint32x4_t(vqrdmulhq_n_s16(halves(), factor))};
    } else {
      uint32x4_t result;
      asm("vmul.f32 %q0, %q1, %2"
          : "=w"(result)
          : "w"(parts), "r"(__builtin_bit_cast(std::uint32_t, factor)));
      return {result};
    }
  }
  [[nodiscard]] INGOT_INLINE VectorComplex half_sum(VectorComplex b) const {
    if constexpr (is_fixed)
      return {uint32x4_t(vhaddq_s16(halves(), b.halves()))};
    else
      return (*this + b).scaled(0.5F);
  }
  [[nodiscard]] INGOT_INLINE VectorComplex half_difference(VectorComplex b) const {
    if constexpr (is_fixed)
      return {uint32x4_t(vhsubq_s16(halves(), b.halves()))};
    else
      return (*this - b).scaled(0.5F);
  }

 private:
  [[nodiscard]] INGOT_INLINE int16x8_t halves() const { return int16x8_t(parts); }
  INGOT_INLINE static const std::uint16_t* halves_of(const T* values) {
    return reinterpret_cast<const std::uint16_t*>(values);
  }
  static constexpr int from_the_end(int lane) { return Lanes - 1 - lane; }

  // `source(lane)` is the number that a lane takes.
  INGOT_INLINE static uint16x8_t places(auto source) {
    const auto at = [&](int half) {
      return static_cast<std::uint16_t>(source(half / (2 * words)) * 2 * words + half % (2 * words));
    };
    return uint16x8_t{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
  }
  INGOT_INLINE static VectorComplex pick(const T* from, auto source) {
    return {uint32x4_t(vldrhq_gather_shifted_offset_u16(halves_of(from), places(source)))};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::signal

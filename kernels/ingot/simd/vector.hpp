// The vectors that the portable kernels are written in.
//
// An instruction set provides `max_lanes` and, for 4 lanes and each doubling up to that, an `Isa<Lanes>`
// with:
//   Floats, Ints          xsimd batches
//   fma, at_least, at_most, load_first<Count>, widen
//   divide, square_root   correctly rounded, under any compiler flags
//   settled               as that of core/math.hpp
//   shift_left, shift_right   by a count that is not a constant, for which xsimd's branch on NEON
//   paired, add_products  join two Ints that fit 16 bits, and multiply them by the halves of a word
//   pinned                holds a value in a register at this point, where g++ would load it again for
//                         each use, or compute it later
//   one_of_four<Index>    one of four neighbouring floats, in every lane
//   nonzero_lanes         a bit for each lane of four Ints; ARMv7 has no use for it
//   Multipliers           a Rescale per lane, as simd/plans/rescale.hpp packs it. With `Rectified`,
//                         a negative result may be any value up to 0.
//   Narrower              four Ints to one vector of Bytes, through an OutputRange. Given the Bounds that the
//                         range came from, it skips an open side.
//   store_part<Count>     of Bytes, from a multiple of `Count` rounded up to a power of two
// It also provides the multiplies that tile.hpp and depthwise.hpp describe.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ingot/common/blocks.hpp"

#if defined(__SSE2__)
#include "ingot/x86/isa.hpp"
#else
#include "ingot/neon/isa.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes>
using Floats = typename Isa<Lanes>::Floats;
template <int Lanes>
using Ints = typename Isa<Lanes>::Ints;

// What a kernel computes in, for elements of type T.
template <int Lanes, class T>
using Wide = std::conditional_t<std::is_same_v<T, float>, Floats<Lanes>, Ints<Lanes>>;

constexpr int lanes_for(int count) { return native_machine.lanes_for(count); }

// Hides where an address came from, so that the compiler uses it as the base of the loads that follow.
template <class T>
INGOT_INLINE const T* opaque(const T* address) {
  asm("" : "+r"(address));
  return address;
}

// Loads a tile's bias. A large Arm core copies registers in its multipliers' pipes, so it loads each row's
// anew.
template <class Vector, class T>
INGOT_INLINE Vector load_bias(const T* from) {
  if constexpr (native_machine.multiply == Multiply::sdot || native_machine.multiply == Multiply::smmla)
    return Vector(*reinterpret_cast<const volatile typename Vector::register_type*>(from));
  else
    return Vector::load_aligned(from);
}

// These touch exactly `Count` elements. The other lanes read as zero.
template <int Lanes, int Count = Lanes>
INGOT_INLINE Floats<Lanes> load(const float* from) {
  if constexpr (Count == Lanes)
    return Floats<Lanes>::load_unaligned(from);
  else
    return Isa<Lanes>::template load_first<Count>(from);
}

template <int Lanes, int Count = Lanes>
INGOT_INLINE Ints<Lanes> load(const std::int8_t* from) {
  if constexpr (Count == Lanes) {
    return Isa<Lanes>::widen(from);
  } else {
    std::int8_t bytes[Lanes] = {};
    __builtin_memcpy(bytes, from, Count);
    return Isa<Lanes>::widen(bytes);
  }
}

template <int Lanes, int Count = Lanes>
INGOT_INLINE Ints<Lanes> load(const std::int32_t* from) {
  if constexpr (Count == Lanes) return Ints<Lanes>::load_unaligned(from);
  std::int32_t lanes[Lanes] = {};
  __builtin_memcpy(lanes, from, Count * sizeof *from);
  return Ints<Lanes>::load_unaligned(lanes);
}

template <int Lanes, int Count = Lanes, class T>
INGOT_INLINE void store(Wide<Lanes, T> value, T* to) {
  if constexpr (Count == Lanes) {
    value.store_unaligned(to);
  } else {
    T lanes[Lanes];
    value.store_unaligned(lanes);
    __builtin_memcpy(to, lanes, Count * sizeof(T));
  }
}

template <int Lanes, int Count = Lanes>
INGOT_INLINE void store(Ints<Lanes> centered, const typename Isa<Lanes>::Narrower& narrower,
                        std::int8_t* to) {
  Isa<Lanes>::template store_part<Count>(narrower.narrow(centered, centered, centered, centered), 0, to);
}

// Vector `index` of a row of `Count` elements. After unrolling, the choice costs nothing.
template <int Lanes, int Count, class T>
INGOT_INLINE auto load_vector(const T* row, int index) {
  if constexpr (Count % Lanes != 0) {
    if (index == Count / Lanes) return load<Lanes, Count % Lanes>(row + index * Lanes);
  }
  return load<Lanes>(row + index * Lanes);
}

template <int Lanes, int Count, class T>
INGOT_INLINE void store_vector(Wide<Lanes, T> value, T* row, int index) {
  if constexpr (Count % Lanes != 0) {
    if (index == Count / Lanes) return store<Lanes, Count % Lanes>(value, row + index * Lanes);
  }
  store<Lanes>(value, row + index * Lanes);
}

template <int Lanes, Bounds Limits>
INGOT_INLINE Floats<Lanes> bound(Floats<Lanes> value, Bounds loaded = Limits) {
  if constexpr (Limits.has_low()) value = Isa<Lanes>::at_least(value, Floats<Lanes>(loaded.low));
  if constexpr (Limits.has_high()) value = Isa<Lanes>::at_most(value, Floats<Lanes>(loaded.high));
  return value;
}

// These go through the bits: -ffast-math takes the -0.0 in xsimd's masks for 0.
template <int Lanes>
INGOT_INLINE Ints<Lanes> bits_of(Floats<Lanes> value) {
  return __builtin_bit_cast(Ints<Lanes>, value);
}
template <int Lanes>
INGOT_INLINE Floats<Lanes> from_bits(Ints<Lanes> bits) {
  return __builtin_bit_cast(Floats<Lanes>, bits);
}
template <int Lanes>
INGOT_INLINE Floats<Lanes> magnitude(Floats<Lanes> value) {
  return from_bits<Lanes>(bits_of<Lanes>(value) & Ints<Lanes>(INT32_MAX));
}
// `value`, negated where `other` is negative.
template <int Lanes>
INGOT_INLINE Floats<Lanes> times_sign_of(Floats<Lanes> value, Floats<Lanes> other) {
  return from_bits<Lanes>(bits_of<Lanes>(value) ^ (bits_of<Lanes>(other) & Ints<Lanes>(INT32_MIN)));
}

// For the widest registers, older releases of xsimd select among integers only when g++ optimizes.
template <int Lanes>
INGOT_INLINE Ints<Lanes> select_ints(typename Ints<Lanes>::batch_bool_type is_first, Ints<Lanes> first,
                                     Ints<Lanes> second) {
#if defined(INGOT_AVX512)
  if constexpr (Lanes == 16)
    return _mm512_mask_blend_epi32(is_first, second.data, first.data);
  else
#endif
    return xsimd::select(is_first, first, second);
}

// Ties go to the even number. The value must lie within 2^22 of zero.
template <int Lanes>
INGOT_INLINE Floats<Lanes> nearest_whole(Floats<Lanes> value) {
  return Isa<Lanes>::settled(value + 0x1.8p23F) - 0x1.8p23F;
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Rescale and BinaryRescales on vectors, exact wherever the result is narrowed to 8 bits.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/simd/plans/rescale.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes>
struct Rescaler {
  typename Isa<Lanes>::Multipliers multipliers;
  // Factors near 1 and above are rare. They take a multiply first, on an operand limited to fit.
  std::int32_t gains[Lanes];
  std::int32_t limits[Lanes];
  std::int32_t amplifies;

  [[nodiscard]] INGOT_INLINE Ints<Lanes> amplify(Ints<Lanes> value) const {
    const auto limit = Ints<Lanes>::load_unaligned(limits);
    return xsimd::min(xsimd::max(value, ~limit), limit) * Ints<Lanes>::load_unaligned(gains);
  }

  template <bool Rectified>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> value) const {
    if (amplifies != 0) [[unlikely]]
      value = amplify(value);
    return multipliers.template apply<Rectified>(value);
  }
};

// Rescale::once.
template <int Lanes>
struct alignas(Floats<Lanes>) FloatRescaler {
  float factors[Lanes];

  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> value) const {
    const Floats<Lanes> scaled =
        bound<Lanes, Bounds{-512, 512}>(xsimd::to_float(value) * Floats<Lanes>::load_aligned(factors));
    return xsimd::to_int(nearest_whole<Lanes>(scaled));
  }
};

// In a sum, the operand with the larger scale has a factor of exactly one half, so only the other needs a
// multiply.
template <int Lanes>
struct Combiner {
  typename Isa<Lanes>::Multipliers finer;
  Rescaler<Lanes> result;
  std::int32_t finer_shift;
  std::int32_t first_is_finer;  // a mask
  std::int32_t zero_points[2];
  OutputRange<> range;

  [[nodiscard]] INGOT_INLINE Ints<Lanes> center(int side, Ints<Lanes> value) const {
    return value - Ints<Lanes>(zero_points[side]);
  }

  // The operands and the results are relative to their zero points.
  template <Operation Kind>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> unscaled(Ints<Lanes> a, Ints<Lanes> b) const {
    if constexpr (Kind == Operation::multiply) {
      return a * b;
    } else {
      const Ints<Lanes> swaps(first_is_finer);
      const Ints<Lanes> change = (a ^ b) & swaps;
      const Ints<Lanes> coarse = Isa<Lanes>::shift_left(a ^ change, BinaryRescales::headroom - 1);
      const Ints<Lanes> fine = finer.template apply<false>(Isa<Lanes>::shift_left(b ^ change, finer_shift));
      static_assert(Kind == Operation::add || Kind == Operation::subtract);
      return Kind == Operation::add ? coarse + fine : ((coarse - fine) ^ swaps) - swaps;
    }
  }

  template <Operation Kind, bool Rectified>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> a, Ints<Lanes> b) const {
    return result.template apply<Rectified>(unscaled<Kind>(a, b));
  }
};

inline constexpr RescaleLayout widest_layout{native_machine.family, max_lanes};
static_assert(sizeof(Rescaler<max_lanes>) == sizeof(std::int32_t) * widest_layout.rescaler_words() &&
              sizeof(Combiner<max_lanes>) == sizeof(std::int32_t) * widest_layout.combiner_words());

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Shorter forms of the int8 rescale and sum on x86, which has no rounding multiply. Each gives the same bits as
// simd/rescale.hpp for the numbers that simd/plans/shortcuts.hpp packs it for.
#pragma once

#include "ingot/simd/plans/shortcuts.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// The factor is the sum of two floats. The sum of products comes shifted, so that its result has `fused_lift`
// added.
template <int Lanes>
struct alignas(Floats<Lanes>) FusedRescaler {
  float high[Lanes];
  float low[Lanes];
  float offset[Lanes];
  float negative_offset[Lanes];
  float zero[Lanes];  // what a sum of 0 comes as

  template <bool Rectified>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Floats<Lanes> sum) const {
    const auto at = [](const float* lanes) INGOT_INLINE_LAMBDA { return Floats<Lanes>::load_aligned(lanes); };
    Floats<Lanes> own = at(offset);
    if constexpr (!Rectified) own = xsimd::select(sum < at(zero), at(negative_offset), own);
    return xsimd::to_int(Isa<Lanes>::fma(sum, at(high), Isa<Lanes>::settled(Isa<Lanes>::fma(sum, at(low), own))));
  }
};

// `first` must lie from 0 to 2^15.
template <int Lanes>
INGOT_INLINE Ints<Lanes> add_linearly(const LinearSum& sum, Ints<Lanes> first, Ints<Lanes> second) {
  const Ints<Lanes> pairs = first | second << 16;
  const Ints<Lanes> low = Isa<Lanes>::multiply_pairs(pairs, Ints<Lanes>(sum.lows)) + Ints<Lanes>(sum.low_offset);
  const Ints<Lanes> high = Isa<Lanes>::multiply_pairs(pairs, Ints<Lanes>(sum.highs)) + Ints<Lanes>(sum.high_offset);
  return (high + (low >> 16)) >> sum.shift;
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

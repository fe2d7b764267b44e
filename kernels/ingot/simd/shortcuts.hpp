// Shorter forms of the int8 rescale and sum. Each gives the same bits as simd/rescale.hpp for the numbers
// that its packer accepts.
#pragma once

#include "ingot/simd/plans/shortcuts.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// For x86, which has no rounding multiply. The factor is the sum of two floats. The sum of products comes
// shifted, so that its result has `fused_lift` added.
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
    return xsimd::to_int(
        Isa<Lanes>::fma(sum, at(high), Isa<Lanes>::settled(Isa<Lanes>::fma(sum, at(low), own))));
  }
};

// The operands must fit 16 bits.
template <int Lanes, bool FirstIsPositive>
INGOT_INLINE Ints<Lanes> add_linearly(const LinearSum& sum, Ints<Lanes> first, Ints<Lanes> second) {
  const auto pairs = Isa<Lanes>::template paired<FirstIsPositive>(first, second);
  const Ints<Lanes> low = Isa<Lanes>::add_products(Ints<Lanes>(sum.low_offset), pairs, sum.lows);
  const Ints<Lanes> high = Isa<Lanes>::add_products(Ints<Lanes>(sum.high_offset), pairs, sum.highs);
  return Isa<Lanes>::shift_right(high + (low >> 16), sum.shift);
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Rescale and BinaryRescales on vectors, exact wherever the result is narrowed to 8 bits.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/core/quantization.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes>
struct Rescaler {
  typename Isa<Lanes>::Multipliers multipliers;
  // Factors near 1 and above are rare. They take a multiply first, on an operand limited to fit.
  std::int32_t gains[Lanes];
  std::int32_t limits[Lanes];
  bool amplifies;

  constexpr void set(int lane, Rescale rescale) {
    rescale.shift = min(rescale.shift, 16);  // beyond this, everything but 0 saturates
    const int left = multipliers.set(lane, rescale);
    gains[lane] = 1 << left;
    limits[lane] = INT32_MAX >> left;
    amplifies = amplifies || left > 0;
  }

  static constexpr Rescaler uniform(const Rescale& rescale) {
    Rescaler rescaler{};
    for (int lane = 0; lane < Lanes; ++lane) rescaler.set(lane, rescale);
    return rescaler;
  }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> amplify(Ints<Lanes> value) const {
    const auto limit = Ints<Lanes>::load_unaligned(limits);
    return xsimd::min(xsimd::max(value, ~limit), limit) * Ints<Lanes>::load_unaligned(gains);
  }

  template <bool Rectified>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> value) const {
    if (amplifies) [[unlikely]]
      value = amplify(value);
    return multipliers.template apply<Rectified>(value);
  }
};

// Rescale::once.
template <int Lanes>
struct alignas(Floats<Lanes>) FloatRescaler {
  float factors[Lanes];

  constexpr void set(int lane, const Rescale& rescale) { factors[lane] = rescale.as_float(); }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> value) const {
    const Floats<Lanes> scaled =
        bound<Lanes, Bounds{-512, 512}>(xsimd::to_float(value) * Floats<Lanes>::load_aligned(factors));
    return xsimd::to_int(Isa<Lanes>::pinned(scaled + 0x1.8p23F) - 0x1.8p23F);
  }
};

template <int Lanes>
struct Combiner {
  typename Isa<Lanes>::Multipliers operands[2];
  Rescaler<Lanes> result;
  std::int32_t shifts[2];
  std::int32_t zero_points[2];
  OutputRange<> range;

  static constexpr Combiner of(const BinaryRescales& rescales) {
    Combiner combiner{};
    for (int side = 0; side < 2; ++side) {
      combiner.zero_points[side] = rescales.zero_points[side];
      for (int lane = 0; lane < Lanes; ++lane) {
        combiner.shifts[side] =
            BinaryRescales::headroom + combiner.operands[side].set(lane, rescales.operands[side]);
      }
    }
    combiner.result = Rescaler<Lanes>::uniform(rescales.result);
    combiner.range = rescales.range;
    return combiner;
  }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> center(int side, Ints<Lanes> value) const {
    return value - Ints<Lanes>(zero_points[side]);
  }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> to_common_scale(int side, Ints<Lanes> centered) const {
    return operands[side].template apply<false>(Isa<Lanes>::shift_left(centered, shifts[side]));
  }

  // The operands and the result are relative to their zero points.
  template <Operation Kind, bool Rectified>
  [[nodiscard]] INGOT_INLINE Ints<Lanes> apply(Ints<Lanes> a, Ints<Lanes> b) const {
    if constexpr (Kind != Operation::multiply) {
      a = to_common_scale(0, a);
      b = to_common_scale(1, b);
    }
    return result.template apply<Rectified>(combine(Kind, a, b));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

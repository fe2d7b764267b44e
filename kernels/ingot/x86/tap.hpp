// The depthwise tap of x86. simd/depthwise.hpp says what it must provide.
//
// Int8 layers compute in float too, where their sums are exact: one fused multiply-add does what takes
// two integer instructions.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes, bool Quantized, int Rows>
struct DepthwiseTap {
  using Element = float;
  using Weight = float;
  using Sums = Floats<Lanes>;
  using Operand = Floats<Lanes>;
  static constexpr int rows = 1;
  static constexpr int group = 1;
  static constexpr int vectors = 1;
  static constexpr int loads_ahead = 0;
  static constexpr bool centers = true;

  static constexpr int most_sums(int /*taps*/) { return 8; }

  INGOT_INLINE explicit DepthwiseTap(std::int32_t /*zero_point*/) {}

  INGOT_INLINE static const float* anchor(const float* row) { return row; }
  template <int Count>
  INGOT_INLINE static Operand operand(const float* const (&from)[1], std::ptrdiff_t offset) {
    return Isa<Lanes>::pinned(load<Lanes, Count>(from[0] + offset));
  }
  INGOT_INLINE static Operand weights(const float* from) { return Operand::load_aligned(from); }
  INGOT_INLINE static void add(Sums& sums, Operand values, Operand weights, int /*vector*/) {
    sums = Isa<Lanes>::fma(values, weights, sums);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

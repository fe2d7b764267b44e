// The depthwise taps of x86. simd/depthwise.hpp says what they must provide.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Int8 layers can compute in float too, where their sums are exact: one fused multiply-add does what takes
// two integer instructions.
template <int Lanes>
struct FloatTap {
  using Element = float;
  using Weight = float;
  using Sums = Floats<Lanes>;
  using Operand = Floats<Lanes>;
  static constexpr int rows = 1;
  static constexpr int group = 1;
  static constexpr int vectors = 1;
  static constexpr int loads_ahead = 0;
  static constexpr bool centers = true;

  INGOT_INLINE explicit FloatTap(std::int32_t /*zero_point*/) {}

  template <int Count>
  INGOT_INLINE static Operand operand(const float* const (&from)[1], std::ptrdiff_t offset) {
    return Isa<Lanes>::pinned(load<Lanes, Count>(from[0] + offset));
  }
  INGOT_INLINE static Operand weights(const float* from) { return Operand::load_aligned(from); }
  INGOT_INLINE static void add(Sums& sums, Operand values, Operand weights, int /*vector*/) {
    sums = Isa<Lanes>::fma(values, weights, sums);
  }
};

#if defined(INGOT_VNNI)
// Interleaves three or four rows, so that each channel has a column of them in one lane, as unsigned bytes.
template <int Lanes, int Rows>
class VnniTap {
 public:
  using Element = std::int8_t;
  using Weight = std::int8_t;
  using Sums = Ints<Lanes>;
  using Operand = Ints<Lanes>;
  static constexpr int rows = Rows;
  static constexpr int group = 4;
  static constexpr int vectors = 1;
  static constexpr int loads_ahead = 0;
  static constexpr bool centers = false;

  INGOT_INLINE explicit VnniTap(std::int32_t zero_point)
      : padding_(Bytes(static_cast<std::int8_t>(zero_point ^ 0x80)).data) {}

  template <int Count>
  INGOT_INLINE static Operand operand(const Element* const (&from)[Rows], std::ptrdiff_t offset) {
    Operand column(Bytes(std::int8_t{-128}).data);
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      Element own[Lanes] = {};
      __builtin_memcpy(own, from[row] + offset, Count);
      column ^= Operand(R::pick_bytes(R::repeat_quarter(own), Bytes::load_unaligned(places.of_row[row])));
    }
    return column;
  }
  [[nodiscard]] INGOT_INLINE Operand padding() const { return padding_; }
  INGOT_INLINE static Operand weights(const Weight* from) { return Step::weights(from); }
  INGOT_INLINE static void add(Sums& sums, Operand values, Operand weights, int /*vector*/) {
    sums = Step::step(sums, values, weights);
  }

 private:
  using R = x86::Registers<Lanes>;
  using Bytes = typename Isa<Lanes>::Bytes;
  using Step = typename Isa<Lanes>::template Int8Step<false>;

  struct Places {
    std::int8_t of_row[Rows][4 * Lanes];  // a negative one picks zero
  };
  static constexpr Places places = [] {
    Places result{};
    for (int row = 0; row < Rows; ++row) {
      for (int i = 0; i < 4 * Lanes; ++i)
        result.of_row[row][i] = static_cast<std::int8_t>(i % 4 == row ? i / 4 : -1);
    }
    return result;
  }();

  Operand padding_;
};

template <int Lanes, Word Weight, int Rows>
using DepthwiseTap = std::conditional_t<Weight == Word::int8, VnniTap<Lanes, Rows>, FloatTap<Lanes>>;
#else
template <int Lanes, Word Weight, int Rows>
using DepthwiseTap = FloatTap<Lanes>;
#endif

}  // namespace ingot::inline INGOT_ISA::detail::simd

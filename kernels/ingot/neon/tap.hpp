// NEON's depthwise taps. simd/depthwise.hpp says what they must provide.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::neon {

struct Tap {
  // An in-order core would wait for each load.
  static constexpr int loads_ahead = 1;

 protected:
  using Isa = simd::Isa<4>;
};

struct FloatTap : Tap {
  using Element = float;
  using Weight = float;
  using Sums = simd::Floats<4>;
  static constexpr int rows = 1;
  static constexpr int group = 1;
  static constexpr int vectors = vectors_per_load;
  static constexpr bool centers = true;

  struct Operand {
    Sums parts[vectors];
  };

  INGOT_INLINE explicit FloatTap(std::int32_t /*zero_point*/) {}

  template <int Count>
  INGOT_INLINE static Operand operand(const float* const (&from)[1], std::ptrdiff_t offset) {
    Operand values{simd::load_vector<4, Count>(from[0] + offset, 0)};
    if constexpr (Count > 4) {
      values.parts[vectors - 1] = simd::load_vector<4, Count>(from[0] + offset, 1);
      keep_together(values.parts[0].data, values.parts[vectors - 1].data);
    }
    return values;
  }
  INGOT_INLINE static Operand weights(const float* from) { return operand<4 * vectors>({from}, 0); }
  INGOT_INLINE static void add(Sums& sums, const Operand& values, const Operand& weights, int vector) {
    sums = Isa::pinned(Isa::fma(values.parts[vector], weights.parts[vector], sums));
  }
};

// Widening and removing the zero point are one instruction, so rows are read where they lie.
class SmlalTap : public Tap {
 public:
  using Element = std::int8_t;
  using Weight = std::int16_t;
  using Sums = simd::Ints<4>;
  using Operand = int16x8_t;
  static constexpr int rows = 1;
  static constexpr int group = 1;
  static constexpr int vectors = 2;
  static constexpr bool centers = true;

  INGOT_INLINE explicit SmlalTap(std::int32_t zero_point)
      : zero_point_(vdup_n_s8(static_cast<std::int8_t>(zero_point))) {}

  template <int Count>
  [[nodiscard]] INGOT_INLINE Operand operand(const Element* const (&from)[1], std::ptrdiff_t offset) const {
    return vsubl_s8(load_half<Count>(from[0] + offset), zero_point_);
  }
  INGOT_INLINE static Operand weights(const Weight* from) { return vld1q_s16(from); }
  INGOT_INLINE static void add(Sums& sums, Operand values, Operand weights, int vector) {
    if (vector == 0)
      multiply_low(sums.data, values, weights);
    else
      multiply_high(sums.data, values, weights);
  }

 private:
  int8x8_t zero_point_;
};

#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
// Interleaves three or four rows, so that each channel has a column of them in one lane.
template <int Rows>
class SdotTap : public Tap {
 public:
  using Element = std::int8_t;
  using Weight = std::int8_t;
  using Sums = simd::Ints<4>;
  static constexpr int rows = Rows;
  static constexpr int group = 4;
  static constexpr int vectors = 2;
  static constexpr bool centers = false;

  struct Operand {
    Register parts[vectors];
  };

  INGOT_INLINE explicit SdotTap(std::int32_t zero_point)
      : zero_point_(vdupq_n_s8(static_cast<std::int8_t>(zero_point))) {}

  template <int Count>
  INGOT_INLINE static Operand operand(const Element* const (&from)[Rows], std::ptrdiff_t offset) {
    const auto row = [&](int index) INGOT_INLINE_LAMBDA {
      return vcombine_s8(load_half<Count>(from[index] + offset), vdup_n_s8(0));
    };
    const int16x8_t upper = vreinterpretq_s16_s8(vzip1q_s8(row(0), row(1)));
    const int16x8_t lower = vreinterpretq_s16_s8(vzip1q_s8(row(2), row(Rows - 1)));
    return {vreinterpretq_s8_s16(vzip1q_s16(upper, lower)), vreinterpretq_s8_s16(vzip2q_s16(upper, lower))};
  }
  [[nodiscard]] INGOT_INLINE Operand padding() const { return {zero_point_, zero_point_}; }
  INGOT_INLINE static Operand weights(const Weight* from) { return {load(from), load(from + 16)}; }
  INGOT_INLINE static void add(Sums& sums, const Operand& values, const Operand& weights, int vector) {
    multiply_byte_quads(sums.data, weights.parts[vector], values.parts[vector]);
  }

 private:
  Register zero_point_;
};

template <int Rows>
using Int8Tap = std::conditional_t<Rows == 1, SmlalTap, SdotTap<Rows>>;
#else
template <int Rows>
using Int8Tap = SmlalTap;
#endif

}  // namespace ingot::inline INGOT_ISA::detail::neon

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes, Word Weight, int Rows>
using DepthwiseTap = std::conditional_t<Weight == Word::float32, neon::FloatTap, neon::Int8Tap<Rows>>;

}  // namespace ingot::inline INGOT_ISA::detail::simd

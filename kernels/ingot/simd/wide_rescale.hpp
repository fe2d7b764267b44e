// Rescale::wide on vectors, for the sums of 16-bit activations.
//
// It computes in double. Down to a shift of -21, every step of a result that fits 16 bits is exact.
#pragma once

#include "ingot/core/quantization.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Rescales the sums of `lanes` channels.
struct WideRescaler {
  static constexpr int lanes = max_lanes / 2;

  double biases[lanes];
  double factors[lanes];
  std::int64_t is_inexact;  // then CpuRef's arithmetic finishes these channels

  // An OutputRange, lifted above zero, where truncation rounds down.
  struct Lifted {
    static constexpr int lift = -INT16_MIN;
    double offset;
    double least;
    double most;

    explicit Lifted(const OutputRange<std::int16_t>& range)
        : offset(lift + range.zero_point + 0.5), least(lift + range.low), most(lift + range.high) {}
  };

  // Each sum is 256 times `high`, plus `low`.
  template <int Count>
  INGOT_INLINE void apply(const std::int32_t* high, const std::int32_t* low, const Lifted& range,
                          std::int16_t* output) const {
    const Doubles sum = widened<Count>(high) * 256 + widened<Count>(low);
    Doubles value =
        (sum + __builtin_bit_cast(Doubles, biases)) * __builtin_bit_cast(Doubles, factors) + range.offset;
    const Doubles least = Doubles{} + range.least;
    const Doubles most = Doubles{} + range.most;
    value = value > least ? value : least;
    value = value < most ? value : most;
    const Shorts result =
        __builtin_convertvector(__builtin_convertvector(value, Words) - Lifted::lift, Shorts);
    __builtin_memcpy(output, &result, Count * sizeof *output);
  }

 private:
  // xsimd has no conversions between widths, and no doubles on ARMv7.
  using Doubles [[gnu::vector_size(8 * lanes)]] = double;
  using Words [[gnu::vector_size(4 * lanes)]] = std::int32_t;
  using Shorts [[gnu::vector_size(2 * lanes)]] = std::int16_t;

  template <int Count>
  INGOT_INLINE static Doubles widened(const std::int32_t* from) {
    if constexpr (Count == 1) {  // g++ 12 for AArch64 crashes on a half-filled pair of words
      return Doubles{} + *from;
    } else {
      Words words = {};
      __builtin_memcpy(&words, from, Count * sizeof *from);
      return __builtin_convertvector(words, Doubles);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Packs the structs of simd/rescale.hpp and simd/wide_rescale.hpp, for any width of vector.
#pragma once

#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct RescaleLayout {
  Family family;
  int lanes;

  // Returns the words of a struct that ends in `count` scalars, and is aligned as a vector.
  [[nodiscard]] constexpr int padded(int count) const { return round_up(count, lanes); }
  [[nodiscard]] constexpr int multipliers_words() const { return (family == Family::x86 ? 7 : 2) * lanes; }
  [[nodiscard]] constexpr int rescaler_words() const { return multipliers_words() + 3 * lanes; }
  [[nodiscard]] constexpr int combiner_words() const {
    return multipliers_words() + rescaler_words() + padded(7);
  }

  // Returns the left shift that `Multipliers::apply` expects of its operand.
  constexpr int set_multiplier(std::int32_t* words, int lane, const Rescale& rescale) const {
    if (family == Family::neon) {
      words[lane] = rescale.multiplier;
      words[lanes + lane] = min(rescale.shift, 0);
      return max(rescale.shift, 0);
    }
    // The even and the odd lanes each have a vector of 64-bit values.
    const int place = lane % 2 * lanes + lane - lane % 2;
    constexpr std::int64_t half = 1 << 30;
    const bool shifts_right = rescale.shift < 0;
    const std::int64_t rounding = shifts_right ? half + (half << -rescale.shift) : 2 * half;
    words[place] = rescale.multiplier;
    PlanWriter::put(rounding, words + 2 * lanes + place);
    words[4 * lanes + lane] = shifts_right ? -rescale.shift - 1 : 0;
    PlanWriter::put(shifts_right ? rounding - 2 * half : rounding, words + 5 * lanes + place);
    return shifts_right ? 0 : rescale.shift + 1;
  }

  constexpr void set_rescaler(std::int32_t* words, int lane, Rescale rescale) const {
    rescale.shift = min(rescale.shift, 16);  // beyond this, everything but 0 saturates
    const int left = set_multiplier(words, lane, rescale);
    std::int32_t* gains = words + multipliers_words();
    gains[lane] = 1 << left;
    gains[lanes + lane] = INT32_MAX >> left;
    if (left > 0) gains[2 * lanes] = 1;
  }

  // Returns the end of the Rescaler.
  constexpr std::int32_t* write_uniform(std::int32_t* words, const Rescale& rescale) const {
    for (int lane = 0; lane < lanes; ++lane) set_rescaler(words, lane, rescale);
    return words + rescaler_words();
  }

  constexpr void write_combiner(std::int32_t* words, const BinaryRescales& rescales) const {
    const bool first_is_finer = rescales.operands[0].shift < 0 || rescales.operands[0].multiplier == 0;
    int left = 0;
    for (int lane = 0; lane < lanes; ++lane)
      left = set_multiplier(words, lane, rescales.operands[first_is_finer ? 0 : 1]);
    words = write_uniform(words + multipliers_words(), rescales.result);
    words[0] = BinaryRescales::headroom + left;
    words[1] = first_is_finer ? -1 : 0;
    PlanWriter::put(rescales.zero_points, words + 2);
    PlanWriter::put(rescales.range, words + 4);
  }

  // A WideRescaler has half as many lanes, of doubles.
  [[nodiscard]] constexpr int wide_words() const { return 2 * lanes + 2; }
  constexpr void set_inexact(std::int32_t* words) const { words[2 * lanes] = 1; }
  constexpr void set_wide(std::int32_t* words, int lane, std::int64_t bias, const Rescale& rescale) const {
    constexpr std::int64_t largest_bias = std::int64_t{1} << 52;
    if (rescale.shift < -21 || rescale.shift >= 15 || bias < -largest_bias || bias > largest_bias)
      return set_inexact(words);
    const auto divisor = static_cast<double>(std::int64_t{1} << (15 - rescale.shift));
    PlanWriter::put(static_cast<double>(bias), words + 2 * lane);
    PlanWriter::put(static_cast<double>(rescale.reduced()) / divisor, words + lanes + 2 * lane);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

// A shorter form of the int8 sum, and the number theory that shows it to be exact for given scales.
#pragma once

#include "ingot/core/quantization.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns the least of `(first + i * step) mod modulus` for i below `count`. The smallest values are those
// just after a wrap, and they form such a series again, at most half as long.
constexpr std::int64_t least_residue(std::int64_t first, std::int64_t step, std::int64_t modulus,
                                     std::int64_t count) {
  std::int64_t least = modulus;
  while (count > 0) {
    first = (first % modulus + modulus) % modulus;
    step = (step % modulus + modulus) % modulus;
    if (2 * step > modulus) {
      first = (first + (count - 1) * step) % modulus;
      step = modulus - step;
    }
    least = first < least ? first : least;
    count = (first + (count - 1) * step) / modulus;
    const std::int64_t wrapped = modulus;
    modulus = step;
    first -= wrapped;
    step = -wrapped;
  }
  return least;
}

// A Rescale is `(x * multiplier + rounding) >> bits`, with another rounding for negative x.
struct RescaleLine {
  std::int64_t multiplier;
  int bits;
  std::int64_t roundings[2];

  static constexpr RescaleLine of(const Rescale& rescale) {
    const int bits = 31 - rescale.shift;
    const std::int64_t half = std::int64_t{1} << (bits - 1);
    const std::int64_t first_half = rescale.shift < 0 ? 1 << 30 : 0;
    return {rescale.multiplier, bits, {half + first_half, half - first_half}};
  }
};

// The sum of two 8-bit operands is nearly `(a * A + b * B + offset) >> bits`. Mostly there is an offset with
// which it is exactly that.
struct LinearSum {
  std::int32_t highs = 0;  // the upper 16 bits of A and of B
  std::int32_t lows = 0;
  std::int32_t high_offset = 0;
  std::int32_t low_offset = 0;
  std::int32_t shift = 0;  // 0 if there is no such offset

  // Operand 0 comes as its distance from its zero point plus `lift`, and operand 1 as it is stored. With
  // `rectified`, a negative result may be any value up to 0.
  static constexpr LinearSum of(const BinaryRescales& rescales, std::int32_t lift, bool rectified) {
    const int fine = rescales.operands[0].shift < 0 || rescales.operands[0].multiplier == 0 ? 0 : 1;
    const int coarse = 1 - fine;
    constexpr int coarse_bits = BinaryRescales::headroom - 1;
    const Rescale& result = rescales.result;
    if (result.shift < -24 || result.shift > -12 || result.multiplier >= INT32_MAX - INT16_MAX) return {};
    const RescaleLine line = RescaleLine::of(result);
    const int bits = line.bits - coarse_bits;
    const std::int64_t one = std::int64_t{1} << bits;
    const Rescale& finer = rescales.operands[fine];
    std::int64_t factors[2] = {};
    factors[coarse] = line.multiplier;
    factors[fine] = (line.multiplier * finer.multiplier) >> min(30 - finer.shift, 62);

    // For each fine operand, the coarse ones of one sign of sum leave the offset some room.
    std::int64_t lowest = INT64_MIN;
    std::int64_t highest = INT64_MAX;
    const std::int64_t begin = INT8_MIN - rescales.zero_points[coarse];
    for (int stored = INT8_MIN; stored <= INT8_MAX; ++stored) {
      const int centered = stored - rescales.zero_points[fine];
      const std::int64_t scaled = finer(centered * (1 << BinaryRescales::headroom));
      const std::int64_t first_positive = clamp(-(scaled >> coarse_bits), begin, begin + 256);
      for (int side = 0; side < (rectified ? 1 : 2); ++side) {
        const std::int64_t first = side == 0 ? first_positive : begin;
        const std::int64_t count = (side == 0 ? begin + 256 : first_positive) - first;
        const std::int64_t rest = (scaled * line.multiplier + line.roundings[side]) >> coarse_bits;
        const std::int64_t start = first * line.multiplier + rest;
        const std::int64_t exact = rest - centered * factors[fine];
        lowest = max(lowest, exact - least_residue(start, line.multiplier, one, count));
        highest = min(highest, exact + least_residue(-1 - start, -line.multiplier, one, count));
      }
    }
    if (lowest > highest) return {};
    const std::int64_t offset =
        clamp(one / 2, lowest, highest) - lift * factors[0] - rescales.zero_points[1] * factors[1];
    const auto pair = [&](auto half) {
      return static_cast<std::int32_t>((half(factors[0]) & 0xffff) | half(factors[1]) << 16);
    };
    return {pair([](std::int64_t factor) { return (factor + 0x8000) >> 16; }),
            pair([](std::int64_t factor) { return factor; }), static_cast<std::int32_t>(offset >> 16),
            static_cast<std::int32_t>(offset & 0xffff), bits - 16};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

// Packs the FusedRescaler of simd/shortcuts.hpp, for those numbers on which it can show it to be exact.
#pragma once

#include "ingot/common/linear_sum.hpp"
#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

constexpr bool may_fuse_rescale(const Machine& machine, bool rounds_once) {
  return machine.family == Family::x86 && machine.has_fma && !rounds_once;
}

// What a FusedRescaler adds to its results, so that all those which fit 8 bits have one exponent as floats.
inline constexpr std::int32_t fused_lift = 768;

// One lane of a FusedRescaler, and what to add to its bias.
struct FusedLane {
  bool is_exact = false;
  std::int32_t bias = 0;
  float high = 0;
  float low = 0;
  float offsets[2] = {};
  float zero = 0;

  // The sum lies within `reach` of `bias`. `in_float` says that it is a float all along.
  static constexpr FusedLane of(const Rescale& rescale, std::int64_t bias, std::int64_t reach,
                                bool in_float) {
    const std::int64_t largest = (bias < 0 ? -bias : bias) + reach;
    if (largest > INT32_MAX) return {};
    const auto result = [&](std::int64_t sum) {
      return clamp(rescale(static_cast<std::int32_t>(sum)), -255, 255);
    };
    if (const std::int32_t only = result(bias - reach); only == result(bias + reach)) {
      const auto lifted = static_cast<float>(only + fused_lift);
      return {true, 0, 0, 0, {lifted, lifted}};
    }
    // The sums that matter must be whole floats, and no result may overflow as it becomes an integer.
    if (rescale.shift < -13 || rescale.shift > 4 || rescale.multiplier < 1 << 30) return {};
    const RescaleLine line = RescaleLine::of(rescale);
    const std::int64_t one = std::int64_t{1} << line.bits;
    // The last multiply-add rounds at 2^-14, which acts as half of that added before the truncation.
    const std::int64_t lift = fused_lift * one - (one >> 15) + error;
    const std::int64_t shift = (lift + line.roundings[0] + line.multiplier / 2) / line.multiplier;
    if (largest + shift >= (in_float ? 1 << 24 : 1 << (30 - max(rescale.shift, 0)))) return {};
    // The floats give up to twice `error` too much, so no sum may be that close below a step.
    for (const int side : {0, 1}) {
      const std::int64_t first_step = side == 0 ? 1 : -254;
      if (least_residue(first_step * one - line.roundings[side] - 1, one, line.multiplier, 255) < 2 * error)
        return {};
    }
    const std::int64_t high = (line.multiplier + 64) & ~std::int64_t{127};
    const auto real = [&](std::int64_t units) {
      return static_cast<float>(static_cast<double>(units) / static_cast<double>(one));
    };
    const auto offset = [&](int side) { return real(lift + line.roundings[side] - shift * line.multiplier); };
    return {true,
            static_cast<std::int32_t>(shift),
            real(high),
            real(line.multiplier - high),
            {offset(0), offset(1)},
            static_cast<float>(shift)};
  }

  constexpr void write(std::int32_t* words, int lanes) const {
    for (const float value : {high, low, offsets[0], offsets[1], zero}) {
      *words = __builtin_bit_cast(std::int32_t, value);
      words += lanes;
    }
  }

 private:
  // In units of 2^-bits: the offset and the first multiply-add are below 2^32, and each rounds to 24 bits.
  static constexpr std::int64_t error = 512;
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

// Elementwise arithmetic on runs of memory. The output may be either operand.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/cortex_m/epilogue.hpp"

namespace ingot::inline INGOT_ISA::detail::cortex_m {

template <Operation Kind, Bounds Limits>
struct FloatCombiner {
  template <int Count>
  INGOT_INLINE void run(const float* a, const float* b, float* output) const {
    for_blocks<Count, FloatLanes::count>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      const auto result = combine(Kind, FloatLanes::load<count>(a + i), FloatLanes::load<count>(b + i));
      FloatLanes::store<count>(bound<Limits>(result), output + i);
    });
  }
};

// BinaryRescales, for lanes.
//
// The operand of a sum that has the larger scale is exactly halved, which takes no multiply. It comes first.
// The other's factor is made to be below one half by doubling the operand.
template <Operation Kind>
struct Int8Combiner {
  static constexpr std::int32_t first_gain =
      Kind == Operation::multiply ? 1 : 1 << (BinaryRescales::headroom - 1);

  Int8Lanes::Scale second;
  Int8Lanes::Scale result;
  std::int32_t second_gain;
  std::int32_t offsets[2];
  OutputRange<> range;
  Form form;
  bool swapped;

  static constexpr Int8Combiner of(const BinaryRescales& rescales) {
    Int8Combiner combiner{};
    combiner.range = rescales.range;
    combiner.form = form_of(rescales.result, rescales.range);
    combiner.second_gain = 1;
    Rescale smaller{};
    if constexpr (Kind != Operation::multiply) {
      combiner.swapped = rescales.operands[0].shift != 0 || rescales.operands[0].multiplier != 1 << 30;
      smaller = rescales.operands[combiner.swapped ? 0 : 1];
      combiner.second_gain =
          smaller.multiplier == 0 ? 0 : 1 << (BinaryRescales::headroom + (smaller.shift == 0 ? 1 : 0));
      smaller.shift = min(smaller.shift, -1);
    }
    combiner.offsets[0] = -rescales.zero_points[combiner.swapped ? 1 : 0] * first_gain;
    combiner.offsets[1] = -rescales.zero_points[combiner.swapped ? 0 : 1] * combiner.second_gain;
    for (int lane = 0; lane < Int8Lanes::count; ++lane) {
      combiner.second.set(lane, smaller, Form::two_sided);
      combiner.result.set(lane, rescales.result, combiner.form);
    }
    return combiner;
  }

  template <int Count>
  INGOT_INLINE void run(const std::int8_t* a, const std::int8_t* b, std::int8_t* output) const {
    run_any<Count % Int8Lanes::count>(swapped ? b : a, swapped ? a : b, output, Count);
  }

 private:
  template <int Tail>
  [[gnu::noinline]] void run_any(const std::int8_t* a, const std::int8_t* b, std::int8_t* output,
                                 int count) const {
    // Copies, which a store of bytes cannot change.
    const std::int32_t gain = second_gain;
    const std::int32_t first_offset = offsets[0];
    const std::int32_t second_offset = offsets[1];
    const OutputRange<> limits = range;
    const auto second_scale = second.load();
    const auto result_scale = result.load();
    const bool negated = Kind == Operation::subtract && swapped;
    const std::int8_t* const end = a + (count - Tail);
    with_form(form, [&](auto tag) INGOT_INLINE_LAMBDA {
      const auto step = [&](auto lanes) INGOT_INLINE_LAMBDA {
        auto x = Int8Lanes::affine(Int8Lanes::load<lanes>(a), first_gain, first_offset);
        auto y = Int8Lanes::affine(Int8Lanes::load<lanes>(b), gain, second_offset);
        if constexpr (Kind != Operation::multiply) y = second_scale.two_sided(y);
        x = combine(Kind, x, y);
        Int8Lanes::store<lanes>(result_scale.template requantize<tag>(negated ? -x : x, limits), output);
      };
      for (; a != end; a += Int8Lanes::count, b += Int8Lanes::count, output += Int8Lanes::count)
        step(Int<Int8Lanes::count>{});
      if constexpr (Tail > 0) step(Int<Tail>{});
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m

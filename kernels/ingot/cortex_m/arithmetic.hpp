// Elementwise arithmetic on runs of memory. The output may be either operand.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/cortex_m/epilogue.hpp"

namespace ingot::inline INGOT_ISA::detail::cortex_m {

template <Operation Kind, Bounds Limits>
struct FloatCombiner {
  template <int Count>
  INGOT_INLINE void run(const float* a, const float* b, float* output) const {
    for_blocks<Count, FloatLanes::count>([&](int i, auto count) __attribute__((always_inline)) {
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
  Int8Lanes::Scale second;
  Int8Lanes::Scale result;
  std::int32_t gains[2];
  std::int32_t offsets[2];
  OutputRange<> range;
  Form form;
  bool swapped;

  static constexpr Int8Combiner of(const BinaryRescales& rescales) {
    Int8Combiner combiner{};
    combiner.range = rescales.range;
    combiner.form = form_of(rescales.result, rescales.range);
    combiner.gains[0] = combiner.gains[1] = 1;
    Rescale smaller{};
    if constexpr (Kind != Operation::multiply) {
      combiner.swapped = rescales.operands[0].shift != 0 || rescales.operands[0].multiplier != 1 << 30;
      smaller = rescales.operands[combiner.swapped ? 0 : 1];
      combiner.gains[0] = 1 << (BinaryRescales::headroom - 1);
      combiner.gains[1] =
          smaller.multiplier == 0 ? 0 : 1 << (BinaryRescales::headroom + (smaller.shift == 0 ? 1 : 0));
      smaller.shift = min(smaller.shift, -1);
    }
    for (int side = 0; side < 2; ++side)
      combiner.offsets[side] =
          -rescales.zero_points[combiner.swapped ? 1 - side : side] * combiner.gains[side];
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
    const Int8Combiner own = *this;  // a store of bytes could otherwise change it
    const std::int8_t* const end = a + (count - Tail);
    with_form(form, [&](auto tag) __attribute__((always_inline)) {
      for (; a != end; a += Int8Lanes::count, b += Int8Lanes::count, output += Int8Lanes::count)
        own.template step<tag, Int8Lanes::count>(a, b, output);
      if constexpr (Tail > 0) own.template step<tag, Tail>(a, b, output);
    });
  }

  template <Form F, int Count>
  INGOT_INLINE void step(const std::int8_t* a, const std::int8_t* b, std::int8_t* output) const {
    Int8Lanes::Vector x = Int8Lanes::load<Count>(a);
    Int8Lanes::Vector y = Int8Lanes::load<Count>(b);
    if constexpr (Kind == Operation::multiply) {
      x = (x + offsets[0]) * (y + offsets[1]);
    } else {
      x = combine(Kind, x * (1 << (BinaryRescales::headroom - 1)) + offsets[0],
                  second.two_sided(y * gains[1] + offsets[1]));
      if (Kind == Operation::subtract && swapped) x = -x;
    }
    Int8Lanes::store<Count>(Int8Lanes::requantize<F>(x, result, range), output);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m

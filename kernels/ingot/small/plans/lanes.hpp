// The lanes of small/lanes.hpp as values, and the packers of their rescales.
#pragma once

#include "ingot/common/linear_sum.hpp"
#include "ingot/common/rescale_form.hpp"
#include "ingot/core/elementwise.hpp"
#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

struct LaneShape {
  const char* name;
  int count;
  int registers;  // that hold a vector of sums
  int value_bytes;

  static constexpr LaneShape of(const Machine& machine, ElementType type) {
    if (is_quantized(type)) {
      // On Helium one more register holds an integer product.
      const int registers = machine.has_many_registers                       ? 24
                            : machine.lanes > 1 || machine.has_few_registers ? 7
                                                                             : 11;
      return {size_of(type) == 1 ? "s8" : "s16", machine.lanes, registers, size_of(type)};
    }
    if (machine.has_float_vectors) return {"f32", machine.lanes, machine.registers, 4};
    // Without a floating-point unit, a larger tile only adds code.
    return {"f32", 1, machine.has_float_unit ? 24 : 7, 4};
  }
};

// Returns the bytes of one part of a kernel's scratch. Each starts at a whole word.
constexpr std::size_t part_bytes(std::size_t count, std::size_t size) {
  return round_up<std::size_t>(count * size, 4);
}

// Writes one lane of an `IntegerLanes::Scale`: the multipliers, and then the shifts. A single lane holds a
// Rescale only in the general form. Otherwise its multiplier is what the factor's mantissa lacks of 1, and
// its shift leaves one bit for rounding.
constexpr void set_scale(std::int32_t* words, int lanes, int lane, const Rescale& rescale, Form form) {
  const bool as_it_is = lanes > 1 || form == Form::general;
  words[lane] = as_it_is ? rescale.multiplier : static_cast<std::int32_t>(2U * rescale.multiplier);
  words[lanes + lane] = as_it_is ? rescale.shift : -rescale.shift - 1;
  if (form == Form::once) words[lane] = __builtin_bit_cast(std::int32_t, rescale.as_float());
}

// So many products of 16 by 8 bits always fit a 32-bit sum.
inline constexpr int most_int16_products = 496;

// One channel of `WideChannels`. In the general form it is a 64-bit bias and a Rescale. In the others the
// result is the upper half of `sum * multiplier + addend`, shifted to the right.
struct WideScale {
  std::int64_t addend;
  std::int32_t multiplier;
  std::int32_t shift;

  static constexpr Form form_of(std::int64_t bias, const Rescale& rescale,
                                const OutputRange<std::int16_t>& range) {
    const std::int64_t most = std::int64_t{1} << (46 - clamp(17 + rescale.shift, 0, 16));
    if (rescale.multiplier != 0 && (rescale.shift >= 0 || bias >= most || bias <= -most))
      return Form::general;
    return range.low == 0 && range.high == INT16_MAX ? Form::rectified : Form::two_sided;
  }

  static constexpr WideScale of(std::int64_t bias, const Rescale& rescale, Form form) {
    if (form == Form::general) return {bias, rescale.multiplier, rescale.shift};
    if (rescale.multiplier == 0) return {};
    const std::int64_t gain = std::int64_t{1} << max(17 + rescale.shift, 0);
    return {(bias * rescale.reduced() + (std::int64_t{1} << (14 - rescale.shift))) * gain,
            static_cast<std::int32_t>(rescale.reduced() * gain), max(-17 - rescale.shift, 0)};
  }

  constexpr void write(std::int32_t* words, int lanes) const {
    words[0] = static_cast<std::int32_t>(addend);
    words[lanes] = static_cast<std::int32_t>(addend >> 32);
    words[2 * lanes] = multiplier;
    words[3 * lanes] = shift;
  }
};

// What follows the two Scales of an Int8Combiner.
//
// The operand of a sum that has the larger scale is exactly halved, which takes no multiply. It comes first.
// The other's factor is made to be below one half by doubling the operand.
struct CombinerNumbers {
  std::int32_t second_gain = 1;
  std::int32_t offsets[2] = {};
  OutputRange<> range{};
  Form form = Form::general;
  bool swapped = false;
  std::int16_t unused = 0;
  LinearSum linear{};  // of the operands as they are stored, and with the result's zero point

  static constexpr std::int32_t first_gain(Operation kind) {
    return kind == Operation::multiply ? 1 : 1 << (BinaryRescales::headroom - 1);
  }
};

constexpr int combiner_words(int lanes) { return 4 * lanes + static_cast<int>(sizeof(CombinerNumbers)) / 4; }

constexpr void write_combiner(std::int32_t* words, int lanes, Operation kind,
                              const BinaryRescales& rescales) {
  CombinerNumbers own{.range = rescales.range, .form = form_of(rescales.result, rescales.range)};
  Rescale smaller{};
  if (kind != Operation::multiply) {
    own.swapped = rescales.operands[0].shift != 0 || rescales.operands[0].multiplier != 1 << 30;
    smaller = rescales.operands[own.swapped ? 0 : 1];
    own.second_gain =
        smaller.multiplier == 0 ? 0 : 1 << (BinaryRescales::headroom + (smaller.shift == 0 ? 1 : 0));
    smaller.shift = min(smaller.shift, -1);
  }
  if (kind == Operation::add && own.form != Form::general) {
    own.linear = LinearSum::of(rescales, rescales.zero_points[0], own.form == Form::rectified);
    own.linear.high_offset += rescales.range.zero_point * (1 << own.linear.shift);
  }
  own.offsets[0] = -rescales.zero_points[own.swapped ? 1 : 0] * CombinerNumbers::first_gain(kind);
  own.offsets[1] = -rescales.zero_points[own.swapped ? 0 : 1] * own.second_gain;
  for (int lane = 0; lane < lanes; ++lane) {
    set_scale(words, lanes, lane, smaller, Form::two_sided);
    set_scale(words + 2 * lanes, lanes, lane, rescales.result, own.form);
  }
  PlanWriter::put(own, words + 4 * lanes);
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core

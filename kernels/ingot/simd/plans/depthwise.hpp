// The plan and the packer of simd/depthwise.hpp.
#pragma once

#include <bit>

#include "ingot/common/matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// For sums in float, 255 * 128 * taps must stay below 2^24.
inline constexpr int max_int8_depthwise_taps = 514;

// An instruction set's depthwise multiply as a value. simd/depthwise.hpp explains the members.
struct TapStep {
  Word weight = Word::float32;
  int element_bytes = 4;
  int rows = 1;
  int vectors = 1;
  int most_sums = 8;  // that fit in registers beside a kernel row's weights

  // It may take up to `rows` kernel rows at once, and holds the weights of `taps` taps.
  static constexpr TapStep of(const Machine& machine, bool is_integer, int rows, int taps) {
    const bool interleaves =
        is_integer && rows >= 3 && machine.multiply != Multiply::madd && machine.multiply != Multiply::smlal;
    const int stacked = ceil_div(rows, ceil_div(rows, 4));
    if (machine.family == Family::x86) {
      const int sums = machine.registers == 32 ? 20 : is_integer && !interleaves && taps <= 3 ? 12 : 8;
      return interleaves ? TapStep{Word::int8, 1, stacked, 1, sums} : TapStep{.most_sums = sums};
    }
    // This leaves room for the weights, two operands and some constants.
    const auto sums_beside = [&](int operands, int each) {
      return clamp(machine.registers - (operands + 2) * each - 2, 4, machine.registers * 5 / 8);
    };
    if (interleaves) return {Word::int8, 1, stacked, 2, sums_beside(taps + 2, 2)};
    if (is_integer) return {Word::int16, 1, 1, 2, sums_beside(taps + 1, 1)};
    const int per_load = machine.registers == 32 ? 2 : 1;
    return {Word::float32, 4, 1, per_load, sums_beside(taps, per_load)};
  }

  [[nodiscard]] constexpr int group() const { return rows > 1 ? 4 : 1; }
  [[nodiscard]] constexpr bool centers() const { return rows == 1; }
};

struct DepthwisePlan : MatrixPlan {
  Window window;
  int multiplier;
  bool unrolled = false;  // a wide kernel keeps its loop over taps, and checks the borders as it runs
  TapStep tap{};
  int stacks = 1;  // of kernel rows that a tap takes at once
  bool staged = false;
  int ring_rows = 1;
  int padding_rows = 0;
  int slice = 1;  // the channels that the ring holds at a time, so that it stays in the first-level cache
  int pixel_stride = 1;
  int tile_width = 1;
  int tile_vectors = 1;
  bool in_strips =
      false;  // where whole rows outgrow the first-level cache, each tile goes down a strip of them

  constexpr DepthwisePlan(const MatrixKey& key, const Machine& machine)
      : window(key.window), multiplier(window.output_channels / window.input_channels) {
    const WindowAxis& y = window.y;
    const WindowAxis& x = window.x;
    const int channels = window.output_channels;
    const bool is_integer = key.types.is_integer();
    read_weights_of(key);
    use_vectors_for(channels, machine);
    unrolled = x.taps <= 7 && x.span() <= 17 && x.stride <= 4 && x.before < x.span() &&
               x.source(x.output - 1, 0) < x.input;
    // A tap of one row has weights wide enough to lose their zero point.
    const bool may_stack = unrolled && multiplier == 1 && !key.types.has_weight_zero_point();
    tap = TapStep::of(machine, is_integer, may_stack ? y.taps : 1, unrolled ? x.taps : 1);
    zero_in_bias = !tap.centers();
    sums_in_float = tap.weight == Word::float32;
    excess = machine.family == Family::x86 ? 128 : 0;
    stacks = ceil_div(y.taps, tap.rows);
    panel_width = tap.vectors * lanes;
    panel_items = stacks * x.taps;
    weights = {"weights", 1, panel_width * tap.group(), 4 * lanes, (panel_width + 16) * tap.rows, tap.weight};

    staged = (is_integer && tap.element_bytes > 1) || multiplier > 1;
    ring_rows = min(y.span(), y.input);
    padding_rows = !tap.centers() && y.padded() ? 1 : 0;
    slice = staged ? choose_slice(machine) : channels;
    pixel_stride = staged ? round_up(slice, panel_width) : channels;
    const std::size_t row_bytes = std::size_t{1} * tap.element_bytes * x.input * pixel_stride;
    scratch_bytes = row_bytes * (staged ? ring_rows : padding_rows);
    in_strips = !staged && row_bytes * (y.taps + 1) > std::size_t{3} * machine.l1_bytes / 2;

    // The rescale's latency is paid once for each tile, and two vectors of bytes make one store.
    const int fewest_vectors =
        machine.family == Family::x86 && tap.most_sums > 8 && channels > lanes ? 2 : tap.vectors;
    const int widest = min(x.taps <= 5 ? 8 : 6, tap.most_sums / fewest_vectors);
    tile_width = ceil_div(x.output, ceil_div(x.output, widest));
    // A narrow image leaves registers for more channels.
    tile_vectors = min<int>(4, std::bit_floor<unsigned>(tap.most_sums / tile_width));
    if (!key.choice.is_usual()) {
      tile_width = key.choice.rows;
      tile_vectors = key.choice.vectors;
    }
    division = Division::of_window(window, x.output);
    name << "depthwise " << (is_integer ? "s8 " : "f32 ") << tile_width << "x"
         << min(tile_vectors, ceil_div(channels, lanes)) * lanes;
  }

  constexpr void pack(const StoredWeights& stored, int item, auto* words, auto /*source*/) const {
    const int channel = item / panel_items * panel_width;
    const int top = item % panel_items / window.x.taps * tap.rows;
    for (int row = 0; row < min(tap.rows, window.y.taps - top); ++row) {
      stored.gather(((top + row) * window.x.taps + item % window.x.taps) * tap_stride + channel, 1,
                    min(panel_width, window.output_channels - channel), words + row, tap.group());
    }
  }

 private:
  [[nodiscard]] constexpr int choose_slice(const Machine& machine) const {
    const int channels = window.output_channels;
    const int operands = ceil_div(channels, panel_width);
    const std::int64_t affordable =
        machine.l1_bytes / (std::int64_t{ring_rows} * window.x.input * panel_width * tap.element_bytes);
    if (affordable >= operands) return channels;
    const int slices = ceil_div(operands, max(static_cast<int>(affordable), 2));
    return min(channels, ceil_div(operands, slices) * panel_width);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

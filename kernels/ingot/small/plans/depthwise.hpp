// The plan and the packer of small/depthwise.hpp.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/small/plans/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// A single column has the same layout as a single row, and tiles lie along rows.
constexpr Window along_rows(const Window& window) {
  if (window.x.input > 1 || window.x.padded()) return window;
  return {window.batch, {}, window.y, window.input_channels, window.output_channels};
}

struct DepthwisePlan : MatrixPlan {
  Window window;
  bool is_one_pixel = false;  // it reads its input where it lies, `slice` channels at a time
  int slice = 1;              // the channels that are staged at a time
  int held_taps = 1;
  int width = 1;  // of the tile
  std::size_t zeros_at = 0;
  std::size_t line_at = 0;

  constexpr DepthwisePlan(const MatrixKey& key, const Machine& machine) : window(along_rows(key.window)) {
    const WindowAxis& x = window.x;
    const LaneShape own = LaneShape::of(machine, key.types.input);
    read_weights_of(key);
    panel_width = lanes = own.count;
    zero_in_bias = true;
    // Weights with a zero point are stored without it, which takes 9 bits.
    const Word word = !key.types.is_integer()             ? Word::float32
                      : key.types.has_weight_zero_point() ? Word::int16
                                                          : Word::int8;
    division = Division::of_window(window, x.output);
    is_one_pixel = window.y.output * x.output == 1 && !window.y.padded() && !x.padded() &&
                   window.input_channels == window.output_channels && !key.epilogue.residual;
    if (is_one_pixel) {
      const int most = machine.has_few_registers ? 2 : 4;
      panel_width = channel_multiple = slice = min(ceil_div(window.output_channels, lanes), most) * lanes;
      name << "depthwise pixel " << own.name << " 1x" << slice;
    } else {
      plan_rows(own, machine, key.epilogue.residual);
    }
    weights = {"weights",
               1,
               filter * panel_width,
               bytes_of(word),
               (filter + 16) * panel_width * (word == Word::int16 ? 32 : 1),
               word};
  }

  static constexpr bool gains_by_pruning(int /*computed*/) { return false; }

  constexpr void pack(const StoredWeights& stored, int item, auto* words, auto source) const {
    for (int member = 0; member < panel_width; ++member) {
      if (const int channel = source(item * panel_width + member); channel >= 0)
        stored.gather(channel, tap_stride, filter, words + member, panel_width);
    }
  }

 private:
  constexpr void plan_rows(const LaneShape& own, const Machine& machine, bool has_residual) {
    const WindowAxis& x = window.x;
    slice =
        min(round_up(window.output_channels, lanes), (machine.has_few_registers ? 4 : 16) / own.value_bytes);
    held_taps = x.dilation == 1 ? min(x.taps, 3) : 1;
    width = ceil_div(x.output, ceil_div(x.output, min(own.registers - held_taps - 1, 8)));
    zeros_at = part_bytes(window.y.taps * x.reach(x.output) * slice, own.value_bytes);
    line_at = zeros_at + part_bytes(slice, own.value_bytes);
    scratch_bytes =
        line_at + part_bytes(has_residual ? x.output * window.output_channels : 0, own.value_bytes);
    overlap = window_overlap(window, own.value_bytes, 0);
    name << "depthwise " << own.name << " " << width << "x" << lanes;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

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
  int slice = 1;  // the channels that are staged at a time
  int held_taps = 1;
  int width = 1;  // of the tile
  std::size_t zeros_at = 0;
  std::size_t line_at = 0;

  constexpr DepthwisePlan(const MatrixKey& key, const Machine& machine) : window(along_rows(key.window)) {
    const WindowAxis& x = window.x;
    const LaneShape own = LaneShape::of(machine, key.types.is_integer());
    read_weights_of(key);
    panel_width = lanes = own.count;
    zero_in_bias = true;
    slice =
        min(round_up(window.output_channels, lanes), (machine.has_few_registers ? 4 : 16) / own.value_bytes);
    held_taps = x.dilation == 1 ? min(x.taps, 3) : 1;
    width = ceil_div(x.output, ceil_div(x.output, min(own.registers - held_taps - 1, 8)));
    zeros_at = part_bytes(window.y.taps * x.reach(x.output) * slice, own.value_bytes);
    line_at = zeros_at + part_bytes(slice, own.value_bytes);
    scratch_bytes =
        line_at + part_bytes(key.epilogue.residual ? x.output * window.output_channels : 0, own.value_bytes);
    overlap = window_overlap(window, own.value_bytes, 0);
    division = Division::of_window(window, x.output);
    weights = {"weights",
               1,
               filter * lanes,
               own.value_bytes,
               (filter + 16) * lanes,
               own.value_bytes == 1 ? Word::int8 : Word::float32};
    name << "depthwise " << own.name << " " << width << "x" << lanes;
  }

  static constexpr bool gains_by_pruning(int /*computed*/) { return false; }

  // An item is one vector of channels.
  constexpr void pack(const StoredWeights& stored, int item, auto* words, auto source) const {
    for (int lane = 0; lane < lanes; ++lane) {
      if (const int channel = source(item * lanes + lane); channel >= 0)
        stored.gather(channel, tap_stride, filter, words + lane, lanes);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

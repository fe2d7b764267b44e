// The plan and the packer of small/convolution.hpp.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/small/plans/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// An instruction set's matrix tile as a value. It multiplies up to `rows` patches with the weights of `group`
// output channels at a time.
struct TileShape {
  const char* name;
  int rows;
  int group;
  int depth_step;     // a patch is padded to whole steps
  int operand_bytes;  // of one staged value
  int granule;        // it stages runs that are a multiple of this
  int cost_per_mac;   // in sixteenths of an instruction
  int cost_per_output;

  static constexpr TileShape of(const Machine& machine, bool is_integer) {
    if (is_integer && machine.multiply == Multiply::vmladav) return {"vmladav", 2, 4, 16, 1, 1, 2, 48};
    if (is_integer && machine.multiply == Multiply::smlad) return {"smlad", 4, 2, 4, 2, 4, 13, 100};
    const LaneShape lanes = LaneShape::of(machine, is_integer);
    const int vectors = lanes.registers >= 24 ? 4 : lanes.registers >= 11 ? 2 : 1;
    const int rows = vectors == 2 || (machine.has_few_registers && is_integer) ? 3 : 4;
    return {lanes.name, rows, vectors * lanes.count, 1, lanes.value_bytes, 1, 40, 200};
  }

  // Returns where a weight lies among those of one step. sxtb16 takes a word's even or odd bytes, so for
  // smlad k is paired with k + 2, and each channel has its pair.
  [[nodiscard]] constexpr int place(int channel, int k) const {
    return granule == 4 ? k % 2 * 4 + k / 2 * 2 + channel : channel * depth_step + k;
  }
};

struct ConvolutionPlan : MatrixPlan {
  Window window;
  TileShape tile;
  bool has_residual;
  int padded_depth = 1;
  int padded_channels = 1;
  int rows = 1;
  bool unstaged = false;  // the tile reads its patches where they lie in the input
  bool joins = false;     // runs that the tile cannot take are joined in a patch first
  std::size_t patch_at = 0;
  std::size_t zeros_at = 0;
  std::size_t tile_at = 0;
  int item_steps = 1;  // in one item of the table "weights"

  constexpr ConvolutionPlan(const MatrixKey& key, const Machine& machine)
      : window(flattened(key.window)),
        tile(TileShape::of(machine, key.types.is_integer())),
        has_residual(key.epilogue.residual) {
    const LaneShape own_lanes = LaneShape::of(machine, key.types.is_integer());
    const int value_bytes = own_lanes.value_bytes;
    read_weights_of(key);
    lanes = own_lanes.count;
    zero_in_bias = true;
    padded_depth = round_up(filter, tile.depth_step);
    padded_channels = round_up(window.output_channels, tile.group);
    // A store reaches its row by an offset of at most 4,095.
    if (window.y.output * window.x.output >= tile.rows && padded_channels * (tile.rows - 1) < 4090)
      rows = tile.rows;

    const bool pads = window.y.padded() || window.x.padded();
    const bool pointwise = window.taps() == 1 && window.x.input == 1 && window.y.stride == 1 && !pads;
    unstaged = tile.operand_bytes == value_bytes && pointwise && filter == padded_depth;
    joins = window.input_channels % tile.granule != 0;
    patch_at = unstaged ? 0 : part_bytes(rows * padded_depth, tile.operand_bytes);
    zeros_at = patch_at + part_bytes(joins ? padded_depth : 0, value_bytes);
    tile_at = zeros_at + part_bytes(pads ? window.input_channels : 0, value_bytes);
    scratch_bytes = tile_at + part_bytes(rows * padded_channels, value_bytes);
    overlap = window_overlap(window, value_bytes, rows - 1);
    division = Division::of_window(window, rows);

    const int steps = padded_depth / tile.depth_step;
    const int step_size = tile.depth_step * tile.group;
    for (item_steps = min(steps, 256 / tile.depth_step); steps % item_steps != 0;) --item_steps;
    panel_width = channel_multiple = tile.group;
    panel_items = steps / item_steps;
    weights = {"weights",
               1,
               item_steps * step_size,
               step_size % 4 == 0 ? 4 : value_bytes,
               (item_steps + 16) * step_size,
               value_bytes == 1 ? Word::int8 : Word::float32};
    name << (window.taps() == 1 ? "gemm " : "conv ") << tile.name << " " << rows << "x" << tile.group;
  }

  // Returns whether computing only some channels saves more than putting them in their places costs.
  [[nodiscard]] constexpr bool gains_by_pruning(int computed) const {
    const int channels = window.output_channels;
    const std::int64_t saved = std::int64_t{padded_channels - round_up(computed, tile.group)} *
                               (tile.cost_per_mac * filter + tile.cost_per_output);
    return !has_residual && channels <= UINT16_MAX && saved > 64 * computed + 8 * channels + 160;
  }

  constexpr void pack(const StoredWeights& stored, int item, auto* words, auto source) const {
    const int step = tile.depth_step;
    const int first = item % panel_items * item_steps * step;
    for (int member = 0; member < tile.group; ++member) {
      const int channel = source(item / panel_items * tile.group + member);
      for (int k = 0; channel >= 0 && k < step && first + k < filter; ++k) {
        stored.gather(channel * channel_stride + (first + k) * tap_stride, step * tap_stride,
                      min(item_steps, ceil_div(filter - first - k, step)), words + tile.place(member, k),
                      step * tile.group);
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

// The plan and the packer of small/convolution.hpp.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/small/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// It is not constexpr, so a compiler that reaches it stops, and prints its name.
inline void four_bit_weights_must_lie_between_minus_8_and_7() {}

struct ConvolutionPlan : MatrixPlan {
  Window window;
  TileShape tile;
  bool has_residual;
  bool may_prune;
  bool has_nibbles;  // two weights share a byte
  int padded_depth = 1;
  int padded_channels = 1;
  int rows = 1;
  bool unstaged = false;  // the tile reads its patches where they lie in the input
  bool joins = false;     // runs that the tile cannot take are joined in a patch first
  bool is_deep = false;   // a sum could outgrow 32 bits
  int block = 1;          // the groups of channels that are widened, or summed and then finished, at a time
  std::size_t patch_at = 0;
  std::size_t zeros_at = 0;
  std::size_t tile_at = 0;
  std::size_t sums_at = 0;
  std::size_t widened_at = 0;
  int item_steps = 1;  // in one item of the table "weights"
  int nibble_run =
      4;  // so many bytes hold their own weights in their low halves, and the next in their high ones

  constexpr ConvolutionPlan(const MatrixKey& key, const Machine& machine)
      : window(flattened(key.window)),
        tile(TileShape::of(machine, key.types, window.y.output * window.x.output, window.output_channels)),
        has_residual(key.epilogue.residual),
        may_prune(key.types.output == ElementType::qasymm_s8),
        has_nibbles(key.types.weight_bits == 4) {
    read_weights_of(key);
    lanes = LaneShape::of(machine, key.types.input).count;
    nibble_run = 4 * lanes;
    zero_in_bias = true;
    reads_bytes = is_quantized(key.types.weights);
    const int depth_multiple =
        has_nibbles ? max(tile.depth_step, 2 * nibble_run / tile.group) : tile.depth_step;
    padded_depth = round_up(filter, depth_multiple);
    padded_channels = round_up(window.output_channels, tile.group);
    // A store reaches its row by an offset of at most 4,095.
    if (window.y.output * window.x.output >= tile.rows && padded_channels * (tile.rows - 1) < 4090)
      rows = tile.rows;
    is_deep = key.epilogue.wide && filter > most_int16_products;
    lay_out_scratch(key.types);
    overlap = window_overlap(window, size_of(key.types.input), rows - 1);
    division = Division::of_window(window, rows);
    describe_weights(depth_multiple);
    name << (window.taps() == 1 ? "gemm " : "conv ") << tile.name << " " << rows << "x" << tile.group;
  }

  // Returns whether computing only some channels saves more than putting them in their places costs.
  [[nodiscard]] constexpr bool gains_by_pruning(int computed) const {
    const int channels = window.output_channels;
    const std::int64_t saved = std::int64_t{padded_channels - round_up(computed, tile.group)} *
                               (tile.cost_per_mac * filter + tile.cost_per_output);
    return may_prune && !has_residual && channels <= UINT16_MAX && saved > 64 * computed + 8 * channels + 160;
  }

  template <class W>
  constexpr void pack(StoredWeights stored, int item, W* words, auto source) const {
    if (reads_bytes) stored.converted = false;
    if constexpr (sizeof(W) == 1) {
      if (has_nibbles) return pack_nibbles(stored, item, words, source);
    }
    pack_whole(stored, item, words, source);
    if constexpr (sizeof(W) == 1) {
      for (int i = 0; tile.lifts_first && i < weights.item_words; i += tile.group) words[i] ^= INT8_MIN;
    }
  }

 private:
  static constexpr int item_depth = 256;
  static constexpr int widest_group = 16;

  constexpr void lay_out_scratch(const MatrixTypes& types) {
    const int value_bytes = size_of(types.input);
    const bool pads = window.y.padded() || window.x.padded();
    const bool pointwise = window.taps() == 1 && window.x.input == 1 && window.y.stride == 1 && !pads;
    const bool has_offsets = types.has_weight_zero_point();
    unstaged = tile.reads_in_place && pointwise && filter == padded_depth && !has_offsets;
    joins = window.input_channels % tile.granule != 0;
    block = padded_channels / tile.group;
    const bool holds_sums = value_bytes == 2 || (types.output == ElementType::int32 && rows > 1);
    if (holds_sums) block = min(block, is_deep ? 1 : 32 / tile.group);
    if (has_nibbles) block = clamp(512 / (padded_depth * tile.group), 1, block);

    const int staged_rows = tile.pairs_rows ? ceil_div(rows, 2) : rows;
    patch_at = unstaged ? 0 : part_bytes(staged_rows * padded_depth, tile.operand_bytes);
    patch_at += part_bytes(has_offsets ? rows : 0, 4);
    zeros_at = patch_at + part_bytes(joins ? padded_depth : 0, value_bytes);
    tile_at = zeros_at + part_bytes(pads ? window.input_channels : 0, value_bytes);
    sums_at = tile_at + part_bytes(needs_tile() ? rows * padded_channels : 0, size_of(types.output));
    widened_at = sums_at + part_bytes(holds_sums ? rows * block * tile.group : 0, 4);
    scratch_bytes = widened_at + part_bytes(has_nibbles ? block * tile.group * padded_depth : 0, 1);
  }

  // Returns whether some results cannot go straight to the output.
  [[nodiscard]] constexpr bool needs_tile() const {
    return has_residual || padded_channels != window.output_channels || gains_by_pruning(0);
  }

  constexpr void describe_weights(int depth_multiple) {
    int depth = min(padded_depth, item_depth);
    while (padded_depth % depth != 0) depth -= depth_multiple;
    item_steps = depth / tile.depth_step;
    panel_width = channel_multiple = tile.group;
    panel_items = padded_depth / depth;
    const int step_size = tile.depth_step * tile.group;
    weights = {"weights",
               1,
               depth * tile.group / (has_nibbles ? 2 : 1),
               step_size % 4 == 0 || has_nibbles || !reads_bytes ? 4 : 1,
               (item_steps + 16) * step_size *
                   (has_nibbles        ? 8
                    : tile.lifts_first ? 2
                                       : 1),
               reads_bytes ? Word::int8 : Word::float32};
  }

  constexpr void pack_whole(const StoredWeights& stored, int item, auto* words, auto source) const {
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

  // A nibble is its weight plus 8.
  constexpr void pack_nibbles(const StoredWeights& stored, int item, std::int8_t* words, auto source) const {
    std::int8_t whole[item_depth * widest_group] = {};
    pack_whole(stored, item, whole, source);
    for (int i = 0; i < weights.item_words; ++i) {
      const std::int8_t* pair = whole + i / nibble_run * nibble_run + i;
      const int low = pair[0] + 8;
      const int high = pair[nibble_run] + 8;
      if (((low | high) & ~15) != 0) four_bit_weights_must_lie_between_minus_8_and_7();
      words[i] = static_cast<std::int8_t>(low | high << 4);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

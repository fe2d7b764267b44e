// The plan and the packer of simd/winograd.hpp.
#pragma once

#include <numeric>

#include "ingot/common/matrix.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// With few channels the transforms cost more than they save; with few patches the larger weights do.
constexpr bool suits_winograd(const MatrixKey& key, const Machine& machine) {
  const Window& window = key.window;
  for (const WindowAxis& axis : {window.y, window.x}) {
    if (axis.taps != 3 || axis.stride != 1 || axis.dilation != 1 || axis.output < 4) return false;
  }
  if (key.depthwise || DotStep::of(machine, key.types.is_integer(), false, 64).activation_bytes == 1)
    return false;
  return window.y.output * window.x.output >= 36 && window.input_channels >= 12 &&
         window.output_channels >= 12 && window.input_channels <= 512 && window.output_channels <= 512;
}

struct WinogradPlan : MatrixPlan {
  static constexpr int points = 16;

  int depth;
  int channels;
  DotStep dot;
  int steps = 1;
  int point_lanes = 1;  // what the input's transform computes in
  int block = 1;        // the points in such a vector
  int across = 1;       // patches in a row
  int patches = 1;
  Tile tile{};
  int band = 1;  // in patches
  int point_stride = 1;
  int patch_stride = 1;
  int product_stride = 1;
  std::size_t products_at = 0;
  int block_rows = 1;  // the fewest rows of patches that are whole tiles

  constexpr WinogradPlan(const MatrixKey& key, const Machine& machine)
      : depth(key.window.input_channels),
        channels(key.window.output_channels),
        dot(DotStep::of(machine, key.types.is_integer(), false, depth)) {
    const Window& window = key.window;
    read_weights_of(key);
    use_vectors_for(channels, machine);
    steps = ceil_div(depth, dot.group);
    point_lanes = key.types.is_integer() ? machine.lanes_for(steps) : lanes;
    block = 4 * point_lanes / dot.activation_bytes;
    across = ceil_div(window.x.output, 2);
    patches = ceil_div(window.y.output, 2) * across;
    tile = choose_tile(dot, patches, ceil_div(channels, lanes), 0);
    panel_width = tile.vectors * lanes;
    panel_items = points * steps;
    weights = dot.panel_step(lanes, tile.vectors, machine);
    weights.cost = dot.group * ((key.types.is_integer() ? 14 : 10) * panel_width + 64);

    // Weights that stay in the first-level cache need no reuse within a band.
    const int reuse = depth * channels <= 1024 ? 1 : depth * channels <= 8192 ? 16 : 32;
    band = min(patches, round_up(reuse, tile.rows));
    // The spare vector keeps the rows of a tile out of each other's cache sets.
    point_stride = round_up(depth, block);
    patch_stride = points * point_stride + block;
    product_stride = points * panel_width + lanes;
    products_at =
        round_up<std::size_t>(std::size_t{1} * dot.activation_bytes * band * patch_stride, 4 * lanes);
    scratch_bytes = products_at + sizeof(float) * band * product_stride;
    block_rows = tile.rows / std::gcd(across, tile.rows);
    division = Division::of_window(window, 2 * block_rows * window.x.output, ceil_div(channels, panel_width));
    name << "winograd " << dot.name << " " << tile.rows << "x" << panel_width;
  }

  // Point (i, j) is the sum over taps of g[i][ky] * g[j][kx] * weight, over 4 in float. Each product is
  // exact.
  template <class W>
  constexpr void pack(const StoredWeights& stored, int item, W* words, auto /*source*/) const {
    constexpr bool is_float = std::is_same_v<W, float>;
    using Sum = std::conditional_t<is_float, float, std::int32_t>;
    constexpr int g[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
    constexpr int widest = 16 * Tile::max_vectors;
    const int first_channel = item / panel_items * panel_width;
    const int point = item / steps % points;
    const int count = min(panel_width, channels - first_channel);
    Sum tap[widest] = {};
    for (int i = 0, k = item % steps * dot.group; i < dot.group && k < depth; ++i, ++k) {
      Sum sums[widest] = {};
      for (int t = 0; t < 9; ++t) {
        const int product = g[point / 4][t / 3] * g[point % 4][t % 3];
        const Sum factor = static_cast<Sum>(product) / (is_float ? 4 : 1);
        if (factor == 0) continue;
        stored.gather((first_channel * 9 + t) * depth + k, 9 * depth, count, tap);
        for (int c = 0; c < count; ++c) sums[c] += factor * tap[c];
      }
      for (int c = 0; c < count; ++c)
        words[is_float ? c : (c - c % lanes) * dot.group + dot.place(c % lanes, i)] = static_cast<W>(sums[c]);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

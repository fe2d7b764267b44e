// The plan and the packer of simd/winograd.hpp.
#pragma once

#include <numeric>

#include "ingot/common/matrix.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// With few channels the transforms cost more than they save; with few patches the larger weights do.
constexpr bool suits_winograd(const MatrixKey& key, const Machine& machine) {
  if (!key.choice.is_usual()) return key.choice.is_winograd();
  const Window& window = key.window;
  for (const WindowAxis& axis : {window.y, window.x}) {
    if (axis.taps != 3 || axis.stride != 1 || axis.dilation != 1 || axis.output < 4) return false;
  }
  if (key.depthwise || DotStep::of(machine, key.types.is_integer(), false, 64).activation_bytes == 1)
    return false;
  return window.y.output * window.x.output >= 36 && window.input_channels >= 12 &&
         window.output_channels >= 12 && window.input_channels <= 512 && window.output_channels <= 512;
}

// Beside 0 and infinity, F(4, 3) in float takes these points and their negatives. They err less than half as
// much as 1 and 2, which integers take.
inline constexpr float winograd_points[2] = {0.625F, 1.5F};

// With patches of 4 an integer result comes 64 times too large, and must still fit 32 bits.
constexpr bool has_exact_winograd4(const MatrixKey& key) {
  return !key.types.is_integer() ||
         (!key.types.has_weight_zero_point() && 9 * key.window.input_channels * 255 * 128 < 1 << 25);
}

constexpr int winograd_patches(const Window& window, int size) {
  return ceil_div(window.y.output, size) * ceil_div(window.x.output, size);
}

// Returns the outputs along each side of a patch.
constexpr int winograd_size(const MatrixKey& key) {
  if (!key.choice.is_usual()) return key.choice.method == KernelMethod::winograd4 ? 4 : 2;
  if (!has_exact_winograd4(key)) return 2;
  // Fetching a weight costs as much as using it for a few patches.
  const auto cost = [&](int size) {
    return std::int64_t{size + 2} * (size + 2) * (winograd_patches(key.window, size) + 4);
  };
  return cost(4) < cost(2) ? 4 : 2;
}

struct WinogradPlan : MatrixPlan {
  int size;
  int points;
  int depth;
  int channels;
  DotStep dot;
  int steps = 1;
  int point_lanes = 1;  // what the input's transform computes in
  int block = 1;        // the points in such a vector
  int across = 1;       // patches in a row
  int patches = 1;
  TiledArea area{};
  Tile tile{};
  int band = 1;  // in patches
  int point_stride = 1;
  int patch_stride = 1;
  int product_stride = 1;
  std::size_t products_at = 0;
  int block_rows = 1;  // the fewest rows of patches that are whole tiles

  constexpr WinogradPlan(const MatrixKey& key, const Machine& machine)
      : size(winograd_size(key)),
        points((size + 2) * (size + 2)),
        depth(key.window.input_channels),
        channels(key.window.output_channels),
        dot(DotStep::of(machine, key.types.is_integer(), false, depth)) {
    const Window& window = key.window;
    read_weights_of(key);
    use_vectors_for(channels, machine);
    steps = ceil_div(depth, dot.group);
    point_lanes = key.types.is_integer() ? machine.lanes_for(steps) : lanes;
    block = 4 * point_lanes / dot.activation_bytes;
    across = ceil_div(window.x.output, size);
    patches = winograd_patches(window, size);
    area = {patches, ceil_div(channels, lanes)};
    tile = choose_tile(dot, area, key.choice);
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
    division =
        Division::of_window(window, size * block_rows * window.x.output, ceil_div(channels, panel_width));
    name << "winograd" << size << " " << dot.name << " " << tile.rows << "x" << panel_width;
  }

  // Point (i, j) is the sum over taps of factor(i, ky) * factor(j, kx) * weight. Integers take the factors 2
  // or 24 times too large, which the kernel divides out.
  template <class W>
  constexpr void pack(const StoredWeights& stored, int item, W* words, auto /*source*/) const {
    constexpr bool is_float = std::is_same_v<W, float>;
    using Sum = std::conditional_t<is_float, float, std::int32_t>;
    constexpr int widest = 16 * Tile::max_vectors;
    const int first_channel = item / panel_items * panel_width;
    const int point = item / steps % points;
    const int count = min(panel_width, channels - first_channel);
    Sum tap[widest] = {};
    for (int i = 0, k = item % steps * dot.group; i < dot.group && k < depth; ++i, ++k) {
      Sum sums[widest] = {};
      for (int t = 0; t < 9; ++t) {
        const auto factor = static_cast<Sum>(factor_of(point / (size + 2), t / 3, is_float) *
                                             factor_of(point % (size + 2), t % 3, is_float));
        if (factor == 0) continue;
        stored.gather((first_channel * 9 + t) * depth + k, 9 * depth, count, tap);
        if constexpr (is_float) {
          // A fused multiply-add would give other bits than the compiler's own packing does.
          if (!std::is_constant_evaluated()) {
            for (int c = 0; c < count; ++c) sums[c] += product(factor, tap[c]);
            continue;
          }
        }
        for (int c = 0; c < count; ++c) sums[c] += factor * tap[c];
      }
      for (int c = 0; c < count; ++c)
        words[is_float ? c : (c - c % lanes) * dot.group + dot.place(c % lanes, i)] = static_cast<W>(sums[c]);
    }
  }

 private:
  [[nodiscard]] constexpr double factor_of(int point, int tap, bool is_float) const {
    constexpr double of_2[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
    // The last would be 24, which 16 bits cannot hold. The transform of the products makes up for it.
    constexpr double of_4[6][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}};
    if (size == 2) return of_2[point][tap] / (is_float ? 2 : 1);
    if (!is_float) return of_4[point][tap];
    const double own = winograd_points[point < 3 ? 0 : 1] * (point % 2 == 0 ? -1.0 : 1.0);
    const double other = winograd_points[point < 3 ? 1 : 0];
    if (point == 0) return tap == 0 ? 1 / (own * own * other * other) : 0;
    if (point == 5) return tap == 2 ? 1 : 0;
    return (tap == 0 ? 1 : tap == 1 ? own : own * own) / (2 * own * own * (own * own - other * other));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

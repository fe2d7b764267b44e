// The depthwise convolution.
#pragma once

#include "ingot/opencl/matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A work-item holds ROWS neighbours in one row of the output, by one vector of channels. Integers lose their
// zero points first, so the padding is skipped.
inline constexpr const char* depthwise_sums = R"(
  const uint tile = (uint)item / (CHANNELS / LANES), line = tile / ROW_TILES, image = line / OUT_H;
  const int channel = (item - tile * (CHANNELS / LANES)) * LANES, first_x = (tile - line * ROW_TILES) * ROWS;
  const int first_weight = channel / BLOCK * (TAPS_Y * TAPS_X * BLOCK) + channel % BLOCK;
  Sums sums[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = 0;
  for (int ky = 0; ky < TAPS_Y; ++ky) {
    const int y = source_y((int)(line - image * OUT_H), ky);
    if (!inside_y(y)) continue;
    const int row = (image * IN_H + y) * IN_W * DEPTH + channel / MULTIPLIER;
#if TAPS_X <= 7
    UNROLL
#endif
    for (int kx = 0; kx < TAPS_X; ++kx) {
      const Values w = centered_weights(first_weight + (ky * TAPS_X + kx) * BLOCK);
      UNROLL for (int r = 0; r < ROWS; ++r) {
        const int x = source_x(first_x + r, kx);
        const Values seen = centered_input(row + clamp(x, 0, IN_W - 1) * DEPTH);
        sums[r] += to_sums(w * (inside_x(x) ? seen : (Values)(0)));
      }
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) {
  if (first_x + r >= OUT_W) continue;
  const int pixel = line * OUT_W + first_x + r;
  const Sums sum = sums[r];
)";

inline Kernel depthwise_kernel(const Matrix& layer, const Tile& tile) {
  const Window& window = layer.window;
  const int row_tiles = ceil_div(window.x.output, tile.rows);
  Kernel kernel(tile, window.batch * window.y.output * row_tiles * (window.output_channels / tile.lanes));
  layer.describe(kernel, tile);
  layer.describe_window(kernel);
  kernel.size("ROW_TILES", row_tiles)("MULTIPLIER", window.output_channels / window.input_channels);
  kernel("Values", layer.is_integer() ? "int$" : "float$")("to_sums",
                                                           layer.has_shorts() ? "convert_long$" : "");
  kernel.reads("weights", layer.weights);
  kernel("centered_weights(i)",
         layer.has_weight_zero_point ? "(load_weights(i) - edges[1])" : "load_weights(i)");
  kernel("centered_input(i)", layer.ranges
                                  ? "(load_input(i) - (int)one_ranges(2 * range_of(line * OUT_W) + 1))"
                              : layer.is_integer() ? "(load_input(i) - edges[0])"
                                                   : "load_input(i)");
  return kernel.add(depthwise_sums).add(layer.finish(tile.lanes)).add("  }\n");
}

inline Launch depthwise(const Matrix& layer, const Profile& profile) {
  const Window& window = layer.window;
  const std::vector<Tile> for_gpu = {{4, 4, 1, 64},  {2, 4, 1, 64}, {1, 4, 1, 64},
                                     {4, 4, 1, 128}, {2, 8, 1, 64}, {8, 4, 1, 32}};
  const std::vector<Tile> for_cpu = {{4, 16, 1, 1}, {8, 8, 1, 1},  {4, 8, 1, 1},
                                     {2, 16, 1, 1}, {4, 16, 1, 8}, {8, 16, 1, 1}};
  const auto shrink = [&](Tile& tile) {
    tile.rows = min(tile.rows, window.x.output);
    if (window.output_channels != window.input_channels) tile.lanes = 1;
    if (layer.has_shorts()) tile.lanes = min(tile.lanes, 8);
    while (window.output_channels % tile.lanes != 0) tile.lanes /= 2;
    return true;
  };
  return {[layer](const Tile& tile) { return depthwise_kernel(layer, tile); },
          profile.is_cpu ? for_cpu : for_gpu, shrink};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

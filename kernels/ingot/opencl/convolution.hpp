// The kernels of convolutions and matrix products, and the choice of their tiles.
#pragma once

#include "ingot/opencl/matrix_steps.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A work-item holds ROWS pixels by VECTORS vectors of channels. Past the last pixel or channel it repeats
// that one, and stores nothing.
inline constexpr const char* empty_sums = R"(
  const int problem = PROBLEMS == 1 ? 0 : item / (PIXEL_TILES * CHANNEL_TILES);
  const int tile = item - problem * (PIXEL_TILES * CHANNEL_TILES);
  const int pixel_tile = PIXELS_FIRST ? tile % PIXEL_TILES : tile / CHANNEL_TILES;
  const int channel_tile = PIXELS_FIRST ? tile / PIXEL_TILES : tile % CHANNEL_TILES;
  const int last_channel = (CHANNELS - 1) / LANES * LANES;
  Sums sums[ROWS][VECTORS];
  int totals[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    totals[r] = 0;
    UNROLL for (int v = 0; v < VECTORS; ++v) sums[r][v] = 0;
  }
)";

inline constexpr const char* add_step = R"(
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        Weights w[PARTS];
        UNROLL for (int part = 0; part < PARTS; ++part) w[part] = own_weight(v, part);
        UNROLL for (int r = 0; r < ROWS; ++r) sums[r][v] = multiply_add(sums[r][v], w, x[r]);
      }
#if SUBTRACTS_INPUTS
      UNROLL for (int r = 0; r < ROWS; ++r) totals[r] = add_inputs(totals[r], x[r]);
#endif
)";

// Each work-item reads its own operands. A tap in the padding reads `padding`, so the inner loop has no
// branch.
inline constexpr const char* steps_in_registers = R"(
  const int taps = is_past(FIRST_OUTPUT + pixel_of(0) * OUTPUT_STRIDE) ? 0 : TAPS;
  int panels[VECTORS], places[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const int channel = min(channel_of(v), last_channel);
    panels[v] = panel_of(channel);
    places[v] = channel % BLOCK;
  }
  for (int tap = 0; tap < taps; ++tap) {
    global const Stored* rows[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) find_row(rows[r], min(pixel_of(r), PIXELS - 1), tap);
    for (Count step = share; step < STEPS; step += SHARES) {
      Operand x[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) x[r] = operand(rows[r], step);
)";

// A group of ACROSS by DOWN work-items copies STAGE steps of both operands to local memory at a time. A row
// of `inputs` is one longer, so that neighbours write to different banks.
inline constexpr const char* steps_in_local_memory = R"(
  local Operand inputs[STAGE][DOWN * ROWS + 1];
  local Weights filters[STAGE][PARTS][ACROSS * VECTORS];
  const int first_pixel = pixel_tile * TILE_PIXELS, first_channel = channel_tile * TILE_CHANNELS;
  const int end = is_past(FIRST_OUTPUT + first_pixel * OUTPUT_STRIDE) ? 0 : TAPS * STEPS;
  for (int first = 0; first < end; first += STAGE) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = share; i < STAGE * DOWN * ROWS; i += GROUP) {
      const int k = min(first + i % STAGE, end - 1), tap = TAPS == 1 ? 0 : k / STEPS, step = k - tap * STEPS;
      global const Stored* row;
      find_row(row, min(first_pixel + i / STAGE, PIXELS - 1), tap);
      const Operand x = operand(row, step);
      inputs[i % STAGE][i / STAGE] = first + i % STAGE < end ? x : (Operand)(0);
    }
    for (int i = share; i < STAGE * ACROSS * VECTORS; i += GROUP) {
      const int stage = i / (ACROSS * VECTORS), column = i % (ACROSS * VECTORS), k = min(first + stage, end - 1);
      const int channel = min(first_channel + column * LANES, last_channel);
      UNROLL for (int part = 0; part < PARTS; ++part) {
        const Weights w = weight(panel_of(channel), channel % BLOCK, k, part);
        filters[stage][part][column] = first + stage < end ? w : (Weights)(0);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stage = 0; stage < STAGE; ++stage) {
      Operand x[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) x[r] = inputs[stage][r * DOWN + share / ACROSS];
)";

inline constexpr const char* complete_sums = R"(
    }
  }
#if SUBTRACTS_INPUTS
  UNROLL for (int r = 0; r < ROWS; ++r) UNROLL for (int v = 0; v < VECTORS; ++v)
    sums[r][v] = wrapping_sum$(sums[r][v], wrapping_product$((int$)(totals[r]), (int$)(-edges[1])));
#endif
#if IS_SPLIT
  POOL(Sums, pool);
  UNROLL for (int r = 0; r < ROWS; ++r) GATHER(pool, sums[r][0], ADD);
  if (share != 0 || !has_work) return;
#endif
  UNROLL for (int r = 0; r < ROWS; ++r) UNROLL for (int v = 0; v < VECTORS; ++v) {
  const int pixel = pixel_of(r), channel = channel_of(v);
  if (PIXELS % TILE_PIXELS != 0 && pixel >= PIXELS) continue;
  if (CHANNELS % TILE_CHANNELS != 0 && channel >= CHANNELS) continue;
  const Sums sum = sums[r][v];
)";

inline void describe_rows(Kernel& kernel, const Matrix& layer) {
  kernel("Stored", stored_type(layer.input.type));
  if (is_pointwise(layer.window)) {
    kernel("find_row(row, pixel, tap)", "row = input + FIRST_INPUT + (pixel) * INPUT_STRIDE");
    return;
  }
  layer.describe_window(kernel);
  kernel.reads("padding", "Stored", layer.padding);
  kernel("find_row(row, pixel, tap)",
         cat("{ const uint own = pixel, line = own / OUT_W; "
             "const int y = source_y((int)(line % OUT_H), (tap) / TAPS_X); "
             "const int x = source_x((int)(own % OUT_W), (tap) % TAPS_X); "
             "row = inside_y(y) && inside_x(x) "
             "? input + FIRST_INPUT + (((int)(line / OUT_H) * IN_H + y) * IN_W + x) * INPUT_STRIDE : padding",
             layer.ranges ? " + range_of(own) * DEPTH" : "", "; }"));
}

inline Kernel convolution_kernel(const Matrix& layer, const Tile& tile, const Profile& profile) {
  const int channels = layer.window.output_channels;
  const bool is_local = tile.path == MatrixPath::local;
  const bool is_split = tile.path == MatrixPath::split;
  int across = is_local ? min(tile.group, tile.group > 128 ? 16 : 8) : 1;
  while (across / 2 * tile.vectors * tile.lanes >= channels) across /= 2;
  const int down = is_local ? tile.group / across : 1;
  const int pixel_tiles = ceil_div(layer.pixels(), down * tile.rows);
  const int channel_tiles = ceil_div(channels, across * tile.vectors * tile.lanes);
  // The sharers of a split tile lie so that a group reads whole rows of a block of weights.
  const int shares = is_local ? tile.group : is_split ? max(tile.group * tile.lanes / block, 1) : 1;
  Kernel kernel(tile, layer.problems.count * pixel_tiles * channel_tiles, shares,
                is_split ? Sharing::interleaved : Sharing::side_by_side);
  layer.describe(kernel, tile);
  describe_rows(kernel, layer);
  describe_steps(kernel, layer, tile, profile);
  kernel.size("PIXEL_TILES", pixel_tiles).size("CHANNEL_TILES", channel_tiles)("IS_SPLIT", is_split);
  kernel("TILE_PIXELS", down * tile.rows)("TILE_CHANNELS", across * tile.vectors * tile.lanes);
  // A CPU keeps the smaller operand in its cache. A GPU's neighbours should read neighbouring weights.
  kernel.size("PIXELS_FIRST",
              profile.is_cpu && std::int64_t{channels} * layer.window.taps() > layer.pixels() ? 1 : 0);
  if (is_local) {
    kernel("ACROSS", across)("DOWN", down)("STAGE", "(16 / STEP * (STEP / PARTS > 1 ? 2 : 1))");
    kernel("pixel_of(r)", "(first_pixel + (r) * DOWN + share / ACROSS)");
    kernel("channel_of(v)", "(first_channel + ((v) * ACROSS + share % ACROSS) * LANES)");
    kernel("own_weight(v, part)", "filters[stage][part][(v) * ACROSS + share % ACROSS]");
  } else {
    kernel("pixel_of(r)", "(pixel_tile * ROWS + (r))")("channel_of(v)",
                                                       "((channel_tile * VECTORS + (v)) * LANES)");
    kernel("own_weight(v, part)", "weight(panels[v], places[v], tap * STEPS + step, part)");
    kernel("Count", profile.is_cpu ? "size_t" : "int");
  }
  kernel.add(empty_sums).add(is_local ? steps_in_local_memory : steps_in_registers).add(add_step);
  return kernel.add(complete_sums).add(layer.finish(tile.lanes)).add("  }\n");
}

// A GPU hides its loads behind many work-items with few registers each. The order follows the vendors'
// guides: local memory where it is faster than the cache, and images on an Adreno.
inline std::vector<Tile> tiles_for_gpu(const Matrix& layer, const Profile& profile) {
  using enum MatrixPath;
  const int channels = layer.window.output_channels;
  const int depth = layer.window.taps() * layer.window.input_channels;
  const std::int64_t items = std::int64_t{layer.problems.count} * layer.pixels() * channels / 16;
  const int vectors = items >= 4 * profile.enough_items() ? 2 : 1;
  std::vector<Tile> tiles = {{4, 4, vectors, 64},
                             {4 * vectors, 4, vectors, vectors == 2 ? 256 : 64, local},
                             {items * 16 < profile.enough_items() ? 1 : 4, 4, 1, 64, split},
                             {4, 4, vectors, 64, image},
                             {2, 4, 1, 64},
                             {4, 4, 1, 256, local},
                             {4, 4, 2, 64},
                             {4, 4, 1, 128},
                             {8, 4, 1, 64},
                             {1, 4, 1, 64},
                             {4, 4, 2, 128, local},
                             {8, 4, 2, 128, local},
                             {2, 4, 1, 128, split},
                             {2, 4, 2, 64, image},
                             {2, 4, 2, 64},
                             {4, 4, 1, 32},
                             {2, 4, 4, 64},
                             {4, 4, 4, 32}};
  const bool is_starved = items * 4 < profile.enough_items() && layer.window.input_channels >= 64;
  const bool reuses = layer.pixels() >= 32 && channels >= 16 && depth >= 32;
  const MatrixPath best = profile.path.value_or(is_starved                                ? split
                                                : profile.has_fast_local_memory && reuses ? local
                                                : profile.prefers_images                  ? image
                                                                                          : registers);
  const auto first = std::ranges::find(tiles, best, &Tile::path);
  std::rotate(tiles.begin(), first, first + 1);
  return tiles;
}

// A CPU has only its registers.
inline std::vector<Tile> tiles_for_cpu(const Matrix& layer, const Profile& profile) {
  const int channels = layer.window.output_channels;
  const bool fills_widest =
      profile.native_lanes >= 16 && (channels % 16 == 0 || channels > 256) && !layer.has_shorts();
  const int lanes = fills_widest ? 16 : 8;
  const Tile usual = layer.pixels() == 1                   ? Tile{1, lanes, 64 / lanes, 1}
                     : channels <= lanes                   ? Tile{8, lanes, 1, 1}
                     : channels % (6 * lanes) == 3 * lanes ? Tile{4, lanes, 3, 1}
                                                           : Tile{6, lanes, 2, 1};
  return {usual,         {6, 8, 2, 1}, {4, 8, 3, 1}, {4, 8, 2, 1},   {8, 8, 1, 1},
          {6, 16, 2, 1}, {2, 8, 4, 1}, {6, 8, 2, 8}, {12, 16, 1, 1}, {4, 16, 4, 1}};
}

inline Launch convolution(Matrix layer, const Profile& profile) {
  layer.window = flattened(layer.window);
  const int channels = layer.window.output_channels;
  const std::size_t texels = (layer.weights.place.offset / size_of(layer.weights.type) +
                              std::size_t{1} * layer.problems.count * round_up(channels, block) *
                                  layer.window.taps() * layer.window.input_channels) /
                             4;
  const auto shrink = [&](Tile& tile) {
    tile.rows = min(tile.rows, layer.pixels());
    while (tile.lanes / 2 >= channels) tile.lanes /= 2;
    tile.vectors = min(tile.vectors, ceil_div(channels, tile.lanes));
    if (tile.path == MatrixPath::image)
      return tile.lanes == 4 && is_floating(layer.weights.type) &&
             layer.weights.place.memory == Memory::constants && texels <= profile.most_texels;
    const std::size_t pool_bytes = std::size_t{32} * tile.group;
    return tile.path == MatrixPath::registers ||
           profile.local_bytes >= (tile.path == MatrixPath::split ? pool_bytes : 128 * std::size_t{256});
  };
  return {[=](const Tile& tile) { return convolution_kernel(layer, tile, profile); },
          profile.is_cpu ? tiles_for_cpu(layer, profile) : tiles_for_gpu(layer, profile), shrink};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

// The kernels of convolutions and matrix products.
#pragma once

#include "ingot/opencl/matrix_steps.hpp"
#include "ingot/opencl/matrix_tiles.hpp"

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
// branch. Of those that share a sum, STEP_SHARES take the steps of one tap. All go equally often
// through the outer loop, which PoCL would otherwise miscompile.
inline constexpr const char* steps_in_registers = R"(
  const int taps = is_past(FIRST_OUTPUT + pixel_of(0) * OUTPUT_STRIDE) ? 0 : TAPS;
  int panels[VECTORS], places[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const int channel = min(channel_of(v), last_channel);
    panels[v] = panel_of(channel);
    places[v] = channel % BLOCK;
  }
  for (int first = 0; first < TAPS; first += SHARES / STEP_SHARES) {
    const int tap = first + share / STEP_SHARES, steps = tap < taps ? STEPS : 0;
    global const Stored* rows[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) find_row(rows[r], min(pixel_of(r), PIXELS - 1), tap);
    for (Count step = share % STEP_SHARES; step < steps; step += STEP_SHARES) {
      Operand x[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) x[r] = operand(rows[r], step);
)";

// A group of ACROSS by DOWN work-items copies STAGE steps of both operands to local memory at a time. A row
// of `inputs` is one longer, so that neighbours write to different banks.
inline constexpr const char* local_operands = R"(
  local Operand inputs[STAGE][DOWN * ROWS + 1];
  local Weights filters[STAGE][PARTS][ACROSS * VECTORS];
  Operand next_inputs[OWN(INPUTS)];
  Weights next_filters[OWN(FILTERS)][PARTS];
  const int first_pixel = pixel_tile * TILE_PIXELS, first_channel = channel_tile * TILE_CHANNELS;
  const int end = is_past(FIRST_OUTPUT + first_pixel * OUTPUT_STRIDE) ? 0 : TAPS * STEPS;
  int ahead = 0;
)";

// The stage from `ahead` is on its way to registers while the one before it is multiplied.
inline constexpr const char* fetch_stage = R"(
    EACH_OWN(INPUTS) {
      const int k = min(ahead + i % STAGE, TAPS * STEPS - 1), tap = TAPS == 1 ? 0 : k / STEPS;
      global const Stored* row;
      find_row(row, min(first_pixel + i / STAGE, PIXELS - 1), tap);
      next_inputs[n] = operand(row, (k - tap * STEPS));
    }
    EACH_OWN(FILTERS) {
      const int k = min(ahead + i / (ACROSS * VECTORS), TAPS * STEPS - 1);
      const int channel = min(first_channel + i % (ACROSS * VECTORS) * LANES, last_channel);
      UNROLL for (int part = 0; part < PARTS; ++part) next_filters[n][part] = weight(panel_of(channel), channel % BLOCK, k, part);
    }
)";

inline constexpr const char* share_stage = R"(
  while (ahead < end) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OWN(INPUTS) inputs[i % STAGE][i / STAGE] = ahead + i % STAGE < end ? next_inputs[n] : (Operand)(0);
    EACH_OWN(FILTERS) UNROLL for (int part = 0; part < PARTS; ++part) {
      const int stage = i / (ACROSS * VECTORS);
      filters[stage][part][i % (ACROSS * VECTORS)] = ahead + stage < end ? next_filters[n][part] : (Weights)(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ahead += STAGE;
)";

inline constexpr const char* steps_in_local_memory = R"(
    for (int stage = 0; stage < STAGE; ++stage) {
      Operand x[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) x[r] = inputs[stage][r * DOWN + share / ACROSS];
)";

// Those that shared the sums of a tile also share out its rows, to add them up and finish them.
inline constexpr const char* complete_sums = R"(
    }
  }
#if SUBTRACTS_INPUTS
  UNROLL for (int r = 0; r < ROWS; ++r) UNROLL for (int v = 0; v < VECTORS; ++v)
    sums[r][v] = wrapping_sum$(sums[r][v], wrapping_product$((int$)(totals[r]), (int$)(-edges[1])));
#endif
#if IS_SPLIT && SHARES > 1
  local Sums pool[ROWS][GROUP + GROUP / SHARES];
  UNROLL for (int r = 0; r < ROWS; ++r) pool[r][get_local_id(0)] = sums[r][0];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int r = share, v = 0; r < ROWS && has_work; r += SHARES) {
  Sums sum = 0;
  for (int other = 0; other < SHARES; ++other) sum += pool[r][other * (GROUP / SHARES) + get_local_id(0) % (GROUP / SHARES)];
#else
  UNROLL for (int r = 0; r < ROWS; ++r) UNROLL for (int v = 0; v < VECTORS; ++v) {
  const Sums sum = sums[r][v];
#endif
  const int pixel = pixel_of(r), channel = channel_of(v);
  if (PIXELS % TILE_PIXELS != 0 && pixel >= PIXELS) continue;
  if (CHANNELS % TILE_CHANNELS != 0 && channel >= CHANNELS) continue;
)";

// Returns how many of `shares` work-items should take the steps of one tap, for the fewest rounds.
inline int step_shares(const Window& window, int shares) {
  const int steps = window.input_channels % 4 == 0 ? window.input_channels / 4 : window.input_channels;
  const auto rounds = [&](int own) { return ceil_div(steps, own) * ceil_div(window.taps(), shares / own); };
  int best = shares;
  for (int own = shares / 2; own > 0; own /= 2) best = rounds(own) < rounds(best) ? own : best;
  return best;
}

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
  const int across = is_local ? items_across(tile, channels) : 1;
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
  kernel.add(empty_sums);
  if (is_local) {
    kernel("ACROSS", across)("DOWN", down)("STAGE", "(16 / STEP * (STEP / PARTS > 1 ? 2 : 1))");
    kernel("pixel_of(r)", "(first_pixel + (r) * DOWN + share / ACROSS)");
    kernel("channel_of(v)", "(first_channel + ((v) * ACROSS + share % ACROSS) * LANES)");
    kernel("own_weight(v, part)", "filters[stage][part][(v) * ACROSS + share % ACROSS]");
    kernel("INPUTS", "(STAGE * DOWN * ROWS)")("FILTERS", "(STAGE * ACROSS * VECTORS)");
    kernel("OWN(count)", "((count + GROUP - 1) / GROUP)");
    kernel("EACH_OWN(count)",
           "UNROLL for (int n = 0, i = share; n < OWN(count); ++n, i += GROUP) "
           "if (count % GROUP == 0 || i < count)");
    kernel.add(local_operands).add(fetch_stage).add(share_stage).add(fetch_stage).add(steps_in_local_memory);
  } else {
    kernel("pixel_of(r)", "(pixel_tile * ROWS + (r))")("channel_of(v)",
                                                       "((channel_tile * VECTORS + (v)) * LANES)");
    kernel("own_weight(v, part)", "weight(panels[v], places[v], tap * STEPS + step, part)");
    kernel("Count", profile.is_cpu ? "size_t" : "int");
    kernel("STEP_SHARES", cat("SMALLER(SHARES, ", step_shares(layer.window, shares), ")"));
    kernel.add(steps_in_registers);
  }
  return kernel.add(add_step).add(complete_sums).add(layer.finish(tile.lanes)).add("  }\n");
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
    while (tile.group > 16 && local_bytes_of(tile, layer) > profile.local_bytes) tile.group /= 2;
    return local_bytes_of(tile, layer) <= profile.local_bytes;
  };
  return {[=](const Tile& tile) { return convolution_kernel(layer, tile, profile); },
          profile.is_cpu ? tiles_for_cpu(layer, profile) : tiles_for_gpu(layer, profile), shrink};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

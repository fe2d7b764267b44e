// Convolution, fully connected and depthwise kernels, on register tiles, with their epilogue.
#pragma once

#include <algorithm>

#include "ingot/common/matrix_key.hpp"
#include "ingot/opencl/layouts.hpp"
#include "ingot/opencl/prelude.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

struct Weighted {
  MatrixKey key;
  TensorAt input;
  TensorAt output;
  Place weights;
  Place channels;  // per block the biases, and for int8 the multipliers and the shifts
  Place padding;   // a pixel of real zeros
  Place range{};   // for int8, an OutputRange
  Place residual{};
  Place sum{};  // for int8, the residual's BinaryRescales

  [[nodiscard]] Kernel start(const Tile& tile, int items, const char* weight_type) const {
    const Window& w = key.window;
    const char* kind = kind_of(input.type);
    Kernel kernel(tile, items);
    kernel("KIND", kind)("QUANTIZED", key.types.is_integer())("ROWS", tile.rows)("VECTORS", tile.vectors);
    kernel("DEPTH", w.input_channels)("CHANNELS", w.output_channels)("BLOCK", block);
    kernel("ROUNDS_ONCE", key.epilogue.rounds_once);
    kernel("IN_H", w.y.input)("OUT_H", w.y.output)("TAPS_Y", w.y.taps)("IN_W", w.x.input)(
        "OUT_W", w.x.output)("TAPS_X", w.x.taps);
    kernel("SOURCE_Y(y, tap)", source(w.y, "y"))("SOURCE_X(x, tap)", source(w.x, "x"));
    kernel("INSIDE_Y(y)", w.y.padded() ? "((uint)(y) < IN_H)" : "1")(
        "INSIDE_X(x)", w.x.padded() ? "((uint)(x) < IN_W)" : "1");
    kernel.reads("input", input)
        .writes(output)
        .reads("weights", weight_type, weights)
        .reads("padding", kind, padding);
    kernel.reads("channels", key.types.is_integer() ? "int" : "float", channels);
    if (key.types.is_integer()) kernel.reads("range", "int", range);
    if (key.epilogue.residual) kernel.reads("residual", kind, residual);
    if (key.epilogue.residual && key.types.is_integer()) kernel.reads("sum", "int", sum);
    return kernel;
  }

  // Turns `value`, the sums of the channels from `channel`, into the outputs from `at`.
  [[nodiscard]] std::string epilogue() const {
    const EpilogueKey& steps = key.epilogue;
    std::string code = R"(
#if QUANTIZED
  global const int* own = channels + channel / BLOCK * 3 * BLOCK + channel % BLOCK;
  value = WIDE(as_int)(WIDE(as_uint)(value) + WIDE(as_uint)(load_as_is(own)));
#if ROUNDS_ONCE
  value = WIDE(convert_int)(rint(fmin(fmax(WIDE(convert_float)(value) * WIDE(as_float)(load_as_is(own + BLOCK)), -512.0f), 512.0f)));
#else
  value = rescale(value, load_as_is(own + BLOCK), load_as_is(own + 2 * BLOCK));
#endif
  value = to_range(value, range);
#else
  value += load_as_is(channels + channel);
#endif
  const bool whole = CHANNELS % LANES == 0 || channel + LANES <= CHANNELS;
  Value lanes[LANES] = {0};
)";
    if (!key.types.is_integer()) code += clamp_value(steps.bounds);
    if (steps.residual) {
      code += R"(
  for (int i = 0; !whole && i < CHANNELS % LANES; ++i) lanes[i] = load_one(residual + at + i);
  Values other = load_as_is(lanes);
  if (whole) other = load(residual + at);
)";
      code +=
          key.types.is_integer()
              ? "  value = combined(aligned_operand(value, 0, sum) + aligned_operand(other, 1, sum), sum);\n"
              : "  value += other;\n" + clamp_value(steps.residual_bounds);
    }
    return code + R"(
  if (whole) {
    store(value, output + at);
  } else {
    store_as_is(value, lanes);
    for (int i = 0; i < CHANNELS % LANES; ++i) store_one(lanes[i], output + at + i);
  }
)";
  }

 private:
  static std::string source(const WindowAxis& axis, const char* position) {
    return cat("((", position, ") * ", axis.stride, " + (tap) * ", axis.dilation, " - ", axis.before, ")");
  }
};

// A work-item holds ROWS pixels by VECTORS vectors of channels. A tap in the padding reads `padding`, so
// the inner loop has no branch. Past the last pixel or channel it repeats that one, and stores nothing.
inline constexpr const char* convolution_sums = R"(
  const int first_pixel = (PIXELS_FIRST ? item % PIXEL_TILES : item / CHANNEL_TILES) * ROWS;
  const int first_channel = (PIXELS_FIRST ? item / PIXEL_TILES : item % CHANNEL_TILES) * VECTORS * LANES;
  Values sums[ROWS][VECTORS];
  global const KIND* columns[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const int channel = min(first_channel + v * LANES, (CHANNELS - 1) / LANES * LANES);
    columns[v] = weights + channel / BLOCK * (TAPS_Y * TAPS_X * DEPTH * BLOCK) + channel % BLOCK;
    UNROLL for (int r = 0; r < ROWS; ++r) sums[r][v] = 0;
  }
  int ys[ROWS], xs[ROWS], corners[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    const uint pixel = min(first_pixel + r, PIXELS - 1);
    ys[r] = pixel / OUT_W % OUT_H;
    xs[r] = pixel % OUT_W;
    corners[r] = pixel / (OUT_W * OUT_H) * (IN_H * IN_W);
  }
  for (int tap = 0; tap < TAPS_Y * TAPS_X; ++tap) {
    global const KIND* rows[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) {
      const int y = SOURCE_Y(ys[r], tap / TAPS_X), x = SOURCE_X(xs[r], tap % TAPS_X);
      rows[r] = INSIDE_Y(y) && INSIDE_X(x) ? input + (corners[r] + y * IN_W + x) * DEPTH : padding;
    }
    for (size_t d = 0; d < DEPTH; d += STEP) {
#define COLUMN(v, i) (columns[v] + (tap * DEPTH + d + i) * BLOCK)
#if STEP == 1
      Values w[VECTORS];
      UNROLL for (int v = 0; v < VECTORS; ++v) w[v] = load(COLUMN(v, 0));
      UNROLL for (int r = 0; r < ROWS; ++r) {
        const Value x = load_one(rows[r] + d);
        UNROLL for (int v = 0; v < VECTORS; ++v) sums[r][v] += w[v] * x;
      }
#elif HALF_ARITHMETIC && !QUANTIZED
      // Four products at a time: longer sums would lose too many digits.
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        const WIDE(half) w0 = load_as_is(COLUMN(v, 0)), w1 = load_as_is(COLUMN(v, 1)),
                                w2 = load_as_is(COLUMN(v, 2)), w3 = load_as_is(COLUMN(v, 3));
        UNROLL for (int r = 0; r < ROWS; ++r) {
          const half4 x = vload4(0, rows[r] + d);
          sums[r][v] += WIDE(convert_float)(w0 * x.s0 + w1 * x.s1 + w2 * x.s2 + w3 * x.s3);
        }
      }
#else
      JOIN(Value, 4) x[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) x[r] = JOIN(load_four_, KIND)(rows[r] + d);
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        const Values w0 = load(COLUMN(v, 0)), w1 = load(COLUMN(v, 1)), w2 = load(COLUMN(v, 2)), w3 = load(COLUMN(v, 3));
        UNROLL for (int r = 0; r < ROWS; ++r)
          sums[r][v] = w3 * x[r].s3 + (w2 * x[r].s2 + (w1 * x[r].s1 + (w0 * x[r].s0 + sums[r][v])));
      }
#endif
#undef COLUMN
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) UNROLL for (int v = 0; v < VECTORS; ++v) {
  const int channel = first_channel + v * LANES, at = (first_pixel + r) * CHANNELS + channel;
  if (PIXELS % ROWS != 0 && first_pixel + r >= PIXELS) continue;
  if (CHANNELS % (VECTORS * LANES) != 0 && channel >= CHANNELS) continue;
  Values value = sums[r][v];
)";

// A work-item holds ROWS neighbours in one row of the output, by one vector of channels.
inline constexpr const char* depthwise_sums = R"(
  const int channel = item % (CHANNELS / LANES) * LANES;
  const int first_x = item / (CHANNELS / LANES) % ROW_TILES * ROWS;
  const int line = item / (CHANNELS / LANES * ROW_TILES);
  weights += channel / BLOCK * (TAPS_Y * TAPS_X * BLOCK) + channel % BLOCK;
  const Value zero = load_one(padding);
  Values sums[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = 0;
  for (int ky = 0; ky < TAPS_Y; ++ky) {
    const int y = SOURCE_Y(line % OUT_H, ky);
    if (!INSIDE_Y(y)) continue;
    global const KIND* row = input + (line / OUT_H * IN_H + y) * IN_W * DEPTH + channel / (CHANNELS / DEPTH);
#if TAPS_X <= 7
    UNROLL
#endif
    for (int kx = 0; kx < TAPS_X; ++kx) {
#if QUANTIZED
      const Values w = load(weights + (ky * TAPS_X + kx) * BLOCK);
#else
      const Values w = load_as_is(weights + (ky * TAPS_X + kx) * BLOCK);
#endif
      UNROLL for (int r = 0; r < ROWS; ++r) {
        const int x = SOURCE_X(first_x + r, kx);
        const Values seen = load(row + clamp(x, 0, IN_W - 1) * DEPTH);
        sums[r] += w * (INSIDE_X(x) ? (QUANTIZED ? seen - zero : seen) : (Values)(0));
      }
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) {
  if (OUT_W % ROWS != 0 && first_x + r >= OUT_W) continue;
  const int at = (line * OUT_W + first_x + r) * CHANNELS + channel;
  Values value = sums[r];
)";

// Shrinks each tile to the layer, and drops repeats.
inline std::vector<Tile> fitted(std::vector<Tile> wanted, auto shrink) {
  std::vector<Tile> tiles;
  for (Tile& tile : wanted) {
    shrink(tile);
    if (std::ranges::count(tiles, tile) == 0) tiles.push_back(tile);
  }
  return tiles;
}

// A GPU hides its loads behind many work-items with few registers each. A CPU has only its registers.
inline Launch convolution(Weighted layer, const Profile& profile) {
  layer.key.window = flattened(layer.key.window);
  const Window& window = layer.key.window;
  const int pixels = window.batch * window.y.output * window.x.output;
  const int channels = window.output_channels;
  const bool is_large = std::int64_t{pixels} * channels >= 1 << 16;
  const std::vector<Tile> for_gpu = {{4, 4, is_large ? 2 : 1, 64},
                                     {2, 4, 1, 64},
                                     {4, 4, 2, 64},
                                     {4, 4, 1, 128},
                                     {8, 4, 1, 64},
                                     {1, 4, 1, 64},
                                     {2, 4, 2, 64},
                                     {4, 4, 1, 32},
                                     {2, 4, 4, 64},
                                     {4, 4, 2, 128},
                                     {4, 4, 4, 32}};
  const std::vector<Tile> for_cpu = {{channels <= 8 ? 8 : 6, 8, pixels == 1 ? 8 : 2, 1},
                                     {4, 8, 3, 1},
                                     {4, 8, 2, 1},
                                     {8, 8, 1, 1},
                                     {6, 16, 2, 1},
                                     {2, 8, 4, 1},
                                     {6, 8, 2, 8},
                                     {12, 16, 1, 1},
                                     {4, 16, 4, 1}};
  const auto shrink = [&](Tile& tile) {
    tile.rows = min(tile.rows, pixels);
    while (tile.lanes / 2 >= channels) tile.lanes /= 2;
    tile.vectors = min(tile.vectors, ceil_div(channels, tile.lanes));
  };
  const auto make = [=](const Tile& tile) {
    const int pixel_tiles = ceil_div(pixels, tile.rows);
    const int channel_tiles = ceil_div(channels, tile.lanes * tile.vectors);
    Kernel kernel = layer.start(tile, pixel_tiles * channel_tiles, kind_of(layer.input.type));
    kernel("PIXELS", pixels)("PIXEL_TILES", pixel_tiles)("CHANNEL_TILES", channel_tiles);
    // A CPU keeps the smaller operand in its cache. A GPU's neighbours should read neighbouring weights.
    kernel("PIXELS_FIRST", profile.is_cpu && std::int64_t{channels} * layer.key.window.taps() > pixels);
    kernel("STEP", !profile.is_cpu && layer.key.window.input_channels % 4 == 0 ? 4 : 1);
    return kernel.add(convolution_sums).add(layer.epilogue()).add("  }\n");
  };
  return {make, fitted(profile.is_cpu ? for_cpu : for_gpu, shrink)};
}

inline Launch depthwise(const Weighted& layer, const Profile& profile) {
  const Window& window = layer.key.window;
  const std::vector<Tile> for_gpu = {{4, 4, 1, 64},  {2, 4, 1, 64}, {1, 4, 1, 64},
                                     {4, 4, 1, 128}, {2, 8, 1, 64}, {8, 4, 1, 32}};
  const std::vector<Tile> for_cpu = {{4, 16, 1, 1}, {8, 8, 1, 1},  {4, 8, 1, 1},
                                     {2, 16, 1, 1}, {4, 16, 1, 8}, {8, 16, 1, 1}};
  const auto shrink = [&](Tile& tile) {
    tile.rows = min(tile.rows, window.x.output);
    if (window.output_channels != window.input_channels) tile.lanes = 1;
    while (window.output_channels % tile.lanes != 0) tile.lanes /= 2;
  };
  const auto make = [layer](const Tile& tile) {
    const Window& own = layer.key.window;
    const int row_tiles = ceil_div(own.x.output, tile.rows);
    Kernel kernel =
        layer.start(tile, own.batch * own.y.output * row_tiles * (own.output_channels / tile.lanes),
                    layer.key.types.is_integer() ? "char" : "float");
    return kernel("ROW_TILES", row_tiles).add(depthwise_sums).add(layer.epilogue()).add("  }\n");
  };
  return {make, fitted(profile.is_cpu ? for_cpu : for_gpu, shrink)};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

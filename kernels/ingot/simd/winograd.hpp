// Float 3x3 convolution by Winograd's F(2x2, 3x3): 16 multiplies per 2x2 outputs in place of 36.
//
// A 4x4 patch of input is transformed to 16 points. Each point is a matrix product over the channels,
// and the 16 results are transformed back. The transforms only add and subtract.
#pragma once

#include "ingot/simd/convolution.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// With few channels the transforms cost more than they save; with few patches the larger weights do.
constexpr bool suits_winograd(const ConvolutionKey& key) {
  const Window& window = key.window;
  for (const WindowAxis& axis : {window.y, window.x}) {
    if (axis.taps != 3 || axis.stride != 1 || axis.dilation != 1 || axis.output < 4) return false;
  }
  return !key.epilogue.quantized && window.y.output * window.x.output >= 36 && window.input_channels >= 12 &&
         window.output_channels >= 12 && window.input_channels <= 512 && window.output_channels <= 512;
}

template <ConvolutionKey Key>
class Winograd {
  static constexpr Window window = Key.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int depth = window.input_channels;
  static constexpr int channels = window.output_channels;

 public:
  static constexpr int lanes = lanes_for(channels);
  using Value = float;
  using Output = Epilogue<lanes, channels, Key.epilogue>;

 private:
  using Dot = FloatDot<lanes>;
  using Vector = Floats<lanes>;
  static constexpr int points = 16;
  static constexpr int across = ceil_div(x.output, 2);
  static constexpr int patches = ceil_div(y.output, 2) * across;

  static constexpr Tile tile = choose_tile<Dot>(patches, Output::vector_count, 0);
  static constexpr int panel_width = tile.vectors * lanes;
  // Weights that stay in the first-level cache need no reuse within a band.
  static constexpr int band = min(patches, round_up(depth* channels <= 1024    ? 1
                                                    : depth * channels <= 8192 ? 16
                                                                               : 32,
                                                    tile.rows));

  // The spare vector keeps the rows of a tile out of each other's cache sets.
  static constexpr int point_stride = round_up(depth, lanes);
  static constexpr int patch_stride = points * point_stride + lanes;
  static constexpr int product_stride = points * panel_width + lanes;

 public:
  static constexpr KernelName name = KernelName{} << "winograd f32 " << tile.rows << "x" << panel_width;
  static constexpr std::size_t scratch_bytes = sizeof(float) * band * (patch_stride + product_stride);

  using Packed = PanelStep<Dot, lanes, tile.vectors>;
  static constexpr int packed_count = ceil_div(channels, panel_width) * points * depth;
  static constexpr int pack_cost = 9 * panel_width + 64;

  // Point (i, j) is the sum over taps of g[i][ky] * g[j][kx] * weight. Each product is exact.
  static constexpr Packed pack(const auto& weights, int index) {
    constexpr float g[4][3] = {{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}};
    const int first_channel = index / (points * depth) * panel_width;
    const int point = index / depth % points;
    const int count = min(panel_width, channels - first_channel);
    Packed packed{};
    float tap[panel_width] = {};
    for (int t = 0; t < 9; ++t) {
      const float factor = g[point / 4][t / 3] * g[point % 4][t % 3];
      if (factor == 0) continue;
      weights.template gather<float>((first_channel * 9 + t) * depth + index % depth, 9 * depth, count, tap);
      for (int i = 0; i < count; ++i) packed.weights[i] += factor * tap[i];
    }
    return packed;
  }

  static void run(const float* input, std::int32_t /*zero_point*/, const Packed* weights, const Output output,
                  std::byte* scratch) {
    auto* transformed = reinterpret_cast<float*>(scratch);
    float* products = transformed + band * patch_stride;
    for (int item = 0; item < window.batch; ++item) {
      for (int first = 0; first < patches; first += band) {
        const int count = min(band, patches - first);
        transform_inputs(input + window.input_index(item, 0, 0), first, count, transformed);
        for_blocks<channels, panel_width>([&](int channel, auto width) INGOT_INLINE_LAMBDA {
          multiply<ceil_div<int>(width, lanes)>(transformed, count,
                                                weights + channel / panel_width * points * depth, products);
          transform_outputs<width>(products, item, first, count, channel, output);
        });
      }
    }
  }

 private:
  INGOT_INLINE static void transform_line(Vector& a, Vector& b, Vector& c, Vector& d) {
    const Vector sum = b + c;
    a = a - c;
    d = b - d;
    c = c - b;
    b = sum;
  }

  // `pixel(row, column, channel, count)` loads a vector of the patch.
  INGOT_INLINE static void transform_patch(auto pixel, float* to) {
    for_blocks<depth, lanes>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
      Vector d[4][4];
      INGOT_UNROLL
      for (int i = 0; i < 4; ++i) {
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) d[i][j] = pixel(i, j, channel, count);
        transform_line(d[i][0], d[i][1], d[i][2], d[i][3]);
        // Each row of points is stored as soon as it is known, so that 16 registers suffice.
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) {
          float* column = to + j * point_stride + channel;
          if (i == 2) {
            (d[0][j] - d[2][j]).store_aligned(column);
            (d[1][j] + d[2][j]).store_aligned(column + 4 * point_stride);
            (d[2][j] - d[1][j]).store_aligned(column + 8 * point_stride);
          }
          if (i == 3) (d[1][j] - d[3][j]).store_aligned(column + 12 * point_stride);
        }
      }
    });
  }

  [[gnu::noinline]] static void transform_inputs(const float* image, int first, int count, float* to) {
    for (unsigned patch = first; patch < static_cast<unsigned>(first + count); ++patch, to += patch_stride) {
      const int top = y.source(static_cast<int>(patch / across * 2), 0);
      const int left = x.source(static_cast<int>(patch % across * 2), 0);
      const std::ptrdiff_t corner = window.input_index(0, top, left);
      const auto inner = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return load<lanes, width>(image + (corner + channel + window.input_index(0, i, j)));
      };
      const auto checked = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return y.inside(top + i) && x.inside(left + j) ? inner(i, j, channel, width) : Vector(0.0F);
      };
      if (top >= 0 && left >= 0 && top + 4 <= y.input && left + 4 <= x.input)
        transform_patch(inner, to);
      else
        transform_patch(checked, to);
    }
  }

  template <int Rows, int Vectors>
  INGOT_INLINE static void multiply_tile(const float* from, const Packed* panel, float* to) {
    const float* rows[Rows];
    Vector sums[Rows][Vectors];
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      rows[r] = from + r * patch_stride;
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = Vector(0.0F);
    }
    accumulate<Dot, depth>(sums, rows, 0, panel);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v].store_aligned(to + r * product_stride + v * lanes);
    }
  }

  template <int Vectors>
  [[gnu::noinline]] static void multiply(const float* transformed, int count, const Packed* panel,
                                         float* products) {
    INGOT_UNROLL_BY(1)
    for (int point = 0; point < points; ++point, panel += depth) {
      const float* from = transformed + point * point_stride;
      float* to = products + point * panel_width;
      int patch = 0;
      INGOT_UNROLL_BY(1)
      for (; patch + tile.rows <= count; patch += tile.rows) {
        multiply_tile<tile.rows, Vectors>(from + patch * patch_stride, panel, to + patch * product_stride);
      }
      if constexpr (patches % tile.rows != 0) {
        if (patch < count) {
          multiply_tile<patches % tile.rows, Vectors>(from + patch * patch_stride, panel,
                                                      to + patch * product_stride);
        }
      }
    }
  }

  template <int Width>
  INGOT_INLINE static void transform_outputs(const float* products, int item, int first, int count,
                                             int channel, const Output& output) {
    for (unsigned patch = first; patch < static_cast<unsigned>(first + count);
         ++patch, products += product_stride) {
      const auto row = static_cast<int>(patch / across * 2);
      const auto column = static_cast<int>(patch % across * 2);
      for_blocks<Width, lanes>([&](int offset, auto width) INGOT_INLINE_LAMBDA {
        const int vector = (channel + offset) / lanes;
        Vector halves[2][4];
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) {
          const float* from = products + j * panel_width + offset;
          const auto at = [&](int i) { return Vector::load_aligned(from + 4 * i * panel_width); };
          // Point (1, 1) counts once towards each of the four outputs, so the bias goes there.
          const Vector second = j == 1 ? at(1) + output.bias(vector) : at(1);
          halves[0][j] = at(0) + second + at(2);
          halves[1][j] = second - at(2) - at(3);
        }
        INGOT_UNROLL
        for (int i = 0; i < 2; ++i) {
          if (y.output % 2 != 0 && row + i == y.output) break;
          const int pixel = (item * y.output + row + i) * x.output + column;
          Vector left[1][1] = {{halves[i][0] + halves[i][1] + halves[i][2]}};
          Vector right[1][1] = {{halves[i][1] - halves[i][2] - halves[i][3]}};
          output.template finish<width>(left, pixel, vector);
          if (x.output % 2 == 0 || column + 1 < x.output)
            output.template finish<width>(right, pixel + 1, vector);
        }
      });
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

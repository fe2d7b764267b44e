// 3x3 convolution by Winograd's F(2x2, 3x3): 16 multiplies per 2x2 outputs in place of 36.
//
// A 4x4 patch of input is transformed to 16 points. Each point is a matrix product over the channels,
// and the 16 results are transformed back. The transforms only add and subtract.
//
// Int8 layers take this way where their multiplies are 16 bits wide anyway. Their points fit 16 bits, the
// weights' with a factor of 4, and up to 917 channels four times a sum fits 32. So the result is exact.
#pragma once

#include "ingot/simd/convolution.hpp"
#include "ingot/simd/plans/winograd.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixKey Key>
class Winograd {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr WinogradPlan plan{Key, native_machine};

 private:
  static constexpr Window window = Key.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr bool quantized = Key.types.is_integer();
  static constexpr int depth = plan.depth;
  static constexpr int channels = plan.channels;
  static constexpr int lanes = plan.lanes;
  static constexpr int steps = plan.steps;
  static constexpr int point_lanes = plan.point_lanes;
  static constexpr int block = plan.block;
  static constexpr int points = WinogradPlan::points;
  static constexpr int across = plan.across;
  static constexpr int patches = plan.patches;
  static constexpr int panel_width = plan.panel_width;
  static constexpr int band = plan.band;
  static constexpr int point_stride = plan.point_stride;
  static constexpr int patch_stride = plan.patch_stride;
  static constexpr int product_stride = plan.product_stride;
  static constexpr int block_rows = plan.block_rows;
  static constexpr std::size_t products_at = plan.products_at;
  static constexpr Tile tile = plan.tile;

  using Value = Storage<Key.types.input>;
  using Output = Epilogue<lanes, channels, Key.types, Key.epilogue>;
  template <int Lanes>
  using DotOf = DotFor<Lanes, plan.dot.weight, plan.dot.group>;
  using Dot = DotOf<lanes>;
  using Activation = typename Dot::Activation;
  using Sums = typename Dot::Sums;
  using Sum = typename Sums::value_type;
  using Points = xsimd::batch<Activation, typename Floats<point_lanes>::arch_type>;
  using Packed = PanelStep<Dot, lanes, tile.vectors>;
  static_assert(implements<Dot, Packed>(plan.dot, plan.weights) && Points::size == block);

 public:
  template <Form>
  INGOT_INLINE static void run(const MatrixJob<Key.types>& job, const auto& part) {
    run_part(job.input, job.zero_point, static_cast<const Packed*>(job.weights), Output::of(job), job.scratch,
             part);
  }

 private:
  template <class Extent>
  static void run_part(const Value* input, std::int32_t zero_point, const Packed* weights,
                       const Output output, std::byte* scratch, const Extent part) {
    auto* transformed = reinterpret_cast<Activation*>(scratch);
    auto* products = reinterpret_cast<Sum*>(scratch + products_at);
    for (int item = 0; item < window.batch; ++item) {
      const Range own = units_of_item<window.batch>(part, item, patches, block_rows * across);
      for (int first = own.begin; first < own.end; first += band) {
        const int count = min(band, own.end - first);
        transform_inputs(input + window.input_index(item, 0, 0), zero_point, first, count, transformed);
        for_blocks<channels, panel_width>(
            part.panels(ceil_div(channels, panel_width)), [&](int channel, auto width) INGOT_INLINE_LAMBDA {
              multiply<ceil_div<int>(width, lanes)>(
                  transformed, count, weights + channel / panel_width * points * steps, products);
              transform_outputs<width>(products, item, first, count, channel, output);
            });
      }
    }
  }

  static constexpr int fetch_stride =
      fetch_stride_for<Dot, Packed>(plan.division.panels * points * steps, band / tile.rows);

  // The lanes past `Count` are zero.
  template <int Count>
  INGOT_INLINE static Points load_points(const Value* from, [[maybe_unused]] std::int32_t zero_point) {
    if constexpr (!quantized) {
      return load<lanes, Count>(from);
    } else if constexpr (Count < block) {
      std::int8_t whole[block];
      __builtin_memset(whole, zero_point, block);
      __builtin_memcpy(whole, from, Count);
      return load_points<block>(whole, zero_point);
    } else {
      Activation centered[block];
      DotOf<point_lanes>::stage(from, centered, zero_point);
      return Points::load_unaligned(centered);
    }
  }

  INGOT_INLINE static void transform_line(Points& a, Points& b, Points& c, Points& d) {
    const Points sum = b + c;
    a = a - c;
    d = b - d;
    c = c - b;
    b = sum;
  }

  // `pixel(row, column, channel, count)` loads a vector of the patch.
  INGOT_INLINE static void transform_patch(auto pixel, Activation* to) {
    for_blocks<depth, block>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
      Points d[4][4];
      INGOT_UNROLL
      for (int i = 0; i < 4; ++i) {
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) d[i][j] = pixel(i, j, channel, count);
        transform_line(d[i][0], d[i][1], d[i][2], d[i][3]);
        // Each row of points is stored as soon as it is known, so that 16 registers suffice.
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) {
          Activation* column = to + j * point_stride + channel;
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

  [[gnu::noinline]] static void transform_inputs(const Value* image, std::int32_t zero_point, int first,
                                                 int count, Activation* to) {
    for (unsigned patch = first; patch < static_cast<unsigned>(first + count); ++patch, to += patch_stride) {
      const int top = y.source(static_cast<int>(patch / across * 2), 0);
      const int left = x.source(static_cast<int>(patch % across * 2), 0);
      const std::ptrdiff_t corner = window.input_index(0, top, left);
      const auto inner = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return load_points<width>(image + (corner + channel + window.input_index(0, i, j)), zero_point);
      };
      const auto checked = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return y.inside(top + i) && x.inside(left + j) ? inner(i, j, channel, width) : Points(Activation{});
      };
      if (top >= 0 && left >= 0 && top + 4 <= y.input && left + 4 <= x.input)
        transform_patch(inner, to);
      else
        transform_patch(checked, to);
    }
  }

  template <int Rows, int Vectors>
  INGOT_INLINE static void multiply_tile(const Activation* from, const Packed* panel, Sum* to, auto& ahead) {
    const Activation* rows[Rows];
    Sums sums[Rows][Vectors];
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      rows[r] = from + r * patch_stride;
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = Sums(Sum{});
    }
    if constexpr (quantized) separate<lanes>(sums);
    accumulate<Dot, steps>(sums, rows, 0, panel, ahead);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v].store_aligned(to + r * product_stride + v * lanes);
    }
  }

  template <int Vectors>
  [[gnu::noinline]] static void multiply(const Activation* transformed, int count, const Packed* panel,
                                         Sum* products) {
    INGOT_UNROLL_BY(1)
    for (int point = 0; point < points; ++point, panel += steps) {
      const Activation* from = transformed + point * point_stride;
      Sum* to = products + point * panel_width;
      Fetcher<fetch_stride> ahead(panel + steps);
      int patch = 0;
      INGOT_UNROLL_BY(1)
      for (; patch + tile.rows <= count; patch += tile.rows) {
        multiply_tile<tile.rows, Vectors>(from + patch * patch_stride, panel, to + patch * product_stride,
                                          ahead);
      }
      if constexpr (patches % tile.rows != 0) {
        if (patch < count) {
          multiply_tile<patches % tile.rows, Vectors>(from + patch * patch_stride, panel,
                                                      to + patch * product_stride, ahead);
        }
      }
    }
  }

  template <int Width>
  INGOT_INLINE static void transform_outputs(const Sum* products, int item, int first, int count, int channel,
                                             const Output& output) {
    for (unsigned patch = first; patch < static_cast<unsigned>(first + count);
         ++patch, products += product_stride) {
      const auto row = static_cast<int>(patch / across * 2);
      const auto column = static_cast<int>(patch % across * 2);
      for_blocks<Width, lanes>([&](int offset, auto width) INGOT_INLINE_LAMBDA {
        const int vector = (channel + offset) / lanes;
        Sums halves[2][4];
        INGOT_UNROLL
        for (int j = 0; j < 4; ++j) {
          const Sum* from = products + j * panel_width + offset;
          const auto at = [&](int i) { return Sums::load_aligned(from + 4 * i * panel_width); };
          // Point (1, 1) counts once towards each of the four outputs, so a float bias goes there.
          const Sums second = j == 1 && !quantized ? at(1) + output.bias(vector) : at(1);
          halves[0][j] = at(0) + second + at(2);
          halves[1][j] = second - at(2) - at(3);
        }
        INGOT_UNROLL
        for (int i = 0; i < 2; ++i) {
          if (y.output % 2 != 0 && row + i == y.output) continue;
          const int pixel = (item * y.output + row + i) * x.output + column;
          Sums pair[2][1] = {{halves[i][0] + halves[i][1] + halves[i][2]},
                             {halves[i][1] - halves[i][2] - halves[i][3]}};
          if constexpr (quantized) {
            pair[0][0] = (pair[0][0] >> 2) + output.bias(vector);
            pair[1][0] = (pair[1][0] >> 2) + output.bias(vector);
          }
          if (x.output % 2 == 0 || column + 1 < x.output) {
            output.template finish<width>(pair, pixel, vector);
          } else {
            Sums left[1][1] = {{pair[0][0]}};
            output.template finish<width>(left, pixel, vector);
          }
        }
      });
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

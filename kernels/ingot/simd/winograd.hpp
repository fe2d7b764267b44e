// 3x3 convolution by Winograd's method: 16 multiplies per 2x2 outputs in place of 36, or 36 per 4x4 in place
// of 144.
//
// A patch of input is transformed to as many points. Each point is a matrix product over the channels, and
// the results are transformed back.
//
// Int8 layers take this way where their multiplies are 16 bits wide anyway. Their points fit 16 bits, and the
// sums come 4 or 576 times too large, modulo 2^32. That factor can be divided out, so the result is exact.
#pragma once

#include "ingot/simd/convolution.hpp"
#include "ingot/simd/winograd_lines.hpp"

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
  static constexpr int size = plan.size;
  static constexpr int side = size + 2;
  static constexpr int points = plan.points;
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

  // `pixel(row, column, channel, count)` loads a vector of the patch.
  INGOT_INLINE static void transform_patch(auto pixel, Activation* to) {
    for_blocks<depth, block>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
      Points rows[side][side];
      each_line<side>([&](int i) INGOT_INLINE_LAMBDA {
        Points line[side];
        INGOT_UNROLL
        for (int j = 0; j < side; ++j) line[j] = pixel(i, j, channel, count);
        to_points(line);
        INGOT_UNROLL
        for (int j = 0; j < side; ++j) rows[i][j] = line[j];
      });
      each_line<side>([&](int j) INGOT_INLINE_LAMBDA {
        Points line[side];
        INGOT_UNROLL
        for (int i = 0; i < side; ++i) line[i] = rows[i][j];
        to_points(line);
        INGOT_UNROLL
        for (int i = 0; i < side; ++i) line[i].store_aligned(to + (i * side + j) * point_stride + channel);
      });
    });
  }

  // A small patch stays in registers. A large one cannot, so it saves the code.
  template <int Count>
  INGOT_INLINE static void each_line(auto body) {
    if constexpr (size == 2) {
      repeat<Count>(body);
    } else {
      INGOT_UNROLL_BY(1)
      for (int i = 0; i < Count; ++i) body(i);
    }
  }

  [[gnu::noinline]] static void transform_inputs(const Value* image, std::int32_t zero_point, int first,
                                                 int count, Activation* to) {
    for (unsigned patch = first; patch < static_cast<unsigned>(first + count); ++patch, to += patch_stride) {
      const int top = y.source(static_cast<int>(patch / across * size), 0);
      const int left = x.source(static_cast<int>(patch % across * size), 0);
      const std::ptrdiff_t corner = window.input_index(0, top, left);
      const auto inner = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return load_points<width>(image + (corner + channel + window.input_index(0, i, j)), zero_point);
      };
      const auto checked = [&](int i, int j, int channel, auto width) INGOT_INLINE_LAMBDA {
        return y.inside(top + i) && x.inside(left + j) ? inner(i, j, channel, width) : Points(Activation{});
      };
      if (top >= 0 && left >= 0 && top + side <= y.input && left + side <= x.input)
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
      const auto row = static_cast<int>(patch / across * size);
      const auto column = static_cast<int>(patch % across * size);
      for_blocks<Width, (quantized ? 2 : 1) * lanes>([&](int offset, auto width) INGOT_INLINE_LAMBDA {
        transform_output<width>(products + offset, item, row, column, (channel + offset) / lanes, output);
      });
    }
  }

  template <int Width>
  INGOT_INLINE static void transform_output(const Sum* products, int item, int row, int column, int vector,
                                            const Output& output) {
    constexpr int vectors = ceil_div(Width, lanes);
    Sums rows[size][vectors][side];
    each_line<side>([&](int j) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        Sums line[side];
        Sums results[size];
        INGOT_UNROLL
        for (int i = 0; i < side; ++i)
          line[i] = Sums::load_aligned(products + (i * side + j) * panel_width + v * lanes);
        from_points(line, results);
        INGOT_UNROLL
        for (int i = 0; i < size; ++i) rows[i][v][j] = results[i];
      }
    });
    each_line<size>([&](int i) INGOT_INLINE_LAMBDA {
      if (y.output % size != 0 && row + i >= y.output) return;
      Sums sums[size][vectors];
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        Sums results[size];
        if constexpr (quantized)
          from_points(rows[i][v], results);
        else
          from_points(rows[i][v], results, output.bias(vector + v));
        INGOT_UNROLL
        for (int j = 0; j < size; ++j) {
          if constexpr (quantized) results[j] = divided(results[j]) + output.bias(vector + v);
          sums[j][v] = results[j];
        }
      }
      const int pixel = (item * y.output + row + i) * x.output + column;
      if (x.output % size == 0 || column + size <= x.output)
        return output.template finish<Width>(sums, pixel, vector);
      if constexpr (constexpr int rest = x.output % size; rest != 0) {
        Sums first[rest][vectors];
        INGOT_UNROLL
        for (int k = 0; k < rest * vectors; ++k)
          first[k / vectors][k % vectors] = sums[k / vectors][k % vectors];
        output.template finish<Width>(first, pixel, vector);
      }
    });
  }

  INGOT_INLINE static Sums divided(Sums sum) {
    constexpr std::int32_t inverse_of_9 = 0x38e38e39;
    return size == 2 ? sum >> 2 : (sum * Sums(inverse_of_9)) >> 6;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

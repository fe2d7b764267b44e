// Direct convolution, float and int8, which also serves fully connected layers.
//
// The output is computed in bands of pixels. Where the input needs padding or another format, the rows
// that a band reads are staged in scratch first. There is no patch copy: for each kernel row, a
// pixel's operands are one run of memory.
#pragma once

#include "ingot/simd/epilogue.hpp"
#include "ingot/simd/plans/convolution.hpp"
#include "ingot/simd/sparse.hpp"
#include "ingot/simd/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixKey Key>
class Convolution {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr ConvolutionPlan plan{Key, native_machine};

 private:
  static constexpr Window window = plan.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int depth = window.input_channels;
  static constexpr int channels = window.output_channels;
  static constexpr int lanes = plan.lanes;
  static constexpr int pixels = plan.pixels;
  static constexpr int runs_per_row = plan.runs_per_row;
  static constexpr int run_length = plan.run_length;
  static constexpr int run_steps = plan.run_steps;
  static constexpr int steps = plan.panel_items;
  static constexpr int panel_width = plan.panel_width;
  static constexpr int row_length = plan.row_length;
  static constexpr int band = plan.band;
  static constexpr bool staged = plan.staged;
  static constexpr bool corrects = plan.corrects;
  static constexpr Tile tile = plan.tile;
  static constexpr bool may_be_sparse = plan.sparse.rows > 0;
  static constexpr int panel_count = ceil_div(channels, panel_width);

  using Value = Storage<Key.types.input>;
  using Output = Epilogue<lanes, channels, Key.types, Key.epilogue>;
  template <int Lanes>
  using DotOf = DotFor<Lanes, plan.dot.weight, plan.dot.group>;
  using Dot = DotOf<lanes>;
  using Activation = typename Dot::Activation;
  using Packed = PanelStep<Dot, lanes, tile.vectors>;
  static_assert(implements<Dot, Packed>(plan.dot, plan.weights));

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
    for (int item = 0; item < window.batch; ++item) {
      const Value* image = input + window.input_index(item, 0, 0);
      Range own = units_of_item<window.batch>(part, item, pixels, tile.rows);
      // A decoder mostly has one real row, which would not pay for a whole tile.
      constexpr bool has_lone_rows =
          !std::is_same_v<Extent, Whole> && Key.window.x.output == 1 && window.batch == 1 && tile.rows > 4;
      const bool is_lone = has_lone_rows && part.real_elements <= 2 * channels;
      if (is_lone) own.end = min(own.end, ceil_div(part.real_elements, channels));
      // Where a band is whole rows, that of a part must not straddle one more.
      constexpr bool keeps_to_bands = staged && x.output > 1 && !std::is_same_v<Extent, Whole>;
      for (int first = own.begin, end = 0; first < own.end; first = end) {
        end = min(first + band - (keeps_to_bands ? first % band : 0), own.end);
        const int top = first / x.output;
        const Activation* rows = nullptr;
        if constexpr (staged) {
          stage(image, zero_point, top, (end - 1) / x.output + 1, reinterpret_cast<Activation*>(scratch));
          rows = reinterpret_cast<const Activation*>(scratch);
        } else {
          rows = image + top * y.stride * row_length;
        }
        Band current{rows, top, item * pixels};
        if constexpr (corrects) {
          auto* corrections = reinterpret_cast<std::int32_t*>(scratch + Int<plan.corrections_at>::value);
          for (int pixel = first; pixel < end; ++pixel)
            corrections[pixel - first] = output.weight_zero_point * sum_of_operands(current.operands(pixel));
          current.corrections = corrections;
          current.first = first;
        }
        const Range own_panels = part.panels(plan.division.panels);
        if constexpr (may_be_sparse) {
          if (SparseBand<Key>::run(current, {first, end}, own_panels, weights, output,
                                   scratch + Int<plan.sparse_at>::value))
            continue;
        }
        constexpr int joined = plan.sparse.panels;
        for_blocks<channels, panel_width>(
            {own_panels.begin * joined, min(own_panels.end * joined, panel_count)},
            [&](int channel, auto count) INGOT_INLINE_LAMBDA {
              const Packed* panel = weights + channel / panel_width * steps;
              Fetcher<fetch_stride> ahead(panel + steps);
              int pixel = first;
              for (; pixel + tile.rows <= end; pixel += tile.rows)
                compute<tile.rows, count>(current, pixel, channel, panel, output, ahead);
              if constexpr (has_lone_rows) {
                for (; is_lone && pixel < end; ++pixel)
                  compute<1, count, true>(current, pixel, channel, panel, output, ahead);
              }
              if constexpr (pixels % tile.rows != 0) {
                if (pixel < end)
                  compute<pixels % tile.rows, count>(current, pixel, channel, panel, output, ahead);
              }
            });
      }
    }
  }

  static constexpr int fetch_stride =
      fetch_stride_for<Dot, Packed>(panel_count * steps, min(band, pixels) / tile.rows);

  static constexpr bool in_one_row = x.output % tile.rows == 0 || y.output == 1;
  static constexpr bool slides = in_one_row && x.output > 1 && x.taps > 1 && x.stride == 1 &&
                                 x.dilation == 1 && depth % Dot::group == 0 &&
                                 requires { requires Dot::slides(tile.rows, tile.vectors, x.taps); };

  struct Band {
    const Activation* rows;
    int top;          // its first output row
    int image_start;  // in pixels of the output tensor
    const std::int32_t* corrections = nullptr;
    int first = 0;  // the pixel of the first correction

    [[nodiscard]] INGOT_INLINE const Activation* operands(unsigned pixel) const {
      return rows + (pixel / x.output - top) * (y.stride * std::ptrdiff_t{row_length}) +
             pixel % x.output * x.stride * depth;
    }
    // Returns where one of a pixel's runs starts among its operands.
    INGOT_INLINE static std::ptrdiff_t offset_of(int run) {
      return run / runs_per_row * y.dilation * row_length + run % runs_per_row * x.dilation * depth;
    }
  };

  template <int Rows, int Count, bool InOrder = false>
  INGOT_INLINE static void compute(const Band& current, int pixel, int channel, const Packed* panel,
                                   const Output& output, [[maybe_unused]] auto& ahead) {
    constexpr int vectors = ceil_div(Count, lanes);
    const Activation* rows[Rows] = {current.operands(pixel)};
    typename Dot::Sums sums[Rows][vectors];
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if constexpr (x.output == 1)
        rows[r] = rows[0] + r * y.stride * row_length;
      else if constexpr (in_one_row)
        rows[r] = rows[0] + r * x.stride * depth;
      else
        rows[r] = current.operands(pixel + r);
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[r][v] = output.bias(channel / lanes + v);
        if constexpr (corrects) sums[r][v] -= Ints<lanes>(current.corrections[pixel + r - current.first]);
      }
    }
    Dot::rearrange(sums);
    separate<lanes>(sums);
    INGOT_UNROLL_BY(1)
    for (int ky = 0; ky < y.taps; ++ky) {
      INGOT_UNROLL_BY(1)
      for (int run = 0; run < runs_per_row; ++run, panel += run_steps) {
        const std::ptrdiff_t offset = ky * y.dilation * row_length + run * x.dilation * depth;
        if constexpr (slides)
          Dot::template add_sliding<x.taps, depth / Dot::group>(sums, rows[0] + offset, panel);
        else
          accumulate<Dot, run_steps, InOrder || (may_be_sparse && pixels > 1)>(sums, rows, offset, panel,
                                                                               ahead);
      }
    }
    separate<lanes>(sums);
    Dot::rearrange(sums);
    output.template finish<Count>(sums, current.image_start + pixel, channel / lanes);
  }

  // Adds in blocks of a fixed length, which compilers turn into vectors.
  static std::int32_t sum_of_operands(const Activation* operands) {
    std::int32_t sum = 0;
    for (int run = 0; run < y.taps * runs_per_row; ++run) {
      const Activation* own = operands + Band::offset_of(run);
      for_blocks<run_length, 32>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        std::int16_t part = 0;
        for (int i = 0; i < count; ++i) part = static_cast<std::int16_t>(part + own[first + i]);
        sum += part;
      });
    }
    return sum;
  }

  INGOT_INLINE static void fill(Activation* to, int count, Activation value) {
    for (int i = 0; i < count; ++i) to[i] = value;
  }

  // Staging is as wide as the machine allows, however few the output channels are.
  INGOT_INLINE static void convert(const Value* from, int count, std::int32_t zero_point, Activation* to) {
    using WideDot = DotOf<max_lanes>;
    constexpr int block = WideDot::stage_block;
    if (count < block) {
      const auto shift = static_cast<Activation>(Dot::staged_zero(zero_point) - zero_point);
      for (int i = 0; i < count; ++i) to[i] = static_cast<Activation>(from[i] + shift);
      return;
    }
    INGOT_UNROLL_BY(4)
    for (int i = 0; i + block < count; i += block) WideDot::stage(from + i, to + i, zero_point);
    WideDot::stage(from + count - block, to + count - block, zero_point);
  }

  // Stages what the output rows from `top` up to `bottom` read.
  [[gnu::noinline]] static void stage(const Value* image, std::int32_t zero_point, int top, int bottom,
                                      Activation* to) {
    constexpr int left = min(x.before * depth, row_length);
    constexpr int copied = min(x.input * depth, row_length - left);
    const auto zero = static_cast<Activation>(Dot::staged_zero(zero_point));
    const int count = y.reach(bottom - top);
    if constexpr (copied == row_length && copied == x.input * depth && !y.padded() && y.stride <= y.span()) {
      convert(image + y.source(top, 0) * row_length, count * row_length, zero_point, to);
    } else {
      for (int row = 0; row < count; ++row) {
        Activation* line = to + row * row_length;
        const int source = y.source(top, 0) + row;
        if (row % y.stride >= y.span()) {
          fill(line, Dot::group - 1, zero);  // no window covers this row
        } else if (y.inside(source)) {
          fill(line, left, zero);
          convert(image + window.input_index(0, source, 0), copied, zero_point, line + left);
          fill(line + left + copied, row_length - left - copied, zero);
        } else {
          fill(line, row_length, zero);
        }
      }
    }
    fill(to + count * row_length, Dot::group - 1, zero);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

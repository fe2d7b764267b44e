// Depthwise convolution, float and int8.
//
// Both compute in float, where an int8 layer's sums are exact: one fused multiply-add does what takes
// two integer instructions. Int8 rows are converted once, into a ring of rows. Padding is never stored:
// rows outside the image are skipped at run time, and columns at compile time.
#pragma once

#include <utility>

#include "ingot/simd/convolution.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// 255 * 128 * taps must stay below 2^24.
inline constexpr int max_int8_depthwise_taps = 514;

template <ConvolutionKey Key>
class Depthwise {
  static constexpr Window window = Key.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int channels = window.output_channels;
  static constexpr int multiplier = channels / window.input_channels;
  static constexpr bool quantized = Key.epilogue.quantized;
  static_assert(!quantized || window.taps() <= max_int8_depthwise_taps);

 public:
  static constexpr int lanes = lanes_for(channels);
  using Value = std::conditional_t<quantized, std::int8_t, float>;
  using Output = Epilogue<lanes, channels, Key.epilogue>;

 private:
  using Vector = Floats<lanes>;
  static constexpr bool staged = quantized || multiplier > 1;
  static constexpr int ring_rows = min(y.span(), y.input);

  // The channels that the ring holds at a time, so that it stays in the first-level cache.
  static constexpr int slice = [] {
    const std::int64_t affordable = 16384 / (std::int64_t{ring_rows} * x.input * lanes * sizeof(float));
    if (!staged || affordable >= Output::vector_count) return channels;
    const int slices = ceil_div(Output::vector_count, max(static_cast<int>(affordable), 2));
    return min(channels, ceil_div(Output::vector_count, slices) * lanes);
  }();
  static constexpr int pixel_stride = staged ? round_up(slice, lanes) : channels;
  static constexpr int row_length = x.input * pixel_stride;

  // A wide kernel keeps its loop over taps, and checks the borders as it runs.
  static constexpr bool unrolled = x.taps <= 7 && x.span() <= 17 && x.stride <= 4 && x.before < x.span() &&
                                   x.source(x.output - 1, 0) < x.input;
  static constexpr int tile_width = ceil_div(x.output, ceil_div(x.output, x.taps <= 5 ? 8 : 6));
  // A narrow image leaves registers for more channels.
  static constexpr int tile_vectors = tile_width <= 2 ? 4 : tile_width <= 4 ? 2 : 1;
  static constexpr int tile_count = ceil_div(x.output, tile_width);

  static constexpr bool is_inner(int tile) {
    const int last = (tile + 1) * tile_width - 1;
    return last < x.output &&
           (!unrolled || (x.source(tile * tile_width, 0) >= 0 && x.source(last, x.taps - 1) < x.input));
  }
  static constexpr int inner_begin = [] {
    int tile = 0;
    while (tile < tile_count && !is_inner(tile)) ++tile;
    return tile;
  }();
  static constexpr int inner_end = [] {
    int tile = tile_count;
    while (tile > inner_begin && !is_inner(tile - 1)) --tile;
    return tile;
  }();

 public:
  static constexpr KernelName name = KernelName{} << "depthwise " << (quantized ? "s8 " : "f32 ")
                                                  << tile_width << "x"
                                                  << min(tile_vectors, Output::vector_count) * lanes;
  static constexpr std::size_t scratch_bytes = staged ? sizeof(float) * ring_rows * row_length : 0;

  // One tap of one vector of channels.
  struct alignas(Vector) Packed {
    float weights[lanes];
  };
  static constexpr int packed_count = Output::vector_count * window.taps();
  static constexpr int pack_cost = lanes + 16;

  static constexpr Packed pack(const Values& weights, int index) {
    const int channel = index / window.taps() * lanes;
    Packed packed{};
    weights.gather<Value>(index % window.taps() * channels + channel, 1, min(lanes, channels - channel),
                          packed.weights);
    return packed;
  }

  static constexpr int offset_cost = 1;
  static constexpr std::int64_t bias_offset(const Values& /*weights*/, int /*channel*/,
                                            std::int32_t /*zero_point*/) {
    return 0;
  }

  static void run(const Value* input, std::int32_t zero_point, const Packed* weights, const Output output,
                  std::byte* scratch) {
    for (int item = 0; item < window.batch; ++item) {
      for_blocks<channels, slice>([&](int channel, auto count) __attribute__((always_inline)) {
        run_slice<count>(input + window.input_index(item, 0, 0), zero_point, weights, output,
                         reinterpret_cast<float*>(scratch), item, channel);
      });
    }
  }

 private:
  // One output row of one block of channels.
  struct Line {
    const float* const* rows;  // by kernel row
    int first_tap;
    int end_tap;
    int offset;  // of the block within a row's pixel
    int pixel;
    int vector;
    const Packed* weights;
  };

  template <int SliceCount>
  INGOT_INLINE static void run_slice(const Value* image, std::int32_t zero_point, const Packed* weights,
                                     const Output& output, float* ring, int item, int first_channel) {
    int unstaged = 0;
    for (int row = 0; row < y.output; ++row) {
      if constexpr (staged) {
        const int end = min(y.source(row, y.taps - 1) + 1, y.input);
        for (unstaged = max(unstaged, y.source(row, 0)); unstaged < end; ++unstaged) {
          stage<SliceCount>(image + window.input_index(0, unstaged, 0), first_channel, zero_point,
                            ring + unstaged % ring_rows * row_length);
        }
      }
      const float* rows[y.taps];
      const int first_tap = y.padded() ? y.first_tap(row) : 0;
      const int end_tap = y.padded() ? y.end_tap(row) : y.taps;
      for (int ky = 0; ky < y.taps; ++ky) {
        const unsigned source = clamp(y.source(row, ky), 0, y.input - 1);
        if constexpr (staged)
          rows[ky] = ring + source % ring_rows * row_length;
        else
          rows[ky] = image + source * row_length;
      }
      for_blocks<SliceCount, tile_vectors * lanes>(
          [&](int offset, auto count) __attribute__((always_inline)) {
            const int vector = (first_channel + offset) / lanes;
            const Line line{rows,
                            first_tap,
                            end_tap,
                            offset,
                            (item * y.output + row) * x.output,
                            vector,
                            weights + vector * window.taps()};
            border_tiles<count, 0>(line, output, std::make_integer_sequence<int, inner_begin>{});
            INGOT_UNROLL_BY(1)
            for (int tile = inner_begin; tile < inner_end; ++tile)
              compute<count, tile_width, -1>(line, tile * tile_width, output);
            border_tiles<count, inner_end>(line, output,
                                           std::make_integer_sequence<int, tile_count - inner_end>{});
          });
    }
  }

  template <int Count, int First, int... Index>
  INGOT_INLINE static void border_tiles([[maybe_unused]] const Line& line,
                                        [[maybe_unused]] const Output& output,
                                        std::integer_sequence<int, Index...> /*tiles*/) {
    (compute<Count, min(tile_width, x.output - (First + Index) * tile_width), (First + Index) * tile_width>(
         line, (First + Index) * tile_width, output),
     ...);
  }

  // `Column` repeats `column` for a tile at a border, and is -1 for the others.
  template <int Count, int Width, int Column>
  INGOT_INLINE static void compute(const Line& line, int column, const Output& output) {
    constexpr int vectors = ceil_div(Count, lanes);
    Vector sums[Width][vectors];
    INGOT_UNROLL
    for (int v = 0; v < vectors; ++v) {
      Vector start(0.0F);
      if constexpr (!quantized) start = output.bias(line.vector + v);
      INGOT_UNROLL
      for (int p = 0; p < Width; ++p) sums[p][v] = start;
    }
    INGOT_UNROLL_BY(1)
    for (int ky = line.first_tap; ky < line.end_tap; ++ky) {
      const float* row = line.rows[ky] + line.offset;
      if constexpr (unrolled)
        add_row<Count, Column>(sums, row + column * x.stride * pixel_stride, line.weights + ky * x.taps);
      else
        add_wide_row<Count>(sums, row, column, line.weights + ky * x.taps);
    }
    if constexpr (quantized) {
      Ints<lanes> exact[Width][vectors];
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        INGOT_UNROLL
        for (int p = 0; p < Width; ++p)
          exact[p][v] = xsimd::to_int(sums[p][v]) + output.bias(line.vector + v);
      }
      output.template finish<Count>(exact, line.pixel + column, line.vector);
    } else {
      output.template finish<Count>(sums, line.pixel + column, line.vector);
    }
  }

  template <int Count>
  INGOT_INLINE static Vector operand(const float* pixel, int vector) {
    return load_vector<lanes, staged ? round_up(Count, lanes) : Count>(pixel, vector);
  }

  // Loads each input column once, and adds it to every output of the tile that reads it.
  template <int Count, int Column, int Width, int Vectors>
  INGOT_INLINE static void add_row(Vector (&sums)[Width][Vectors], const float* row, const Packed* taps) {
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      Vector weights[x.taps];
      INGOT_UNROLL
      for (int kx = 0; kx < x.taps; ++kx)
        weights[kx] = Vector::load_aligned(taps[v * window.taps() + kx].weights);
      constexpr int begin = Column < 0 ? 0 : max(0, -x.source(Column, 0));
      constexpr int end = Column < 0 ? x.reach(Width) : min(x.reach(Width), x.input - x.source(Column, 0));
      INGOT_UNROLL
      for (int i = begin; i < end; ++i) {
        const Vector value = Isa<lanes>::pinned(operand<Count>(row + (i - x.before) * pixel_stride, v));
        INGOT_UNROLL
        for (int kx = 0; kx < x.taps; ++kx) {
          const int start = i - kx * x.dilation;
          if (start < 0 || start % x.stride != 0 || start / x.stride >= Width) continue;
          sums[start / x.stride][v] = Isa<lanes>::fma(value, weights[kx], sums[start / x.stride][v]);
        }
      }
    }
  }

  template <int Count, int Width, int Vectors>
  INGOT_INLINE static void add_wide_row(Vector (&sums)[Width][Vectors], const float* row, int column,
                                        const Packed* taps) {
    for (int kx = 0; kx < x.taps; ++kx) {
      INGOT_UNROLL
      for (int p = 0; p < Width; ++p) {
        const int source = x.source(column + p, kx);
        if (x.padded() && !x.inside(source)) continue;
        INGOT_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const auto weights = Vector::load_aligned(taps[v * window.taps() + kx].weights);
          sums[p][v] = Isa<lanes>::fma(operand<Count>(row + source * pixel_stride, v), weights, sums[p][v]);
        }
      }
    }
  }

  // One input row to float, with each channel repeated `multiplier` times.
  template <int Count>
  INGOT_INLINE static void stage(const Value* row, int first_channel, std::int32_t zero_point, float* to) {
    INGOT_UNROLL_BY(2)
    for (int column = 0; column < x.input; ++column) {
      const Value* from = row + column * window.input_channels;
      float* pixel = to + column * pixel_stride;
      if constexpr (multiplier == 1) {
        constexpr int vectors = ceil_div(Count, lanes);
        INGOT_UNROLL_BY(8)
        for (int v = 0; v < vectors; ++v) {
          const auto centered = load_vector<lanes, Count>(from + first_channel, v) - Ints<lanes>(zero_point);
          xsimd::to_float(centered).store_aligned(pixel + v * lanes);
        }
      } else {
        for (int i = 0; i < round_up(Count, lanes); ++i) {
          const int source = (first_channel + min(i, Count - 1)) / multiplier;
          pixel[i] = static_cast<float>(from[source]) - static_cast<float>(zero_point);
        }
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

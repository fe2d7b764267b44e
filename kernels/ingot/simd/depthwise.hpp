// Depthwise convolution, float and int8.
//
// An instruction set provides the multiply as `DepthwiseTap<Lanes, Weight, Rows>`, which takes
// `Rows` kernel rows at once. Its constructor takes the zero point, and it has:
//   Element, Weight, Sums   what it reads from a row, how it stores a weight, and a vector of sums
//   Operand                 one column of `rows` rows, for the channels of `vectors` vectors of sums
//   group                   weights per channel in an Operand: `rows`, and perhaps zeros
//   operand<Count>, weights, add
//   loads_ahead             how many columns early an operand is loaded
//   centers                 whether the zero point reads as 0. If not, `padding` is an Operand of it.
//
// Where Element is not the tensor's type, rows are converted once, into a ring of rows. If the tap
// centers, rows outside the image are skipped at run time, and columns at compile time. If not, one row
// of zero points stands for all those outside.
#pragma once

#include <bit>
#include <utility>

#include "ingot/simd/convolution.hpp"
#include "ingot/simd/plans/depthwise.hpp"

#if defined(__SSE2__)
#include "ingot/x86/tap.hpp"
#else
#include "ingot/neon/tap.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixKey Key>
class Depthwise {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr DepthwisePlan plan{Key, native_machine};

 private:
  static constexpr Window window = plan.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int channels = window.output_channels;
  static constexpr int lanes = plan.lanes;
  static constexpr int multiplier = plan.multiplier;
  static constexpr int operand_width = plan.panel_width;
  static constexpr int operand_taps = plan.panel_items;
  static constexpr int stacks = plan.stacks;
  static constexpr int padding_rows = plan.padding_rows;
  static constexpr int ring_rows = plan.ring_rows;
  static constexpr int slice = plan.slice;
  static constexpr int pixel_stride = plan.pixel_stride;
  static constexpr int tile_width = plan.tile_width;
  static constexpr int tile_vectors = plan.tile_vectors;
  static constexpr bool unrolled = plan.unrolled;
  static constexpr bool staged = plan.staged;
  static constexpr bool in_strips = plan.in_strips;
  static constexpr int row_length = x.input * pixel_stride;
  static constexpr int tile_count = ceil_div(x.output, tile_width);
  static constexpr int strip_height = 8;

  using Value = Storage<Key.types.input>;
  using Output = Epilogue<lanes, channels, Key.types, Key.epilogue>;
  using Tap = DepthwiseTap<lanes, plan.tap.weight, plan.tap.rows>;
  using Element = typename Tap::Element;
  using Operand = typename Tap::Operand;
  using Sums = typename Tap::Sums;
  static constexpr bool converts = !std::is_same_v<Element, Value>;

  // The weights for one Operand.
  struct alignas(Sums) Packed {
    typename Tap::Weight weights[operand_width * Tap::group];
  };

  static_assert(Tap::vectors == plan.tap.vectors && Tap::centers == plan.tap.centers() &&
                sizeof(Element) == plan.tap.element_bytes && sizeof(Packed) == plan.weights.bytes());
  static_assert(!Key.types.is_integer() || window.taps() <= max_int8_depthwise_taps);
  static_assert(!staged || padding_rows == 0, "they would share the scratch");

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
  template <Form>
  INGOT_INLINE static void run(const MatrixJob<Key.types>& job, const auto& part) {
    run_part(job.input, job.zero_point, static_cast<const Packed*>(job.weights), Output::of(job), job.scratch,
             part);
  }

 private:
  template <class Extent>
  static void run_part(const Value* input, std::int32_t zero_point, const Packed* weights,
                       const Output output, std::byte* scratch, const Extent part) {
    if constexpr (padding_rows > 0) __builtin_memset(scratch, zero_point, row_length);
    for (int item = 0; item < window.batch; ++item) {
      const Range own = units_of_item<window.batch>(part, item, y.output, 1);
      for_blocks<channels, slice>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
        run_slice<count>(input + window.input_index(item, 0, 0), zero_point, weights, output,
                         reinterpret_cast<Element*>(scratch), item, own, channel);
      });
    }
  }

  static constexpr bool skips_rows = Tap::centers && y.padded();
  static_assert(!skips_rows || Tap::rows == 1);

  // What one output row reads. The stacks count only if `skips_rows`.
  struct Sources {
    const Element* rows[stacks * Tap::rows];  // by kernel row
    int first_stack;
    int end_stack;
  };

  // One output row of one block of channels.
  struct Line {
    const Element* const* rows;
    int first_stack;
    int end_stack;
    int offset;  // of the block within a row's pixel
    int pixel;
    int vector;
    const Packed* weights;
    Tap tap;
  };

  INGOT_INLINE static void find_sources(const Value* image, const Element* ring, int row, Sources& sources) {
    sources.first_stack = y.first_tap(row);
    sources.end_stack = y.end_tap(row);
    INGOT_UNROLL_BY(4)
    for (int ky = 0; ky < stacks * Tap::rows; ++ky) {
      // Rows that only fill up a stack repeat the last, since those below it may not exist yet.
      const int wanted = y.source(row, min(ky, y.taps - 1));
      const unsigned source = clamp(wanted, 0, y.input - 1);
      if constexpr (staged)
        sources.rows[ky] = ring + source % ring_rows * row_length;
      else
        sources.rows[ky] = padding_rows > 0 && !y.inside(wanted) ? ring : image + source * row_length;
    }
  }

  template <int SliceCount>
  INGOT_INLINE static void run_slice(const Value* image, std::int32_t zero_point, const Packed* weights,
                                     const Output& output, Element* ring, int item, Range own,
                                     int first_channel) {
    const auto each_line = [&](const Sources& sources, int row, auto body) INGOT_INLINE_LAMBDA {
      for_blocks<SliceCount, tile_vectors * lanes>([&](int offset, auto count) INGOT_INLINE_LAMBDA {
        const int vector = (first_channel + offset) / lanes;
        body(Line{sources.rows, sources.first_stack, sources.end_stack, offset,
                  (item * y.output + row) * x.output, vector, weights + vector / Tap::vectors * operand_taps,
                  Tap(zero_point)},
             count);
      });
    };
    if constexpr (in_strips) {
      for (int top = own.begin; top < own.end; top += strip_height) {
        const int height = min(strip_height, own.end - top);
        Sources strip[strip_height];
        INGOT_UNROLL_BY(1)
        for (int i = 0; i < height; ++i) find_sources(image, ring, top + i, strip[i]);
        each_tile([&]<int Width, int Column>(int column, Int<Width>, Int<Column>) INGOT_INLINE_LAMBDA {
          INGOT_UNROLL_BY(1)
          for (int i = 0; i < height; ++i) {
            each_line(strip[i], top + i, [&](const Line& line, auto count) INGOT_INLINE_LAMBDA {
              compute<count, Width, Column>(line, column, output);
            });
          }
        });
      }
    } else {
      [[maybe_unused]] int unstaged = 0;
      for (int row = own.begin; row < own.end; ++row) {
        if constexpr (staged) {
          const int end = min(y.source(row, y.taps - 1) + 1, y.input);
          for (unstaged = max(unstaged, y.source(row, 0)); unstaged < end; ++unstaged) {
            stage<SliceCount>(image + window.input_index(0, unstaged, 0), first_channel, zero_point,
                              ring + unstaged % ring_rows * row_length);
          }
        }
        Sources sources;
        find_sources(image, ring, row, sources);
        each_line(sources, row, [&]<int Count>(const Line& line, Int<Count>) INGOT_INLINE_LAMBDA {
          each_tile([&](int column, auto width, auto known)
                        INGOT_INLINE_LAMBDA { compute<Count, width, known>(line, column, output); });
        });
      }
    }
  }

  // Calls `body(column, Int<Width>, Int<Column>)`, with the arguments of `compute`.
  INGOT_INLINE static void each_tile(auto body) {
    const auto at_border = [&]<int Index>(Int<Index> /*tile*/) INGOT_INLINE_LAMBDA {
      constexpr int column = Index * tile_width;
      body(column, Int<min(tile_width, x.output - column)>{}, Int<column>{});
    };
    repeat<inner_begin>(at_border);
    INGOT_UNROLL_BY(1)
    for (int tile = inner_begin; tile < inner_end; ++tile)
      body(tile * tile_width, Int<tile_width>{}, Int<-1>{});
    repeat<tile_count - inner_end>([&](auto index)
                                       INGOT_INLINE_LAMBDA { at_border(Int<inner_end + index>{}); });
  }

  // `Column` repeats `column` for a tile at a border, and is -1 for the others.
  template <int Count, int Width, int Column>
  INGOT_INLINE static void compute(const Line& line, int column, const Output& output) {
    constexpr int vectors = ceil_div(Count, lanes);
    Sums sums[Width][vectors];
    INGOT_UNROLL
    for (int v = 0; v < vectors; ++v) {
      INGOT_UNROLL
      for (int p = 0; p < Width; ++p) {
        if constexpr (converts)
          sums[p][v] = output.float_start(line.vector + v);
        else
          sums[p][v] = output.bias(line.vector + v);
      }
    }
    // Chosen here, since g++ does not see constants through `Sources`.
    const int end_stack = skips_rows ? line.end_stack : stacks;
    INGOT_UNROLL_BY(1)
    for (int stack = skips_rows ? line.first_stack : 0; stack < end_stack; ++stack) {
      const std::ptrdiff_t start =
          line.offset + (unrolled && Column < 0 ? column * x.stride * pixel_stride : 0);
      // Otherwise g++ keeps each column's offset in a register of its own.
      const Element* rows[Tap::rows];
      INGOT_UNROLL
      for (int r = 0; r < Tap::rows; ++r) rows[r] = opaque(line.rows[stack * Tap::rows + r] + start);
      if constexpr (unrolled)
        add_row<Count, Column>(sums, line.tap, rows, line.weights + stack * x.taps);
      else
        add_wide_row<Count>(sums, line.tap, rows, column, line.weights + stack * x.taps);
    }
    output.template finish<Count>(sums, line.pixel + column, line.vector);
  }

  using Rows = const Element* const[Tap::rows];

  template <int Count>
  INGOT_INLINE static Operand operand(const Tap& tap, Rows& rows, int column, int index) {
    const std::ptrdiff_t offset = column * pixel_stride + index * operand_width;
    if constexpr (!staged && Count % operand_width != 0) {
      if (index == Count / operand_width) return tap.template operand<Count % operand_width>(rows, offset);
    }
    return tap.template operand<operand_width>(rows, offset);
  }

  template <int Vectors>
  INGOT_INLINE static void add(Sums (&sums)[Vectors], int index, const Operand& values,
                               const Operand& weights) {
    INGOT_UNROLL
    for (int part = 0; part < Tap::vectors; ++part) {
      const int v = index * Tap::vectors + part;
      if (v < Vectors) Tap::add(sums[v], values, weights, part);
    }
  }

  // Adds column `i` of a tile's reach to every output that reads it.
  template <int Width, int Vectors>
  INGOT_INLINE static void add_column(Sums (&sums)[Width][Vectors], int i, int index, const Operand& values,
                                      const Operand (&weights)[x.taps]) {
    INGOT_UNROLL
    for (int kx = 0; kx < x.taps; ++kx) {
      const int start = i - kx * x.dilation;
      if (start >= 0 && start % x.stride == 0 && start / x.stride < Width)
        add(sums[start / x.stride], index, values, weights[kx]);
    }
  }

  // Loads each input column once. `rows` start at the image's edge if the tile is at a border, and
  // otherwise at the tile.
  template <int Count, int Column, int Width, int Vectors>
  INGOT_INLINE static void add_row(Sums (&sums)[Width][Vectors], const Tap& tap, Rows& rows,
                                   const Packed* taps) {
    constexpr int operands = ceil_div(Count, operand_width);
    constexpr int reach = x.reach(Width);
    constexpr int left = x.source(max(Column, 0), 0);
    constexpr int begin = Column < 0 ? 0 : max(0, -left);
    constexpr int end = Column < 0 ? reach : min(reach, x.input - left);
    INGOT_UNROLL
    for (int index = 0; index < operands; ++index) {
      Operand weights[x.taps];
      INGOT_UNROLL
      for (int kx = 0; kx < x.taps; ++kx) weights[kx] = Tap::weights(taps[index * operand_taps + kx].weights);
      Operand values[reach];
      INGOT_UNROLL
      for (int i = begin - Tap::loads_ahead; i < end; ++i) {
        const int next = i + Tap::loads_ahead;
        if (next < end) values[next] = operand<Count>(tap, rows, left + next, index);
        if (i >= begin) add_column(sums, i, index, values[i], weights);
      }
      if constexpr (!Tap::centers) {
        INGOT_UNROLL
        for (int i = 0; i < reach; ++i) {
          if (i < begin || i >= end) add_column(sums, i, index, tap.padding(), weights);
        }
      }
    }
  }

  template <int Count, int Width, int Vectors>
  INGOT_INLINE static void add_wide_row(Sums (&sums)[Width][Vectors], const Tap& tap, Rows& rows, int column,
                                        const Packed* taps) {
    static_assert(Tap::centers);
    constexpr int operands = ceil_div(Count, operand_width);
    for (int kx = 0; kx < x.taps; ++kx) {
      INGOT_UNROLL
      for (int p = 0; p < Width; ++p) {
        const int source = x.source(column + p, kx);
        if (x.padded() && !x.inside(source)) continue;
        INGOT_UNROLL
        for (int index = 0; index < operands; ++index) {
          add(sums[p], index, operand<Count>(tap, rows, source, index),
              Tap::weights(taps[index * operand_taps + kx].weights));
        }
      }
    }
  }

  // Converts one input row to the tap's type, and repeats each channel `multiplier` times.
  template <int Count>
  INGOT_INLINE static void stage(const Value* row, int first_channel, std::int32_t zero_point, Element* to) {
    INGOT_UNROLL_BY(2)
    for (int column = 0; column < x.input; ++column) {
      const Value* from = row + column * window.input_channels;
      Element* pixel = to + column * pixel_stride;
      if constexpr (multiplier == 1) {
        constexpr int vectors = ceil_div(Count, lanes);
        INGOT_UNROLL_BY(8)
        for (int v = 0; v < vectors; ++v) {
          const auto centered = load_vector<lanes, Count>(from + first_channel, v) - Ints<lanes>(zero_point);
          xsimd::to_float(centered).store_aligned(pixel + v * lanes);
        }
      } else {
        for (int i = 0; i < round_up(Count, operand_width); ++i) {
          const int source = (first_channel + min(i, Count - 1)) / multiplier;
          pixel[i] = static_cast<Element>(converts ? from[source] - zero_point : from[source]);
        }
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

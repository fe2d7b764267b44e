// Convolution and fully connected layers for small cores.
//
// A few output pixels at a time have their patches staged, and go through all the weights. That needs
// little scratch, and lets the output overlap the input.
#pragma once

#include "ingot/small/arithmetic.hpp"
#include "ingot/small/lane_matrix.hpp"
#include "ingot/small/plans/convolution.hpp"

#if defined(INGOT_HELIUM)
#include "ingot/small/helium_matrix.hpp"
#elif defined(INGOT_DSP)
#include "ingot/small/dsp_matrix.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

#if defined(INGOT_HELIUM)
using Int8Matrix = HeliumMatrix;
#elif defined(INGOT_DSP)
using Int8Matrix = DspMatrix;
#else
using Int8Matrix = LaneMatrix<std::int8_t>;
#endif

template <MatrixKey Key>
class Convolution {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr ConvolutionPlan plan{Key, native_machine};

 private:
  using Value = Storage<Key.types.input>;
  using Job = MatrixJob<Key.types>;
  using Matrix = std::conditional_t<Key.types.is_integer(), Int8Matrix, LaneMatrix<float>>;
  using Operand = typename Matrix::Operand;
  static_assert(Matrix::group == plan.tile.group && Matrix::depth_step == plan.tile.depth_step);

  static constexpr Window window = plan.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int inputs = window.input_channels;
  static constexpr int channels = window.output_channels;
  static constexpr int pixels = y.output * x.output;
  static constexpr bool pads = y.padded() || x.padded();
  static constexpr int depth = plan.filter;
  static constexpr int padded_depth = plan.padded_depth;
  static constexpr int padded_channels = plan.padded_channels;
  static constexpr int rows = plan.rows;
  static constexpr bool unstaged = plan.unstaged;
  static constexpr bool joins = plan.joins;
  static constexpr std::size_t patch_at = plan.patch_at;
  static constexpr std::size_t zeros_at = plan.zeros_at;
  static constexpr std::size_t tile_at = plan.tile_at;
  static constexpr int row_blocks = plan.division.row_blocks();

 public:
  template <Form F>
  INGOT_INLINE static void run(const Job& job, const auto& part) {
    const auto epilogue = epilogue_of<Key, F>(job);
    if constexpr (pads) fill<inputs>(static_cast<Value>(job.zero_point), in_scratch<Value>(job, zeros_at));
    // The pixels that fill no tile come last in an image, one at a time.
    constexpr int tiles = pixels / rows;
    constexpr int per_item = tiles + pixels % rows;
    const Range own = part.row_blocks(row_blocks);
    const auto unit_at = [](int row_block) -> unsigned {
      return window.batch > 1 ? row_block * per_item : row_block > tiles ? per_item : row_block;
    };
    const unsigned begin = unit_at(own.begin);
    const unsigned count = unit_at(own.end) - begin;
    const int direction = runs_backward(job.input, job.output) ? -1 : 1;
    for (unsigned step = direction < 0 ? count - 1 : 0; step < count; step += direction) {
      const unsigned unit = begin + step;
      const int item = window.batch == 1 ? 0 : unit / per_item;
      const int within = unit - item * per_item;
      if (pixels % rows == 0 || within < tiles)
        compute<rows>(job, epilogue, item, within * rows);
      else if constexpr (pixels % rows != 0)
        compute<1>(job, epilogue, item, within + tiles * (rows - 1));
    }
  }

 private:
  template <class T>
  INGOT_INLINE static T* in_scratch(const Job& job, std::size_t offset) {
    return reinterpret_cast<T*>(job.scratch + offset);
  }

  template <int Rows>
  INGOT_INLINE static void compute(const Job& job, const auto& epilogue, int item, int pixel) {
    const Value* image = job.input + window.input_index(item, 0, 0);
    const Operand* operands = in_scratch<Operand>(job, 0);
    if constexpr (unstaged)
      operands = image + pixel * depth;
    else
      stage<Rows>(image, pixel, job.scratch);

    const int first = (item * pixels + pixel) * channels;
    const bool pruned = job.computed < channels;
    const bool direct = !pruned && channels == padded_channels && !Key.epilogue.residual;
    Value* const output = job.output + first;
    auto* const tile = in_scratch<Value>(job, tile_at);
    if (job.computed > 0) {
      Matrix::template multiply<Rows, padded_depth, padded_channels>(
          operands, static_cast<const Value*>(job.weights), static_cast<const Channels<Value>*>(job.channels),
          direct ? output : tile, ceil_div(job.computed, Matrix::group), epilogue);
    }
    if constexpr (Key.epilogue.residual) {
      constexpr int runs = channels == padded_channels ? 1 : Rows;
      for (int r = 0; r < runs; ++r) {
        adder_of<Key>(job).template run<Rows / runs * channels>(
            tile + r * padded_channels, job.residual + first + r * channels, output + r * channels);
      }
    } else if (pruned) {
      spread<Rows>(job, tile, output);
    } else if (!direct) {
      for (int r = 0; r < Rows; ++r) copy<channels>(tile + r * padded_channels, output + r * channels);
    }
  }

  template <int Rows>
  INGOT_INLINE static void spread(const Job& job, const Value* tile, Value* output) {
    INGOT_UNROLL_BY(1)
    for (int r = 0; r < Rows; ++r) copy<channels>(job.constants, output + r * channels);
    for (int slot = 0; slot < job.computed; ++slot) {
      Value* const to = output + job.places[slot];
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) to[r * channels] = tile[r * padded_channels + slot];
    }
  }

  template <int Rows>
  [[gnu::noinline]] static void stage(const Value* image, unsigned pixel, std::byte* scratch) {
    auto* const operands = reinterpret_cast<Operand*>(scratch);
    auto* const patch = reinterpret_cast<Value*>(scratch + patch_at);
    const auto* const zeros = reinterpret_cast<const Value*>(scratch + zeros_at);
    int row = pixel / x.output;
    int column = pixel % x.output;
    INGOT_UNROLL_BY(1)
    for (int r = 0; r < Rows; ++r) {
      gather(image, zeros, row, column, [&](const Value* from, int position, auto count) INGOT_INLINE_LAMBDA {
        if constexpr (joins)
          copy<count>(from, patch + position);
        else
          Matrix::template put<Rows, padded_depth, count>(from, operands, r, position);
      });
      if constexpr (joins) Matrix::template put<Rows, padded_depth, padded_depth>(patch, operands, r, 0);
      if (++column == x.output) {
        column = 0;
        ++row;
      }
    }
  }

  // Calls `put(from, position, Int<count>)` with the runs of a patch. Away from the borders, a run is a
  // kernel row.
  INGOT_INLINE static void gather(const Value* image, const Value* zeros, int row, int column, auto put) {
    constexpr int run = x.taps * inputs;
    const int top = y.source(row, 0);
    const int left = x.source(column, 0);
    const bool inside = (!y.padded() || (top >= 0 && top + y.span() <= y.input)) &&
                        (!x.padded() || (left >= 0 && left + x.span() <= x.input));
    if (x.dilation == 1 && inside) {
      const Value* corner = image + window.input_index(0, top, left);
      constexpr bool small = depth <= 16 * copy_unit;
      for_blocks<y.taps, small ? y.taps : 1>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int i = 0; i < count.value; ++i)
          put(corner + window.input_index(0, (first + i) * y.dilation, 0), (first + i) * run, Int<run>{});
      });
    } else if constexpr (pads || x.dilation > 1) {
      INGOT_UNROLL_BY(1)
      for (int ky = 0; ky < y.taps; ++ky) {
        const int source = top + ky * y.dilation;
        INGOT_UNROLL_BY(4)
        for (int kx = 0; kx < x.taps; ++kx) {
          const int at = left + kx * x.dilation;
          put(y.inside(source) && x.inside(at) ? image + window.input_index(0, source, at) : zeros,
              ky * run + kx * inputs, Int<inputs>{});
        }
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core

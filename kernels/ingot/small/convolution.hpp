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

template <class Value, int Group, bool Paired>
#if defined(INGOT_HELIUM)
using TileFor = std::conditional_t<std::is_integral_v<Value>, HeliumMatrix<Value, Group>,
                                   LaneMatrix<Value, Group, Paired>>;
#elif defined(INGOT_DSP)
using TileFor = std::conditional_t<std::is_integral_v<Value>, DspMatrix, LaneMatrix<Value, Group, Paired>>;
#else
using TileFor = LaneMatrix<Value, Group, Paired>;
#endif

template <MatrixKey Key>
class Convolution {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr ConvolutionPlan plan{Key, native_machine};

 private:
  using Value = Storage<Key.types.input>;
  using Weight = Storage<Key.types.weights>;
  using Result = Storage<Key.types.output>;
  using Job = MatrixJob<Key.types>;
  using Matrix = TileFor<Value, plan.tile.group, plan.tile.pairs_rows>;
  using Operand = typename Matrix::Operand;
  static constexpr int group = Matrix::group;
  static constexpr bool has_offsets = Key.types.has_weight_zero_point();
  static_assert(group == plan.tile.group);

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
  static constexpr bool totals_patch = joins || plan.tile.reads_in_place;  // it lies side by side somewhere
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
    else if constexpr (has_offsets)
      stage<Rows>(image, pixel, job.scratch, -job.weight_zero_point);
    else
      stage<Rows>(image, pixel, job.scratch);

    const int first = (item * pixels + pixel) * channels;
    const bool pruned = job.computed < channels;
    const bool direct = !pruned && channels == padded_channels && !Key.epilogue.residual;
    Result* const output = job.output + first;
    auto* const tile = in_scratch<Result>(job, tile_at);
    if (job.computed > 0) multiply<Rows>(job, operands, direct ? output : tile, epilogue);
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

  template <int Rows, class Epilogue>
  INGOT_INLINE static void multiply(const Job& job, const Operand* operands, Result* results,
                                    const Epilogue& epilogue) {
    constexpr int block = plan.block;
    constexpr int panel = padded_depth * group / (plan.has_nibbles ? 2 : 1);
    const auto* weights = static_cast<const Weight*>(job.weights);
    const auto* numbers = static_cast<const typename Epilogue::Channel*>(job.channels);
    int groups = ceil_div(job.computed, group);
    if constexpr (block * group < padded_channels) {
      for (; groups > block; groups -= block) {
        multiply_block<Rows>(job, operands, weights, numbers, results, block, epilogue);
        weights += block * panel;
        numbers += block * group / plan.lanes;
        results += block * group;
      }
    }
    multiply_block<Rows>(job, operands, weights, numbers, results, groups, epilogue);
  }

  template <int Rows>
  INGOT_INLINE static void multiply_block(const Job& job, const Operand* operands, const Weight* weights,
                                          const auto* numbers, Result* results, int groups,
                                          const auto& epilogue) {
    if constexpr (plan.has_nibbles) {
      auto* const widened = in_scratch<Weight>(job, plan.widened_at);
      widen(weights, widened, groups);
      weights = widened;
    }
    constexpr TileLoop loop{Rows, padded_depth, padded_depth, 0, has_offsets, plan.tile.lifts_first};
    if constexpr (plan.is_deep) {
      multiply_deep<Rows>(operands, weights, numbers, in_scratch<std::int32_t>(job, plan.sums_at), results,
                          epilogue.range);
    } else if constexpr (sizeof(Value) == 2 || (Key.types.output == ElementType::int32 && Rows > 1)) {
      auto* const sums = in_scratch<std::int32_t>(job, plan.sums_at);
      Matrix::template sum<loop>(operands, weights, numbers, sums, groups);
      finish<Rows>(sums, numbers, results, groups * group / plan.lanes, epilogue);
    } else if constexpr (Key.types.output == ElementType::int32) {
      Matrix::template sum<loop>(operands, weights, numbers, results, groups);
    } else {
      Matrix::template multiply<TileLoop{Rows, padded_depth, padded_depth, padded_channels, has_offsets,
                                         loop.lifts_first}>(operands, weights, numbers, results, groups,
                                                            epilogue);
    }
  }

  template <int Rows>
  [[gnu::noinline]] static void finish(const std::int32_t* sums, const auto* numbers, Result* results,
                                       int vectors, const auto& epilogue) {
    finish_sums<Rows, padded_channels>(sums, numbers, results, vectors, epilogue);
  }

  // Takes one group through stretches of the depth whose sums fit 32 bits.
  template <int Rows>
  [[gnu::noinline]] static void multiply_deep(const Operand* operands, const Weight* weights,
                                              const WideChannel* numbers, std::int32_t* sums, Result* results,
                                              const OutputRange<>& range) {
    constexpr int lanes = plan.lanes;
    std::int64_t totals[Rows * group] = {};
    for_blocks<padded_depth, most_int16_products>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      Matrix::template sum<TileLoop{Rows, padded_depth, count}>(
          operands + Matrix::template position_of<Rows>(first), weights + first * group, numbers, sums, 1);
      for (int i = 0; i < Rows * group; ++i) totals[i] += sums[i];
    });
    for (unsigned i = 0; i < Rows * group; ++i) {
      const unsigned vector = i / (Rows * lanes);
      results[i / lanes % Rows * padded_channels + vector * lanes + i % lanes] =
          static_cast<Result>(clamp(numbers[vector].general(totals[i], i % lanes), range.low, range.high));
    }
  }

  [[gnu::noinline]] static void widen(const std::int8_t* nibbles, std::int8_t* bytes, int groups) {
    constexpr int run = plan.nibble_run;
    for (; groups > 0; --groups) {
      for_blocks<padded_depth * group / (2 * run), 4>([&](int /*first*/, auto count) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int i = 0; i < count.value; ++i)
          IntegerLanes::widen_nibbles(nibbles + i * run, bytes + 2 * i * run);
        nibbles += count * run;
        bytes += 2 * count * run;
      });
    }
  }

  template <int Rows>
  INGOT_INLINE static void spread(const Job& job, const Result* tile, Result* output) {
    INGOT_UNROLL_BY(1)
    for (int r = 0; r < Rows; ++r) copy<channels>(job.constants, output + r * channels);
    for (int slot = 0; slot < job.computed; ++slot) {
      Result* const to = output + job.places[slot];
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) to[r * channels] = tile[r * padded_channels + slot];
    }
  }

  // With a `factor`, a row's offset is that times the total of its patch.
  template <int Rows>
  [[gnu::noinline]] static void stage(const Value* image, unsigned pixel, std::byte* scratch,
                                      auto... factor) {
    auto* const operands = reinterpret_cast<Operand*>(scratch);
    auto* const patch = reinterpret_cast<Value*>(scratch + patch_at);
    const auto* const zeros = reinterpret_cast<const Value*>(scratch + zeros_at);
    int row = pixel / x.output;
    int column = pixel % x.output;
    INGOT_UNROLL_BY(1)
    for (int r = 0; r < Rows; ++r) {
      [[maybe_unused]] std::int32_t total = 0;
      gather(image, zeros, row, column, [&](const Value* from, int position, auto count) INGOT_INLINE_LAMBDA {
        if constexpr (has_offsets && !totals_patch) total += IntegerLanes::total<count>(from);
        if constexpr (joins)
          copy<count>(from, patch + position);
        else
          Matrix::template put<Rows, padded_depth, count>(from, operands, r, position);
      });
      if constexpr (joins) Matrix::template put<Rows, padded_depth, padded_depth>(patch, operands, r, 0);
      if constexpr (has_offsets && totals_patch)
        total = IntegerLanes::total<depth>(
            joins ? patch : reinterpret_cast<const Value*>(operands + r * padded_depth));
      if constexpr (has_offsets)
        row_offsets<Matrix, Rows, padded_depth>(operands)[r] = (total * ... * factor);
      if constexpr (!Key.types.is_integer())
        fill<padded_depth - depth>(0.0F, operands + r * padded_depth + depth);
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

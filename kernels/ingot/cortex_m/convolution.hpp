// Convolution and fully connected layers for small cores.
//
// A few output pixels at a time have their patches staged, and go through all the weights. That needs
// little scratch, and lets the output overlap the input.
#pragma once

#include "ingot/core/numbers.hpp"
#include "ingot/core/overlap.hpp"
#include "ingot/core/text.hpp"
#include "ingot/cortex_m/job.hpp"
#include "ingot/cortex_m/lane_matrix.hpp"

#if defined(INGOT_HELIUM)
#include "ingot/cortex_m/helium_matrix.hpp"
#elif defined(INGOT_DSP)
#include "ingot/cortex_m/dsp_matrix.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::cortex_m {

#if defined(INGOT_HELIUM)
using Int8Matrix = HeliumMatrix;
#elif defined(INGOT_DSP)
using Int8Matrix = DspMatrix;
#else
using Int8Matrix = LaneMatrix<std::int8_t>;
#endif

// A depthwise convolution of one channel is a convolution whose weights have their `FiltersLast`.
template <ConvolutionKey Key, bool FiltersLast = false>
class Convolution {
 public:
  using Value = ValueOf<Key>;

 private:
  using Matrix = std::conditional_t<Key.epilogue.quantized, Int8Matrix, LaneMatrix<float>>;
  using Operand = typename Matrix::Operand;
  static constexpr Window window = flattened(Key.window);
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int inputs = window.input_channels;
  static constexpr int channels = window.output_channels;
  static constexpr int pixels = y.output * x.output;
  static constexpr int depth = window.taps() * inputs;
  static constexpr int padded_depth = round_up(depth, Matrix::depth_step);
  static constexpr int padded_channels = round_up(channels, Matrix::group);

  // A store reaches its row by an offset of at most 4,095.
  static constexpr int rows =
      pixels >= Matrix::rows && padded_channels * (Matrix::rows - 1) < 4090 ? Matrix::rows : 1;
  static constexpr bool pads = y.padded() || x.padded();
  static constexpr bool pointwise = window.taps() == 1 && x.input == 1 && y.stride == 1 && !pads;
  static constexpr bool unstaged = Matrix::plain && pointwise && depth == padded_depth;
  // Runs that the matrix cannot take are joined in a patch first.
  static constexpr bool joins = inputs % Matrix::granule != 0;

  static constexpr std::size_t patch_at =
      unstaged ? 0 : part_bytes(rows * Matrix::operand_count(padded_depth), sizeof(Operand));
  static constexpr std::size_t zeros_at = patch_at + part_bytes(joins ? padded_depth : 0, sizeof(Value));
  static constexpr std::size_t tile_at = zeros_at + part_bytes(pads ? inputs : 0, sizeof(Value));

  static constexpr int steps = padded_depth / Matrix::depth_step;
  static constexpr int slab_steps = [] {
    int count = min(steps, 256 / Matrix::depth_step);
    while (steps % count != 0) --count;
    return count;
  }();
  static constexpr int step_size = Matrix::depth_step * Matrix::group;

 public:
  static constexpr KernelName name = KernelName{} << (window.taps() == 1 ? "gemm " : "conv ") << Matrix::name
                                                  << " " << rows << "x" << Matrix::group;
  static constexpr std::size_t scratch_bytes = tile_at + part_bytes(rows * padded_channels, sizeof(Value));
  static constexpr Overlap overlap = window_overlap(window, sizeof(Value), rows - 1);
  static constexpr Division division = Division::of_window(window, rows);

  // A channel's weights are `filter` elements, `filter_stride` apart from `first_weight(channel)`.
  static constexpr int filter = depth;
  static constexpr int filter_stride = FiltersLast ? channels : 1;
  static constexpr int first_weight(int channel) { return FiltersLast ? channel : channel * depth; }

  // Whether computing only some channels saves more than putting them in their places costs.
  static constexpr bool gains_by_pruning(int computed) {
    const std::int64_t saved =
        std::int64_t{padded_channels - round_up(computed, Matrix::group)} * Matrix::cost(depth);
    return !Key.epilogue.residual && channels <= UINT16_MAX && saved > 64 * computed + 8 * channels + 160;
  }

  // Some steps of one group of channels.
  struct alignas(step_size % 4 == 0 ? 4 : sizeof(Value)) Slab {
    Value weights[slab_steps * step_size];
  };
  static constexpr int pack_cost = (slab_steps + 16) * step_size;
  static constexpr int slab_count(int computed) {
    return ceil_div(computed, Matrix::group) * (steps / slab_steps);
  }
  static constexpr int vector_count(int computed) {
    return round_up(computed, Matrix::group) / Lanes<Value>::count;
  }

  // `source(slot)` is the channel whose weights are the slot's, or -1 for zeros.
  static constexpr Slab pack(const auto& weights, int index, auto source) {
    constexpr int step = Matrix::depth_step;
    const int first = index % (steps / slab_steps) * slab_steps * step;
    Slab slab{};
    for (int member = 0; member < Matrix::group; ++member) {
      const int channel = source(index / (steps / slab_steps) * Matrix::group + member);
      for (int k = 0; channel >= 0 && k < step && first + k < depth; ++k) {
        weights.template gather<Value>(first_weight(channel) + (first + k) * filter_stride,
                                       step * filter_stride,
                                       min(slab_steps, ceil_div(depth - first - k, step)),
                                       slab.weights + Matrix::place(member, k), step_size);
      }
    }
    return slab;
  }

  INGOT_INLINE static void run(const Job<Value>& job, const auto& epilogue, const auto& adder,
                               const auto& part) {
    if constexpr (pads) fill<inputs>(job.zero, in_scratch<Value>(job, zeros_at));
    // The pixels that fill no tile come last in an image, one at a time.
    constexpr int tiles = pixels / rows;
    constexpr int per_item = tiles + pixels % rows;
    const Range own = part.grains(division.grains());
    const auto unit_at = [](int grain) -> unsigned {
      return window.batch > 1 ? grain * per_item : grain > tiles ? per_item : grain;
    };
    const unsigned begin = unit_at(own.begin);
    const unsigned count = unit_at(own.end) - begin;
    const int direction = runs_backward(job.input, job.output) ? -1 : 1;
    for (unsigned step = direction < 0 ? count - 1 : 0; step < count; step += direction) {
      const unsigned unit = begin + step;
      const int item = window.batch == 1 ? 0 : unit / per_item;
      const int within = unit - item * per_item;
      if (pixels % rows == 0 || within < tiles)
        compute<rows>(job, epilogue, adder, item, within * rows);
      else if constexpr (pixels % rows != 0)
        compute<1>(job, epilogue, adder, item, within + tiles * (rows - 1));
    }
  }

 private:
  template <class T>
  INGOT_INLINE static T* in_scratch(const Job<Value>& job, std::size_t offset) {
    return reinterpret_cast<T*>(job.scratch + offset);
  }

  template <int Rows>
  INGOT_INLINE static void compute(const Job<Value>& job, const auto& epilogue, const auto& adder, int item,
                                   int pixel) {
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
          operands, job.weights, job.channels, direct ? output : tile, ceil_div(job.computed, Matrix::group),
          epilogue);
    }
    if constexpr (Key.epilogue.residual) {
      constexpr int runs = channels == padded_channels ? 1 : Rows;
      for (int r = 0; r < runs; ++r) {
        adder.template run<Rows / runs * channels>(
            tile + r * padded_channels, job.residual + first + r * channels, output + r * channels);
      }
    } else if (pruned) {
      spread<Rows>(job, tile, output);
    } else if (!direct) {
      for (int r = 0; r < Rows; ++r) copy<channels>(tile + r * padded_channels, output + r * channels);
    }
  }

  template <int Rows>
  INGOT_INLINE static void spread(const Job<Value>& job, const Value* tile, Value* output) {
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

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m

// A band of a convolution whose operands are mostly zeros, as they often are after a ReLU.
//
// A tile has few rows and many channels, and a mask with a bit for each operand that is not zero in all of
// its rows. An int8 operand is a pair of values. It multiplies only those, in the order of the dense tile, so
// both give the same numbers. Each pass over the band takes as many weights as stay in the first-level cache.
#pragma once

#include <bit>

#include "ingot/simd/epilogue.hpp"
#include "ingot/simd/plans/convolution.hpp"
#include "ingot/simd/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixKey Key>
class SparseBand {
  static constexpr ConvolutionPlan dense{Key, native_machine};
  static constexpr SparsePlan plan = dense.sparse;
  static constexpr int channels = dense.window.output_channels;
  static constexpr int lanes = dense.lanes;
  static constexpr int mask_lanes = max(lanes, max_lanes);
  static constexpr int rows = plan.rows;
  static constexpr int words = plan.words;
  static constexpr int words_per_run = plan.words_per_run;
  static constexpr int word_bits = SparsePlan::word_bits;
  static constexpr int run_steps = dense.run_steps;
  static constexpr int depth = dense.panel_items;
  static constexpr int panel_vectors = dense.tile.vectors;
  static constexpr int panel_width = dense.panel_width;
  static constexpr int width = plan.panels * panel_width;
  static constexpr std::size_t masks_at = plan.masks_at(dense.band);

  using Output = Epilogue<lanes, channels, Key.types, Key.epilogue>;
  using Dot = DotFor<lanes, dense.dot.weight, dense.dot.group>;
  using Activation = typename Dot::Activation;
  using Sums = typename Dot::Sums;
  using Packed = PanelStep<Dot, lanes, panel_vectors>;
  static_assert(Dot::group * sizeof(Activation) == 4);

 public:
  // Computes some pixels of `band` for some of the division's panels, unless they have too few zeros.
  [[gnu::noinline]] static bool run(const auto band, Range pixels, Range panels, const Packed* weights,
                                    const Output output, std::byte* scratch) {
    auto* masks = reinterpret_cast<std::uint64_t*>(scratch + masks_at);
    if (!find_masks(band, pixels, masks)) return false;
    for_blocks<channels, width>(panels, [&](int channel, auto count) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL_BY(1)
      for (int word = 0; word < words; word += plan.words_per_pass)
        pass<count>(band, pixels, channel, word, masks, weights, output, reinterpret_cast<Sums*>(scratch));
    });
    return true;
  }

 private:
  // A short tile repeats its last row.
  INGOT_INLINE static void find_rows(const auto& band, int pixel, int end, const Activation* (&from)[rows]) {
    INGOT_UNROLL
    for (int r = 0; r < rows; ++r) from[r] = band.operands(r == 0 ? pixel : min(pixel + r, end - 1));
  }

  template <int Count>
  INGOT_INLINE static std::uint64_t mask_of(const Activation* const (&from)[rows], std::ptrdiff_t offset) {
    using Word = typename Sums::value_type;
    std::uint64_t mask = 0;
    INGOT_UNROLL
    for (int first = 0; first < Count; first += 4 * mask_lanes) {
      Ints<mask_lanes> any[4];
      INGOT_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int vector = first / mask_lanes + i;
        any[i] = Ints<mask_lanes>(0);
        INGOT_UNROLL
        for (int r = 0; r < rows; ++r) {
          if (vector * mask_lanes < Count)
            any[i] |= __builtin_bit_cast(
                Ints<mask_lanes>,
                load_vector<mask_lanes, Count>(reinterpret_cast<const Word*>(from[r] + offset), vector));
        }
      }
      mask |= Isa<mask_lanes>::nonzero_lanes(any) << first;
    }
    return mask;
  }

  INGOT_INLINE static bool find_masks(const auto& band, Range pixels, std::uint64_t* masks) {
    int excess = 0;  // of operands to multiply, over the most that pays
    for (int pixel = pixels.begin; pixel < pixels.end; pixel += rows) {
      // A dense band shows itself within a few tiles.
      if (excess > depth / 6) return false;
      const Activation* from[rows];
      find_rows(band, pixel, pixels.end, from);
      INGOT_UNROLL_BY(1)
      for (int run = 0; run < words / words_per_run; ++run) {
        for_blocks<run_steps, word_bits>([&](int first, auto count) INGOT_INLINE_LAMBDA {
          *masks = mask_of<count>(from, band.offset_of(run) + first * Dot::group);
          excess += std::popcount(*masks++);
        });
      }
      excess -= static_cast<int>(std::int64_t{depth} * plan.most_percent / 100);
    }
    return excess <= 0;
  }

  template <int Vectors>
  INGOT_INLINE static void add(Sums (&sums)[rows][Vectors], std::uint64_t mask,
                               const Activation* const (&from)[rows], std::ptrdiff_t offset,
                               const Packed* weights) {
    const Activation* operands[rows];
    INGOT_UNROLL
    for (int r = 0; r < rows; ++r) operands[r] = opaque(from[r] + offset);
    INGOT_UNROLL_BY(1)
    for (; mask != 0; mask &= mask - 1) {
      const auto index = static_cast<std::size_t>(static_cast<unsigned>(__builtin_ctzll(mask)));
      Sums values[rows];
      INGOT_UNROLL
      for (int r = 0; r < rows; ++r) values[r] = Dot::broadcast(operands[r] + index * Dot::group);
      const Packed* step = opaque(weights + index);
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        Sums own =
            Dot::weights(step[v / panel_vectors * depth].weights + v % panel_vectors * lanes * Dot::group);
        if constexpr (rows > 1) own = Isa<lanes>::pinned(own);
        INGOT_UNROLL
        for (int r = 0; r < rows; ++r) sums[r][v] = Dot::step(sums[r][v], values[r], own);
        // Or g++ would load all the weights first, and run out of registers.
        if (native_machine.family == Family::neon && v % 8 == 7) asm volatile("" ::: "memory");
      }
    }
  }

  template <int Count>
  INGOT_INLINE static void pass(const auto& band, Range pixels, int channel, int first_word,
                                const std::uint64_t* masks, const Packed* weights, const Output& output,
                                Sums* partial) {
    constexpr int vectors = ceil_div(Count, lanes);
    constexpr bool is_whole = plan.words_per_pass == words;
    const int end_word = min(first_word + plan.words_per_pass, words);
    INGOT_UNROLL_BY(1)
    for (int pixel = pixels.begin; pixel < pixels.end;
         pixel += rows, masks += words, partial += rows * vectors) {
      const Activation* from[rows];
      find_rows(band, pixel, pixels.end, from);
      Sums sums[rows][vectors];
      const auto each_sum = [&](auto body) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int i = 0; i < rows * vectors; ++i) body(sums[i / vectors][i % vectors], i);
      };
      if (is_whole || first_word == 0)
        each_sum([&](Sums& sum, int i) INGOT_INLINE_LAMBDA {
          sum = output.bias(channel / lanes + i % vectors);
          if constexpr (dense.corrects)
            sum -= Sums(band.corrections[min(pixel + i / vectors, pixels.end - 1) - band.first]);
        });
      else
        each_sum([&](Sums& sum, int i) INGOT_INLINE_LAMBDA { sum = partial[i]; });
      separate<lanes>(sums);
      INGOT_UNROLL_BY(1)
      for (unsigned word = first_word; word < static_cast<unsigned>(end_word); ++word) {
        const auto run = static_cast<int>(words == words_per_run ? 0 : word / words_per_run);
        const int within = (static_cast<int>(word) - run * words_per_run) * word_bits;
        add(sums, masks[word], from, band.offset_of(run) + within * Dot::group,
            weights + (channel / panel_width * depth + run * run_steps + within));
      }
      separate<lanes>(sums);
      if (!is_whole && end_word < words) {
        each_sum([&](Sums& sum, int i) INGOT_INLINE_LAMBDA { partial[i] = sum; });
        continue;
      }
      INGOT_UNROLL
      for (int r = 0; r < rows; ++r) {
        Sums row[1][vectors];
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v) row[0][v] = sums[r][v];
        if (r == 0 || pixel + r < pixels.end)
          output.template finish<Count>(row, band.image_start + pixel + r, channel / lanes);
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

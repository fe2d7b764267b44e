// The plan of simd/sparse.hpp.
#pragma once

#include "ingot/common/matrix_key.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct SparsePlan {
  static constexpr int word_bits = 64;

  int rows = 0;    // of its tile, and 0 for a layer that is always dense
  int panels = 1;  // of the dense tile, that its own spans
  int words_per_run = 1;
  int words = 1;  // of a tile's mask
  int words_per_pass = 1;
  std::size_t partial_bytes = 0;  // of a tile's sums between passes
  int most_percent = 0;           // of operands that may be other than zero, for it to be the faster way

  constexpr SparsePlan() = default;

  // A pixel has `runs` runs of `run_steps` steps, and `dense` is the tile that the weights are packed for.
  constexpr SparsePlan(const MatrixKey& key, const Machine& machine, const DotStep& dot, Tile dense,
                       int pixels, int runs, int run_steps) {
    const int lanes = machine.lanes_for(key.window.output_channels);
    const int vectors = ceil_div(key.window.output_channels, lanes);
    const bool is_x86 = machine.family == Family::x86;
    // Recurrent, dynamic and int16 layers store raw sums, and their operands are rarely zero. ARMv7 loads too
    // slowly.
    if ((key.types.is_integer() && machine.multiply != Multiply::madd) || key.epilogue.raw ||
        (!is_x86 && machine.registers < 32))
      return;
    if (key.window.input_channels < 32 ||
        key.window.output_channels < (is_x86 && !key.types.is_integer() ? 2 : 4) * lanes)
      return;
    const int all_panels = ceil_div(vectors, dense.vectors);
    panels = ceil_div(all_panels, ceil_div(all_panels, max((is_x86 ? 9 : 16) / dense.vectors, 1)));
    const int width = min(panels * dense.vectors, vectors);
    // Eight sums keep two multipliers busy.
    rows = min(ceil_div(key.types.is_integer() ? 4 : 8, width), pixels);
    words_per_run = ceil_div(run_steps, word_bits);
    words = runs * words_per_run;
    const int word_bytes =
        dot.group * bytes_of(dot.weight) * ceil_div(run_steps, words_per_run) * width * lanes;
    words_per_pass = pixels <= rows ? words : clamp(machine.l1_bytes / word_bytes, 1, words);
    // A narrow tile spends more of its time on the mask. The limits for x86 are where the two ways tie on a
    // Zen 3, and those for NEON allow for the slow loads of in-order cores.
    most_percent = !is_x86                          ? (machine.multiply == Multiply::smlal ? 35 : 55)
                   : key.types.is_integer()         ? (width < 6 ? 55 : 80)
                   : width * rows < 8 && pixels > 1 ? 50
                                                    : 75;
    partial_bytes = words_per_pass < words ? sizeof(float) * rows * width * lanes : 0;
  }

  // The scratch holds each tile's unfinished sums, and then each one's mask.
  [[nodiscard]] constexpr std::size_t masks_at(int band) const { return partial_bytes * tiles(band); }
  [[nodiscard]] constexpr std::size_t scratch_bytes(int band) const {
    return masks_at(band) + sizeof(std::uint64_t) * words * tiles(band);
  }

 private:
  [[nodiscard]] constexpr int tiles(int band) const { return rows == 0 ? 0 : ceil_div(band, rows); }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

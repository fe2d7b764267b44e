// Each instruction set's dot-product step as a value, and the choice of a register tile for it.
#pragma once

#include <bit>

#include "ingot/core/plan.hpp"
#include "ingot/core/tuning.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// One step multiplies `group` activations of each row with `group` weights in each lane.
struct DotStep {
  const char* name = "f32";
  Word weight = Word::float32;
  int activation_bytes = 4;
  int group = 1;
  bool converts = false;      // the activations must be staged in another form
  bool zero_in_bias = false;  // otherwise staging takes their zero point out
  int excess = 0;             // what staging adds to them
  int temporaries = 0;        // registers: on x86 in all, and on NEON for each row
  int parts = 1;              // multiplies, each of which reads its own half of the weights
  bool pairs_rows = false;
  Family family = Family::x86;
  int registers = 16;

  // A compact step keeps its weights 8 bits wide. `run` is the number of activations that lie together.
  static constexpr DotStep of(const Machine& machine, bool is_integer, bool compact, int run) {
    DotStep step;
    if (!is_integer) {
      step.temporaries = machine.family == Family::neon ? 0 : machine.has_fma ? 1 : 2;
    } else if (machine.multiply == Multiply::madd) {
      step = {"madd", compact ? Word::int8 : Word::int16, 2, 2, true, false, 0, 2};
    } else if (machine.multiply == Multiply::vnni) {
      step = {"vnni", Word::int8, 1, 4, true, true, 128, 1};
    } else if (machine.multiply == Multiply::smlal) {
      step = compact ? DotStep{"smull", Word::int8, 1, 4, false, true, 0, 3, 2}
                     : DotStep{"smlal", Word::int16, 2, 2, true, false, 0, 0, 2};
    } else {
      // Short runs do not pay for smmla's rearranged sums, or for padding to its whole steps.
      step.pairs_rows = machine.multiply == Multiply::smmla && !compact && run >= 32;
      step = {step.pairs_rows ? "smmla" : "sdot",
              Word::int8,
              1,
              step.pairs_rows ? 8 : 4,
              false,
              true,
              0,
              0,
              1,
              step.pairs_rows};
    }
    step.family = machine.family;
    step.registers = machine.registers;
    return step;
  }

  // Returns where a weight lies among those of one vector and step.
  [[nodiscard]] constexpr int place(int lane, int index) const {
    const int together = group / parts;
    return (index / together * 4 + lane) * together + index % together;
  }

  [[nodiscard]] constexpr bool fits(int rows, int vectors) const {
    if (family == Family::x86) return rows * vectors + (rows == 1 ? 1 : vectors) + temporaries <= registers;
    if (pairs_rows) return rows % 2 == 0 && rows * vectors + rows + 4 <= registers;
    // A multiply can pick a lane from only some of the registers, and from half as many for 16-bit lanes.
    const int most_rows = (registers == 32 ? 32 : 8) / (activation_bytes == 2 ? 2 : 1);
    const int weight_registers = registers == 32 ? 4 : 2;
    return rows <= most_rows && rows * vectors + rows * (1 + temporaries) + weight_registers <= registers;
  }

  [[nodiscard]] constexpr int cost(int rows, int vectors) const {
    if (rows == 0 || vectors == 0) return 0;
    // In quarter cycles, on a core with two multipliers of latency 4 and two vector loads per cycle.
    if (family == Family::x86) {
      // With AVX-512 a row costs more, and still more where an odd width splits its bytes over several
      // stores.
      const int row_cost = registers < 32                                               ? 1
                           : weight != Word::float32 && vectors > 1 && vectors % 2 == 1 ? 4
                                                                                        : 2;
      return max(4 * rows * vectors, 36) + row_cost * rows + 2 * vectors +
             (rows > 4 * vectors ? 2 * rows : 0);
    }
    // The instructions of a round, or the wait for the sums if they are few. A width that is no power of two
    // splits the stores, and one above four loads more than a small core can, at 64 bits per cycle.
    if (pairs_rows) rows = round_up(rows, 2);
    const bool awkward = !std::has_single_bit<unsigned>(vectors) || (rows > 2 && vectors > 4);
    return (pairs_rows ? 2 : 4) * max(rows * vectors, 8) + (pairs_rows ? 3 : 1) * rows +
           (awkward ? 4 : 2) * vectors + 6;
  }

  // An item of the table "weights" is one step for one panel of output channels.
  [[nodiscard]] constexpr TableSpec panel_step(int lanes, int vectors, const Machine& machine) const {
    return {.name = "weights",
            .item_words = vectors * lanes * group,
            .alignment = min<int>(lanes * group * bytes_of(weight), static_cast<int>(machine.alignment)),
            .word = weight};
  }
};

struct Tile {
  static constexpr int max_rows = 12;
  static constexpr int max_vectors = 8;
  int rows = 1;
  int vectors = 1;
};

// A matrix of sums to cover with tiles. Rows that are not evenly spaced need a pointer each: those of a tile
// are, if its height divides `even_rows`.
struct TiledArea {
  int rows = 1;
  int vectors = 1;
  int even_rows = 0;

  // It counts the partial tiles too, and is INT64_MAX for a tile that has too few registers.
  [[nodiscard]] constexpr std::int64_t cost(const DotStep& dot, Tile tile) const {
    const bool even = even_rows == 0 || even_rows % tile.rows == 0;
    if (!dot.fits(tile.rows, tile.vectors) || (!even && tile.rows > 8)) return INT64_MAX;
    const auto panel = [&](int width) {
      return std::int64_t{rows / tile.rows} * dot.cost(tile.rows, width) + dot.cost(rows % tile.rows, width);
    };
    return (vectors / tile.vectors * panel(tile.vectors) + panel(vectors % tile.vectors)) * (even ? 32 : 33);
  }
};

// Returns the tile of `given`, or else the cheapest.
constexpr Tile choose_tile(const DotStep& dot, const TiledArea& area, const KernelChoice& given = {}) {
  if (!given.is_usual()) return {given.rows, given.vectors};
  Tile best;
  std::int64_t best_cost = INT64_MAX;
  for (int v = 1; v <= min(area.vectors, +Tile::max_vectors); ++v) {
    for (int r = 1; r <= min(area.rows, +Tile::max_rows); ++r) {
      if (const std::int64_t cost = area.cost(dot, {r, v}); cost < best_cost) {
        best = {r, v};
        best_cost = cost;
      }
    }
  }
  return best;
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

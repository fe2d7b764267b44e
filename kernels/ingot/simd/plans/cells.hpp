// The plan and the packer of simd/cells.hpp.
#pragma once

#include "ingot/common/stored_weights.hpp"
#include "ingot/core/machine.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// A float LSTM with four gates, or a GRU with three.
struct CellKey {
  int gates = 4;
  int depth = 1;
  int units = 1;
  float cell_clip = 0;

  [[nodiscard]] constexpr int lines() const { return depth + units; }
};

// Neighbouring units, in blocks of one vector. Its table has, for each block, a line for each element of the
// input and then of the state. A line is a vector of weights for each gate.
struct CellBlocks {
  int first = 0;
  int units = 0;
  int lanes = 4;

  [[nodiscard]] constexpr int count() const { return ceil_div(units, lanes); }

  constexpr void pack(const CellKey& key, const StoredWeights& of_input, const StoredWeights& of_state,
                      int item, float* line) const {
    const int skipped = item / key.lines() * lanes;
    const bool is_input = item % key.lines() < key.depth;
    const int column = item % key.lines() - (is_input ? 0 : key.depth);
    const int columns = is_input ? key.depth : key.units;
    for (int gate = 0; gate < key.gates; ++gate) {
      const int row = gate * key.units + first + skipped;
      (is_input ? of_input : of_state)
          .gather(row * columns + column, columns, min(lanes, units - skipped), line + gate * lanes);
    }
  }
};

struct CellPlan {
  CellBlocks whole;
  CellBlocks rest;  // the units that do not fill the widest vector
  int sums;         // that may be in registers at once
  int blocks_at_once;

  constexpr CellPlan(const CellKey& key, const Machine& machine)
      : whole{0, key.units - key.units % machine.lanes, machine.lanes},
        rest{whole.units, key.units % machine.lanes, machine.lanes_for(key.units % machine.lanes)},
        sums(machine.registers / 2 + 4),
        blocks_at_once(sums / 4) {}
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

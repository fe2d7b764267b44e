// The plan of simd/attention.hpp.
#pragma once

#include "ingot/common/attention_key.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct AttentionPlan {
  static constexpr int key_block = 64;

  int lanes;
  int vectors;  // of queries in a block
  int rows;     // keys, or elements of a value, in a tile
  int few;      // so many queries are faster one at a time
  std::size_t scratch_bytes = 0;

  constexpr AttentionPlan(const AttentionKey& key, const Machine& machine)
      : lanes(machine.lanes),
        vectors(min(ceil_div(key.queries, lanes), machine.registers > 16 || machine.has_fma ? 3 : 2)),
        rows(machine.registers > 16 ? 8 : 4),
        few(lanes / 4) {
    if (!DotStep::of(machine, false, false, 1).fits(rows, vectors)) vectors = 2;
    const int panels = key.depth + key.value_depth + (key.mask_strides[2] == 0 ? 1 : 2) * key_block;
    scratch_bytes = sizeof(float) * max(key.queries > few ? panels * block() : 0, round_up(key.keys, lanes));
  }

  [[nodiscard]] constexpr int block() const { return vectors * lanes; }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

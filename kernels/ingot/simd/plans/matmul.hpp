// The plan of simd/matmul.hpp.
#pragma once

#include "ingot/layers/matmul.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct MatMulPlan {
  int lanes;
  DotStep dot;
  Tile tile;
  int steps;
  bool by_rows;  // so few that packing would not pay
  bool staged;   // the first matrix goes through scratch
  std::size_t staged_at = 0;
  std::size_t offsets_at = 0;
  std::size_t scratch_bytes = 0;
  Division division;
  KernelName name;

  constexpr MatMulPlan(const MatrixProduct& sizes, bool is_integer, const Machine& machine)
      : lanes(machine.lanes_for(sizes.columns)),
        dot(DotStep::of(machine, is_integer, false, sizes.depth)),
        tile(choose_tile(dot, {sizes.rows, ceil_div(sizes.columns, lanes)})),
        steps(ceil_div(sizes.depth, dot.group)),
        by_rows(!is_integer && sizes.rows <= (sizes.transpose_a ? 1 : 2)),
        staged(is_integer || (sizes.transpose_a && !by_rows)) {
    const int items = sizes.batch.elements();
    division = Division::of_rows(items * sizes.rows, 0, sizes.columns, items > 1 ? sizes.rows : tile.rows);
    division.panels = ceil_div(sizes.columns, width());
    name << "matmul " << dot.name << " " << (by_rows ? 1 : tile.rows) << "x" << width();
    if (by_rows) return;
    staged_at = machine.aligned(steps * dot.panel_step(lanes, tile.vectors, machine).bytes());
    offsets_at = staged_at +
                 machine.aligned(std::size_t{staged} * sizes.rows * steps * dot.group * dot.activation_bytes);
    scratch_bytes = offsets_at + (is_integer ? sizeof(std::int32_t) * sizes.rows : 0);
  }

  [[nodiscard]] constexpr int width() const { return (by_rows ? 8 : tile.vectors) * lanes; }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd

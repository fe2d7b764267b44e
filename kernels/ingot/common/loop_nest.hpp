// The loops over a result whose operands may each broadcast.
#pragma once

#include <span>

#include "ingot/core/broadcast.hpp"
#include "ingot/core/inlining.hpp"
#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The result's axes, innermost first, with neighbours merged where every operand allows it.
template <int Operands>
struct LoopNest {
  int rank = 1;
  int dims[max_rank] = {1};
  int strides[Operands][max_rank] = {};  // 0 where the operand repeats
  int joined_rows = 1;                   // an operand that is one row must be repeated this often
  int lanes = 4;

  static constexpr LoopNest over(const Shape& result, std::span<const Shape> operands) {
    LoopNest nest{0};
    for (int axis = result.rank - 1; axis >= 0; --axis) {
      if (result[axis] == 1) continue;
      bool merges = nest.rank > 0;
      for (int i = 0; i < static_cast<int>(operands.size()); ++i) {
        const Shape& shape = operands[i];
        const bool repeats = aligned_dim(shape, axis, result.rank) == 1;
        nest.strides[i][nest.rank] =
            repeats ? 0 : shape.product(axis + 1 - (result.rank - shape.rank), shape.rank);
        merges = merges && repeats == (nest.strides[i][nest.rank - 1] == 0);
      }
      if (merges)
        nest.dims[nest.rank - 1] *= result[axis];
      else
        nest.dims[nest.rank++] = result[axis];
    }
    nest.rank = max(nest.rank, 1);
    return nest;
  }

  // Its rows suit the machine's vectors.
  static constexpr LoopNest over(const Shape& result, std::span<const Shape> operands,
                                 const Machine& machine) {
    LoopNest nest = over(result, operands);
    if (machine.family == Family::small) {
      if (nest.dims[0] <= 4) nest.join_short_rows(16);  // the stack holds the joined row
      return nest;
    }
    nest.join_short_rows(machine.lanes);
    nest.lanes = machine.lanes_for(nest.dims[0]);
    return nest;
  }

  // Rows such as the three channels of a pixel would leave most lanes idle.
  constexpr void join_short_rows(int max_lanes) {
    if (rank != 2 || dims[0] >= 2 * max_lanes || dims[0] % max_lanes == 0) return;
    for (const auto& own : strides) {
      if (own[0] == 0 && own[1] != 0) return;
    }
    for (joined_rows = max_lanes; dims[1] % joined_rows != 0;) --joined_rows;
    dims[0] *= joined_rows;
    dims[1] /= joined_rows;
    for (auto& own : strides) own[1] *= joined_rows;
  }

  [[nodiscard]] constexpr bool is_tiled(int operand) const {
    return joined_rows > 1 && strides[operand][0] != 0 && strides[operand][1] == 0;
  }

  // Returns the first element of an operand that a row reads.
  [[nodiscard]] INGOT_INLINE constexpr int start(int operand, unsigned row) const {
    int first = 0;
    INGOT_UNROLL
    for (int axis = 1; axis < rank; ++axis) {
      first += static_cast<int>(row % dims[axis]) * strides[operand][axis];
      row /= dims[axis];
    }
    return first;
  }

  [[nodiscard]] constexpr int rows() const {
    int count = 1;
    for (int axis = 1; axis < rank; ++axis) count *= dims[axis];
    return count;
  }

  // The row blocks are rows, or the vectors of the only row.
  [[nodiscard]] constexpr Division division(bool first_operand_repeats) const {
    const int elements = rows() * dims[0];
    return {elements, rank > 1 ? dims[0] : lanes, {elements, elements}, first_operand_repeats ? 0 : 1};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

// One loop over a result whose operands may each broadcast.
#pragma once

#include "ingot/core/broadcast.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// The result's axes, innermost first, with neighbours merged where every operand allows it.
template <int Operands>
struct LoopNest {
  int rank = 1;
  int dims[max_rank] = {1};
  int strides[Operands][max_rank] = {};  // 0 where the operand repeats
  int joined_rows = 1;                   // an operand that is one row must be repeated this often

  static constexpr LoopNest over(const Shape& result, const Shape (&operands)[Operands]) {
    LoopNest nest{0};
    for (int axis = result.rank - 1; axis >= 0; --axis) {
      if (result[axis] == 1) continue;
      bool merges = nest.rank > 0;
      for (int i = 0; i < Operands; ++i) {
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
    nest.join_short_rows();
    return nest;
  }

  // Rows such as the three channels of a pixel would leave most lanes idle.
  constexpr void join_short_rows() {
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

  [[nodiscard]] constexpr int lanes() const { return lanes_for(dims[0]); }
  [[nodiscard]] constexpr int rows() const {
    int count = 1;
    for (int axis = 1; axis < rank; ++axis) count *= dims[axis];
    return count;
  }

  // The grains are rows, or the vectors of the only row.
  [[nodiscard]] constexpr Division division(bool first_operand_repeats) const {
    const int elements = rows() * dims[0];
    return {elements, rank > 1 ? dims[0] : lanes(), {elements, elements}, first_operand_repeats ? 0 : 1};
  }
};

// Calls `body(values, place, Int<count>)` with a vector of each operand.
template <auto Nest, class T, int Operands, class Body>
INGOT_INLINE void broadcast_loop(const T* const (&operands)[Operands], T* output, const auto& part,
                                 Body body) {
  constexpr int lanes = Nest.lanes();
  constexpr int vectors = ceil_div(Nest.dims[0], lanes);
  const Range rows = Nest.rank > 1 ? part.grains(Nest.rows()) : Range{0, 1};
  const Range within = Nest.rank > 1 ? Range{0, vectors} : part.grains(vectors);
  T tiled[Operands][Nest.joined_rows > 1 ? Nest.dims[0] : 1];
  if constexpr (Nest.joined_rows > 1) {
    constexpr int length = Nest.dims[0] / Nest.joined_rows;
    INGOT_UNROLL
    for (int i = 0; i < Operands; ++i) {
      for (int copy = 0; Nest.is_tiled(i) && copy < Nest.joined_rows; ++copy)
        std::memcpy(tiled[i] + copy * length, operands[i], length * sizeof(T));
    }
  }
  output += rows.begin * Nest.dims[0];
  for (int row = rows.begin; row < rows.end; ++row, output += Nest.dims[0]) {
    const T* starts[Operands];
    INGOT_UNROLL
    for (int i = 0; i < Operands; ++i) {
      starts[i] = Nest.is_tiled(i) ? tiled[i] : operands[i];
      unsigned rest = row;
      INGOT_UNROLL
      for (int axis = 1; axis < Nest.rank; ++axis) {
        starts[i] += rest % Nest.dims[axis] * Nest.strides[i][axis];
        rest /= Nest.dims[axis];
      }
    }
    for_blocks<Nest.dims[0], lanes>(within, [&](int first, auto count) INGOT_INLINE_LAMBDA {
      Wide<lanes, T> values[Operands];
      INGOT_UNROLL
      for (int i = 0; i < Operands; ++i) {
        values[i] =
            Nest.strides[i][0] == 0 ? Wide<lanes, T>(*starts[i]) : load<lanes, count>(starts[i] + first);
      }
      body(values, output + first, count);
    });
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd

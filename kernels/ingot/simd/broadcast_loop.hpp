// One loop over a result whose operands may each broadcast.
#pragma once

#include "ingot/common/loop_nest.hpp"
#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Calls `body(values, place, Int<count>)` with a vector of each operand.
template <auto Nest, class T, int Operands, class Body>
INGOT_INLINE void broadcast_loop(const T* const (&operands)[Operands], T* output, const auto& part,
                                 Body body) {
  constexpr int lanes = Nest.lanes;
  constexpr int vectors = ceil_div(Nest.dims[0], lanes);
  const Range rows = Nest.rank > 1 ? part.row_blocks(Nest.rows()) : Range{0, 1};
  const Range within = Nest.rank > 1 ? Range{0, vectors} : part.row_blocks(vectors);
  T tiled[Operands][Nest.joined_rows > 1 ? Nest.dims[0] : 1];
  if constexpr (Nest.joined_rows > 1) {
    constexpr int length = Nest.dims[0] / Nest.joined_rows;
    INGOT_UNROLL
    for (int i = 0; i < Operands; ++i) {
      for (int copy = 0; Nest.is_tiled(i) && copy < Nest.joined_rows; ++copy)
        __builtin_memcpy(tiled[i] + copy * length, operands[i], length * sizeof(T));
    }
  }
  output += rows.begin * Nest.dims[0];
  for (int row = rows.begin; row < rows.end; ++row, output += Nest.dims[0]) {
    const T* starts[Operands];
    INGOT_UNROLL
    for (int i = 0; i < Operands; ++i)
      starts[i] = (Nest.is_tiled(i) ? tiled[i] : operands[i]) + Nest.start(i, row);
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

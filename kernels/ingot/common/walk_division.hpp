// How the strided copy of common/walk.hpp is cut into parts.
#pragma once

#include "ingot/core/division.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Row blocks are runs of the outermost loop.
constexpr Division walk_division(const Walk& loops) {
  int inner = 1;
  for (int axis = 1; axis < loops.rank; ++axis) inner *= loops.dims[axis];
  return Division::of_rows(loops.dims[0], 0, inner, loops.strides[0] == 1 ? 64 : ceil_div(64, inner));
}

}  // namespace ingot::inline INGOT_ISA::detail

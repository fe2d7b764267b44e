#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/core/elementwise.hpp"

namespace ingot::inline INGOT_ISA::detail {

// One link of a float chain. It applies `function` to the running value, or combines that with an operand.
struct ChainLink {
  int operand = -1;
  bool operand_first = false;
  Operation operation = Operation::add;
  Function function = Function::clamp;
  float alpha = 1;
  float beta = 1;
  Bounds bounds{};
};

}  // namespace ingot::inline INGOT_ISA::detail

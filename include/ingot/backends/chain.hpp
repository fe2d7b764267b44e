// A step of float elementwise layers, as the links that the kernels of CpuAcc and GpuAcc take.
#pragma once

#include "ingot/common/chain_link.hpp"
#include "ingot/core/workload.hpp"
#include "ingot/layers/activation.hpp"
#include "ingot/layers/binary.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr ChainLink link_of(const UnaryOptions& options) {
  return {
      .function = options.function, .alpha = options.alpha, .beta = options.beta, .bounds = options.limits()};
}
constexpr ChainLink link_of(const BinaryOptions& options) {
  return {.operand = 0, .operation = options.operation, .bounds = bounds_of(options.activation)};
}

template <class S, class Positions = std::make_integer_sequence<int, S::layer_count>>
struct ChainProgram;

template <class S, int... Position>
struct ChainProgram<S, std::integer_sequence<int, Position...>> {
  // The operands are the step's inputs without the chained ones.
  static constexpr int operand_count = S::input_count - (S::layer_count - 1);
  struct Program {
    ChainLink links[S::layer_count];
    int inputs[operand_count];
    Shape shapes[operand_count];
  };

  static constexpr Program program = [] {
    Program result{{link_of(S::template Layer<Position>::options)...}, {0}, {S::input().shape}};
    for (int layer = 0, count = 1; layer < S::layer_count; ++layer) {
      ChainLink& link = result.links[layer];
      if (link.operand < 0) continue;
      const int first = S::signature.first_input[layer];
      link.operand_first = S::signature.chained_input[layer] == first + 1;
      link.operand = count++;
      result.inputs[link.operand] = link.operand_first ? first : first + 1;
      result.shapes[link.operand] = S::input(result.inputs[link.operand]).shape;
    }
    return result;
  }();
};

}  // namespace ingot::inline INGOT_ISA::detail

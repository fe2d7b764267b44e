// What the accelerated backends make of elementwise layers: a chain of floats is one loop, and a chain of
// int8 activations one table.
#pragma once

#include <utility>

#include "ingot/backends/claims.hpp"
#include "ingot/common/chain_link.hpp"
#include "ingot/layers/binary.hpp"
#include "ingot/layers/quantized_activation.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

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

template <class S>
constexpr Storage<S::input().type> activation_entry(const OperandNumbers& numbers, int bits) {
  auto value = static_cast<Storage<S::input().type>>(bits);
  [&]<int... Position>(std::integer_sequence<int, Position...>) {
    ((value = activate(S::template Layer<Position>::options, numbers.input(Position),
                       S::result(numbers, Position), value)),
     ...);
  }(std::make_integer_sequence<int, S::layer_count>{});
  return value;
}

inline constexpr const char* no_kernel_for_function = "it has no kernel for this function";

constexpr Status claim_elementwise(const UnaryOptions& options, const NodeView& node) {
  if (node.output.type != ElementType::float32) return float_or_int8(node);
  return has_vector_form(options.function) ? "" : no_kernel_for_function;
}
constexpr Status claim_elementwise(const BinaryOptions& options, const NodeView& node) {
  const bool fits =
      is_quantized(node.output.type) ? is_ring(options.operation) : has_vector_form(options.operation);
  return fits ? float_or_int8(node) : no_kernel_for_function;
}

template <auto Options>
struct Elementwise {
  static constexpr Status claim(const NodeView& node) { return claim_elementwise(Options, node); }

  // A follower that broadcasts the running value would compute the links before it many times.
  static constexpr bool absorbs(const NodeView* run, int /*length*/, const NodeView& next) {
    if (!next.traits.is_elementwise || next.output != run[0].output) return false;
    return !is_quantized(next.output.type) || (run[0].inputs.count == 1 && next.inputs.count == 1);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

// What the accelerated backends fuse with a convolution or a fully connected layer.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/weighted_step.hpp"
#include "ingot/common/convolution_key.hpp"
#include "ingot/layers/binary.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

// The step's place of the residual add, or 0 if it has none.
template <class S>
constexpr int add_layer() {
  for (int layer = 1; layer < S::layer_count; ++layer) {
    if (S::traits[layer].is_add) return layer;
  }
  return 0;
}

template <class S>
constexpr ConvolutionKey convolution_key() {
  using Layer = WeightedStep<S>;
  EpilogueKey epilogue{Layer::quantized, false, bounds_of(Layer::options.activation)};
  epilogue.rounds_once = Layer::rounds_once;
  for (int layer = 1; layer < S::layer_count; ++layer) {
    epilogue.residual = epilogue.residual || S::traits[layer].is_add;
    Bounds& bounds = epilogue.residual ? epilogue.residual_bounds : epilogue.bounds;
    bounds = bounds.then(bounds_of(S::traits[layer].activation));
  }
  if (S::input().type == ElementType::qsymm_s16) epilogue = {.quantized = true, .raw = true};
  return {Layer::window, epilogue, Layer::quantized && Layer::Weights::has_zero_point};
}

// A step of a layer with weights, and perhaps a residual add.
template <class S>
struct FusedWeighted : Workload {
  using Layer = WeightedStep<S>;

  static constexpr int add = add_layer<S>();
  static constexpr int chained = S::signature.chained_input[add];
  static constexpr int residual = add == 0 ? 0 : 2 * S::signature.first_input[add] + 1 - chained;

  static constexpr std::uint64_t in_place = add == 0 ? 0 : std::uint64_t{1} << residual;
  static constexpr std::uint64_t packed = Layer::has_bias ? 0b110 : 0b010;

  // Empty if the layer has none.
  static constexpr Values bias(const OperandNumbers& numbers) {
    return Layer::has_bias ? numbers.values(2) : Values{};
  }

  // Operand 0 is the layer's result, operand 1 the residual.
  static constexpr BinaryRescales add_rescales(const OperandNumbers& numbers) {
    const BinaryOptions options{Operation::add, S::traits[add].activation};
    return binary_rescales(options, numbers.input(chained), numbers.input(residual), numbers.output());
  }
};

// `AnyInteger` kernels also take 16-bit activations, and weights with a zero point.
template <bool AnyInteger = false>
struct Weighted {
  static constexpr Status claim(const NodeView& node) {
    if (!node.is_constant(1) || (node.inputs.count > 2 && !node.is_constant(2)))
      return "the weights and the bias must be Constant nodes";
    if (AnyInteger && node.output.type == ElementType::qsymm_s16) return {};
    if (!AnyInteger && node.output.type == ElementType::qasymm_s8 &&
        node.inputs[1].type != ElementType::qsymm_s8)
      return "it has no kernel for weights with a zero point";
    return float_or_int8(node);
  }

  // One add of an equal shape. A separate clamp too, unless it is quantized and so rescales.
  static constexpr bool absorbs(const NodeView* run, int length, const NodeView& next) {
    if (!float_or_int8(*run).ok()) return false;
    if (next.traits.is_clamp) return !is_quantized(next.output.type);
    for (int layer = 1; layer < length; ++layer) {
      if (run[layer].traits.is_add) return false;
    }
    const int elements = next.output.shape.elements();
    return next.traits.is_add && next.inputs[0].shape.elements() == elements &&
           next.inputs[1].shape.elements() == elements;
  }
};

template <int Groups, bool AnyInteger = false>
struct Ungrouped : Weighted<AnyInteger> {
  static constexpr bool folds_border = true;

  static constexpr Status claim(const NodeView& node) {
    return Groups == 1 ? Weighted<AnyInteger>::claim(node) : "it has no kernel for grouped convolution";
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc

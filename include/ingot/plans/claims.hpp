// What the accelerated backends refuse and fuse alike.
#pragma once

#include "ingot/layers/binary.hpp"
#include "ingot/layers/normalization.hpp"
#include "ingot/layers/pooling.hpp"
#include "ingot/plans/planner.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr const char* no_kernel_for_type = "it has no kernel for this type";
inline constexpr const char* no_kernel_for_function = "it has no kernel for this function";
inline constexpr const char* no_kernel_for_zero_point = "it has no kernel for weights with a zero point";

constexpr Status only_float(const NodeView& node) {
  return node.inputs[0].type == ElementType::float32 ? "" : no_kernel_for_type;
}

constexpr Status float_or_int8(const NodeView& node) {
  return is_one_of(node.inputs[0].type, ElementType::float32, ElementType::qasymm_s8) ? ""
                                                                                      : no_kernel_for_type;
}

template <Pooling Kind>
constexpr Status plain_pooling(const Pool2dOptions<Kind>& options, const NodeView& node,
                               bool any_type = false) {
  const Window window = options.geometry(node.inputs[0].shape);
  if (Kind == Pooling::l2) return "it has no kernel for L2 pooling";
  if (options.dilation != Size2d{1, 1}) return "it has no kernel for dilated pooling";
  if (Kind == Pooling::average && options.counts_padding && (window.y.padded() || window.x.padded()))
    return "it has no kernel for an average that counts the padding";
  return any_type ? "" : float_or_int8(node);
}

constexpr Status with_constant_blocks(const NodeView& node) {
  const bool is_fixed = node.is_constant(1) && node.is_constant(2) && node.is_constant(node.inputs.count - 1);
  return is_fixed ? "" : "the weights, their scales and their zero points must be Constant nodes";
}

constexpr Status across_channels(const NormalizationOptions& options) {
  return options.within_channel ? "it has no kernel for normalization within a channel" : "";
}

constexpr Status claim_elementwise(const UnaryOptions& options, const NodeView& node) {
  if (node.output.type != ElementType::float32) return float_or_int8(node);
  return has_vector_form(options.function) ? "" : no_kernel_for_function;
}

constexpr Status claim_elementwise(const BinaryOptions& options, const NodeView& node) {
  const bool fits =
      is_quantized(node.output.type) ? is_ring(options.operation) : has_vector_form(options.operation);
  return fits ? float_or_int8(node) : no_kernel_for_function;
}

// A chain of float layers is one loop, and a chain of int8 activations one table. A follower that broadcasts
// the running value would compute the links before it many times.
constexpr bool extends_chain(const NodeView* run, const NodeView& next) {
  if (!next.traits.is_elementwise || next.output != run[0].output) return false;
  return !is_quantized(next.output.type) || (run[0].inputs.count == 1 && next.inputs.count == 1);
}

}  // namespace ingot::inline INGOT_ISA::detail

// The refusals that the accelerated backends share.
#pragma once

#include "ingot/core/workload.hpp"
#include "ingot/layers/normalization.hpp"
#include "ingot/layers/pooling.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

inline constexpr const char* no_kernel_for_type = "it has no kernel for this type";

constexpr Status only_float(const NodeView& node) {
  return node.inputs[0].type == ElementType::float32 ? "" : no_kernel_for_type;
}

constexpr Status float_or_int8(const NodeView& node) {
  return is_one_of(node.inputs[0].type, ElementType::float32, ElementType::qasymm_s8) ? ""
                                                                                      : no_kernel_for_type;
}

template <Pooling Kind>
constexpr Status plain_pooling(const Pool2dOptions<Kind>& options, const NodeView& node) {
  const Window window = options.geometry(node.inputs[0].shape);
  if (Kind == Pooling::l2) return "it has no kernel for L2 pooling";
  if (options.dilation != Size2d{1, 1}) return "it has no kernel for dilated pooling";
  if (Kind == Pooling::average && options.counts_padding && (window.y.padded() || window.x.padded()))
    return "it has no kernel for an average that counts the padding";
  return float_or_int8(node);
}

constexpr Status across_channels(const NormalizationOptions& options) {
  return options.within_channel ? "it has no kernel for normalization within a channel" : "";
}

}  // namespace ingot::inline INGOT_ISA::detail::acc

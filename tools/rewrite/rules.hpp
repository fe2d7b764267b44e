// What happens to a model between its importer and the emitter. Each rule is a ModelBuilder::Rule.
#pragma once

#include "model/shorthand.hpp"

namespace ingot::tool {

// layout.cpp: moves transpositions to channels-first towards the outputs, until their inverses cancel them.
std::optional<int> sink_transposes(ModelBuilder& b, const ModelNode& node);

// patterns.cpp: GELU, layer normalization and dilated convolution, from the layers that converters write for
// them.
std::optional<int> recognize_patterns(ModelBuilder& b, const ModelNode& node);

// attention.cpp: attention from its written-out forms, and then without copies of its operands.
std::optional<int> recognize_attention(ModelBuilder& b, const ModelNode& node);
std::optional<int> attend_in_place(ModelBuilder& b, const ModelNode& node);

// lengths.cpp: it comes after all the others.
void lower_lengths(ModelBuilder& b);

// weights.cpp
std::optional<int> multiply_by_weights(ModelBuilder& b, const ModelNode& node);
std::optional<int> keep_weights_in_blocks(ModelBuilder& b, const ModelNode& node);
std::optional<int> fold_into_weights(ModelBuilder& b, const ModelNode& node);
// Grouped and transposed convolutions, as plain ones that every backend has.
std::optional<int> use_plain_convolutions(ModelBuilder& b, const ModelNode& node);

// quantized.cpp
// A float layer between Dequantize and Quantize becomes an integer one. That changes roundings.
std::optional<int> use_integer_layers(ModelBuilder& b, const ModelNode& node);
// uint8 layers run on int8, with the same bits.
std::optional<int> use_signed_bytes(ModelBuilder& b, const ModelNode& node);

inline void simplify(ModelBuilder& b, bool may_round_differently = false) {
  const bool is_recent = b.level() >= attention_level;
  for (const auto rule : {multiply_by_weights, sink_transposes}) b.rewrite(rule);
  if (is_recent) {
    for (const auto rule : {keep_weights_in_blocks, recognize_attention, attend_in_place, sink_transposes})
      b.rewrite(rule);
  }
  for (const auto rule : {recognize_patterns, fold_into_weights}) b.rewrite(rule);
  if (may_round_differently) b.rewrite(use_integer_layers);
  for (const auto rule : {use_plain_convolutions, use_signed_bytes}) b.rewrite(rule);
}

}  // namespace ingot::tool

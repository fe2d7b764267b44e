// Matches a list of Numbers to a graph's tensors, and checks it. Both weight sources go through this.
#pragma once

#include <span>

#include "ingot/graph/lower.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A tensor that keeps its input's quantization gets that input's entry.
constexpr Status check_tensor_numbers(const GraphView& graph, const Numbers* entries, int* entry_of_tensor,
                                      int node, int tensor) {
  const Declaration& declared = graph.declarations[node];
  const TensorInfo& info = graph.tensors[tensor];
  const OperandNumbers bound{entries, entry_of_tensor};
  const Numbers own = bound.of(tensor);
  if (declared.kind == NodeKind::constant) {
    if (own.values.size() == 0) return "the weight source has no values for it";
    if (!own.values.holds(info.type)) return "its values have another type than its tensor";
    if (own.values.size() != static_cast<std::size_t>(info.shape.elements())) {
      return "the number of its values does not match its shape";
    }
  } else if (own.values.size() != 0) {
    return "has values, but is not a Constant";
  }
  if (declared.kind == NodeKind::layer && declared.layer->traits.keeps_quantization) {
    const Quantization kept = bound.of(graph.source(node, 0)).quantization;
    if (entry_of_tensor[tensor] < 0)
      entry_of_tensor[tensor] = entry_of_tensor[graph.source(node, 0)];
    else if (own.quantization.scale != kept.scale || own.quantization.zero_point != kept.zero_point) {
      return "keeps its input's scale and zero point, but is given others";
    }
    return {};
  }
  if (is_quantized(info.type) && entry_of_tensor[tensor] < 0) return "the weight source has no scale for it";
  return check_quantization(info.type, own.quantization);
}

constexpr Problem check_node_numbers(const GraphView& graph, const Numbers* entries, int* entry_of_tensor,
                                     int node) {
  const Declaration& declared = graph.declarations[node];
  const int first_output = graph.nodes[node].first_output;
  for (int i = 0; i < declared.output_count; ++i) {
    const Status status = check_tensor_numbers(graph, entries, entry_of_tensor, node, first_output + i);
    if (!status.ok()) return {status.reason(), node};
  }
  if (declared.kind != NodeKind::layer) return {};
  const Inputs inputs = graph.inputs(node);
  const OperandNumbers numbers{entries, entry_of_tensor, inputs.ids, first_output};
  return {declared.layer->check_numbers(inputs, numbers).reason(), node};
}

// Binding takes `entries.size() + graph.size.nodes` items: first each entry, then each node. `find` gives the
// tensor of a name, or -1. All graphs share this code, which is most of that of `Weights::load`.
[[gnu::noinline, gnu::cold]] constexpr Problem bind_item(const GraphView& graph, int (*find)(const char*),
                                                         std::span<const Numbers> entries,
                                                         int* entry_of_tensor, int item) {
  const auto entry_count = static_cast<int>(entries.size());
  if (item >= entry_count)
    return check_node_numbers(graph, entries.data(), entry_of_tensor, graph.order[item - entry_count]);
  const char* name = entries[static_cast<std::size_t>(item)].name;
  const int tensor = find(name);
  if (tensor < 0) return {"the numbers name a tensor that the graph lacks:", -1, name};
  if (entry_of_tensor[tensor] >= 0) return {"its numbers are given twice", graph.uses[tensor].producer};
  entry_of_tensor[tensor] = item;
  return {};
}

template <class Records>
struct Binding {
  Problem problem;
  int entry_of_tensor[Records::size.tensors + 1] = {};

  static constexpr Binding unbound() {
    Binding binding;
    for (int& entry : binding.entry_of_tensor) entry = -1;
    return binding;
  }

  constexpr void advance(std::span<const Numbers> entries, int item) {
    problem = bind_item(Records::graph, find, entries, entry_of_tensor, item);
  }

 private:
  static constexpr int find(const char* name) {
    return Records::links.find(Records::graph.declarations, Reference::to(name));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

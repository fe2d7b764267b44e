// Lets each backend join neighbouring layers of its own into steps.
#pragma once

#include "ingot/graph/lower.hpp"
#include "ingot/passes/assign_backends.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr int max_fused_layers = 8;

struct Placement {
  int backend = -1;       // -1 for a node that is no layer
  int follower = -1;      // the next layer of the same step
  int border = -1;        // the Pad that this layer took over
  int step_ending = -1;   // the first layer of the step that ends with this one
  bool absorbed = false;  // it runs as part of an earlier layer's step
};

// Takes over the Pad before `node`, if nothing else reads it.
constexpr void fold_border(const GraphView& graph, int node, Placement* placements) {
  const TensorRecord& padded = graph.uses[graph.source(node, 0)];
  const Declaration& producer = graph.declarations[padded.producer];
  Placement& pad = placements[padded.producer];
  if (pad.backend != placements[node].backend || padded.use_count != 1) return;
  if (!producer.layer->traits.is_border || producer.input_count != 1 || pad.step_ending != padded.producer)
    return;
  pad.step_ending = -1;
  placements[node].border = padded.producer;
}

// Starts a step at `node` and extends it while the backend wants the only reader of its result. Nodes
// must come in topological order. The step runs in the place of its last layer, when all its inputs exist.
constexpr void fuse_from(const GraphView& graph, const Offers& offers, int node, Placement* placements) {
  const int backend = placements[node].backend;
  if (backend < 0 || placements[node].absorbed) return;
  const Offer& offer = offers.of_node[node][backend];
  if (offer.folds_border) fold_border(graph, node, placements);

  NodeView run[max_fused_layers] = {graph.view(node)};
  int last = node;
  for (int length = 1; length < max_fused_layers; ++length) {
    const TensorRecord& result = graph.uses[graph.nodes[last].first_output];
    if (graph.declarations[last].output_count != 1 || result.use_count != 1) break;
    const int next = result.last_user;
    if (placements[next].backend != backend || placements[next].absorbed) break;
    run[length] = graph.view(next);
    if (!offer.absorbs(run, length, run[length])) break;
    placements[next].absorbed = true;
    placements[last].follower = next;
    last = next;
  }
  placements[last].step_ending = node;
}

struct StepRecord {
  int backend = 0;
  int border = -1;
  int first_layer = 0;  // into Steps::layers
  int layer_count = 0;
  int first_input = 0;  // into Steps::inputs
  int input_count = 0;
  int first_output = 0;  // a tensor
  int output_count = 0;
};

// The steps in the order that they run.
template <GraphSize Size>
struct Steps {
  int count = 0;
  StepRecord records[Size.nodes + 1];
  int layers[Size.nodes + 1] = {};
  int inputs[Size.edges + 1] = {};

  constexpr void collect(const GraphView& graph, const Placement* placements) {
    int layer_count = 0;
    int input_count = 0;
    for (int item = 0; item < graph.node_count; ++item) {
      const int last = graph.order[item];
      const int first = placements[last].step_ending;
      if (first < 0) continue;
      StepRecord& step = records[count++] = {placements[first].backend,
                                             placements[first].border,
                                             layer_count,
                                             0,
                                             input_count,
                                             0,
                                             graph.nodes[last].first_output,
                                             graph.declarations[last].output_count};
      for (int node = first; node >= 0; node = placements[node].follower) {
        layers[layer_count++] = node;
        for (int i = 0; i < graph.declarations[node].input_count; ++i)
          inputs[input_count++] = graph.source(node, i);
      }
      if (step.border >= 0) inputs[step.first_input] = graph.source(step.border, 0);
      step.layer_count = layer_count - step.first_layer;
      step.input_count = input_count - step.first_input;
    }
  }
};

template <int InputCount, int OutputCount, int LayerCount>
constexpr auto signature_of(const GraphView& graph, const StepRecord& step, const int* layers,
                            const int* inputs) {
  Signature<InputCount, OutputCount, LayerCount> signature{};
  for (int i = 0; i < InputCount; ++i) signature.inputs[i] = graph.tensors[inputs[i]];
  for (int i = 0; i < OutputCount; ++i) signature.outputs[i] = graph.tensors[step.first_output + i];
  signature.chained_input[0] = -1;
  for (int layer = 1; layer < LayerCount; ++layer) {
    int input = signature.first_input[layer - 1] + graph.declarations[layers[layer - 1]].input_count;
    signature.first_input[layer] = input;
    while (inputs[input] != graph.nodes[layers[layer - 1]].first_output) ++input;
    signature.chained_input[layer] = input;
  }
  if (step.border >= 0) signature.border = graph.declarations[step.border].layer->traits.border;
  return signature;
}

}  // namespace ingot::inline INGOT_ISA::detail

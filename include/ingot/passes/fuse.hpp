// Lets each backend join neighbouring layers of its own into steps.
#pragma once

#include "ingot/graph/lower.hpp"
#include "ingot/passes/assign_backends.hpp"

namespace ingot::inline INGOT_ISA::detail {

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
  // The zero of bytes that were quantized at run time is not known here.
  if (graph.tensors[graph.source(node, 0)].type == ElementType::int8) return;
  pad.step_ending = -1;
  placements[node].border = padded.producer;
}

// Starts a step at `node` and extends it while the backend wants the only reader of its result. Nodes
// must come in topological order. The step runs in the place of its last layer, when all its inputs exist.
constexpr void fuse_from(const GraphView& graph, const Capabilities& capabilities, int node,
                         Placement* placements) {
  const int backend = placements[node].backend;
  if (backend < 0 || placements[node].absorbed) return;
  const Capability& capability = capabilities.of_node[node][backend];
  if (capability.folds_border) fold_border(graph, node, placements);

  NodeView run[max_fused_layers] = {graph.view(node)};
  int last = node;
  for (int length = 1; length < max_fused_layers; ++length) {
    const TensorRecord& result = graph.uses[graph.nodes[last].first_output];
    if (graph.declarations[last].output_count != 1 || result.use_count != 1) break;
    const int next = result.last_user;
    if (placements[next].backend != backend || placements[next].absorbed) break;
    run[length] = graph.view(next);
    if (!capability.absorbs(capability, run, length, run[length])) break;
    placements[next].absorbed = true;
    placements[last].follower = next;
    last = next;
  }
  placements[last].step_ending = node;
}

constexpr void place_node(const GraphView& graph, const Capabilities& capabilities, int node, bool fuses,
                          Placement* placements) {
  if (fuses)
    fuse_from(graph, capabilities, node, placements);
  else if (placements[node].backend >= 0)
    placements[node].step_ending = node;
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
  int length = -1;  // the tensor that its last layer is Within
};

// The steps in the order that they run.
struct StepList {
  int count = 0;
  const StepRecord* records = nullptr;
  const int* layers = nullptr;
  const int* inputs = nullptr;

  [[nodiscard]] constexpr const int* inputs_of(int step) const { return inputs + records[step].first_input; }
  [[nodiscard]] constexpr const int* layers_of(int step) const { return layers + records[step].first_layer; }

  // Calls `visit` with each node of a step.
  constexpr void each_node(int step, auto visit) const {
    if (records[step].border >= 0) visit(records[step].border);
    for (int i = 0; i < records[step].layer_count; ++i) visit(layers_of(step)[i]);
  }

  // Writes where each layer's inputs start among the step's, and which of them the layer before it computes.
  constexpr void link_layers(const GraphView& graph, int step, int* first_input, int* chained_input) const {
    const int* own = layers_of(step);
    first_input[0] = 0;
    chained_input[0] = -1;
    for (int layer = 1; layer < records[step].layer_count; ++layer) {
      int input = first_input[layer] =
          first_input[layer - 1] + graph.declarations[own[layer - 1]].input_count;
      while (inputs_of(step)[input] != graph.nodes[own[layer - 1]].first_output) ++input;
      chained_input[layer] = input;
    }
  }
  [[nodiscard]] constexpr Padding border_of(const GraphView& graph, int step) const {
    return records[step].border < 0 ? Padding{}
                                    : graph.declarations[records[step].border].layer->traits.border;
  }
};

template <GraphSize Size>
struct Steps {
  int count = 0;
  Array<StepRecord, Size.nodes> records = {};
  Array<int, Size.nodes> layers = {};
  Array<int, Size.edges> inputs = {};

  [[nodiscard]] constexpr StepList list() const { return {count, records, layers, inputs}; }

  constexpr void collect(const GraphView& graph, const Placement* placements) {
    make_room(graph.size.nodes, records, layers);
    make_room(graph.size.edges, inputs);
    int layer_count = 0;
    int input_count = 0;
    for (int item = 0; item < graph.size.nodes; ++item) {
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
                                             graph.declarations[last].output_count,
                                             graph.nodes[last].length};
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
constexpr auto signature_of(const GraphView& graph, const StepList& steps, int step) {
  Signature<InputCount, OutputCount, LayerCount> signature{};
  for (int i = 0; i < InputCount; ++i) signature.inputs[i] = graph.tensors[steps.inputs_of(step)[i]];
  for (int i = 0; i < OutputCount; ++i)
    signature.outputs[i] = graph.tensors[steps.records[step].first_output + i];
  steps.link_layers(graph, step, signature.first_input, signature.chained_input);
  signature.border = steps.border_of(graph, step);
  return signature;
}

}  // namespace ingot::inline INGOT_ISA::detail

// Describes a program to people and to profiling hooks: its steps, and its graph after fusion. Each function
// fills arrays of the caller's, so that a program holds only those that its hooks read.
#pragma once

#include "ingot/graph/network_details.hpp"
#include "ingot/passes/memory_layout.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns a step's layers, inputs and MACs, which it writes to `layers` and `inputs`.
template <GraphSize Size>
constexpr StepInfo list_step(const GraphView& graph, const StepList& steps, const Lifetimes<Size>& lives,
                             int index, LayerInfo* layers, TensorInfo* inputs) {
  std::size_t layer_count = 0;
  std::size_t input_count = 0;
  std::int64_t macs = 0;
  steps.each_node(index, [&](int node) {
    layers[layer_count++] = {graph.declarations[node].name, graph.declarations[node].layer->name};
    macs += graph.macs(node);
  });
  for (int i = 0; i < steps.records[index].input_count; ++i) {
    const int tensor = steps.inputs_of(index)[i];
    if (lives.buffer_of(tensor) >= 0 || lives.port_of(tensor) >= 0)
      inputs[input_count++] = graph.tensors[tensor];
  }
  return {index, "", "", {layers, layer_count}, {inputs, input_count}, {}, macs};
}

template <int Nodes>
class VertexNumbering {
 public:
  int count = 0;

  // A graph with a mistake has no vertices.
  constexpr VertexNumbering(const GraphView& graph, const StepList& steps, bool is_sound)
      : graph_(&graph), steps_(&steps) {
    if (!is_sound) return;
    make_room(graph.size.nodes, guid_, vertex_, node_);
    give_guids();
    add_all(NodeKind::input);
    add_all(NodeKind::constant);
    first_step_ = count;
    for (int step = 0; step < steps.count; ++step) {
      steps.each_node(step, [&](int node) { vertex_[node] = count; });
      node_[count++] = *steps.layers_of(step);
    }
    add_all(NodeKind::output);
  }

  // The edges into vertex V go from `first[V]` up to `first[V + 1]`. Each has a source vertex and a tensor.
  constexpr void list_edges(int* first, int* sources, int* tensors) const {
    for (int vertex = 0, edge = 0; vertex < count; first[++vertex] = edge) {
      const int step = step_of(vertex);
      const Inputs own = graph_->inputs(node_[vertex]);
      const int* read = step < 0 ? own.ids : steps_->inputs_of(step);
      for (int i = 0; i < (step < 0 ? own.count : steps_->records[step].input_count); ++i) {
        const int producer = graph_->uses[read[i]].producer;
        if (guid_[producer] < 0 || vertex_[producer] == vertex) continue;
        if (tensors != nullptr) tensors[edge] = read[i];
        sources[edge++] = vertex_[producer];
      }
    }
  }

  // Writes the names of the fused steps, one after the other, and returns their size. Without `characters` it
  // only measures them.
  constexpr int join_names(char* characters) const {
    int size = 0;
    const auto put = [&](char character) {
      if (characters != nullptr) characters[size] = character;
      ++size;
    };
    for (int step = 0; step < steps_->count; ++step) {
      if (!is_fused(step)) continue;
      steps_->each_node(step, [&](int node) {
        for (const char* next = graph_->declarations[node].label; *next != '\0'; ++next) put(*next);
        put(node == steps_->layers_of(step)[steps_->records[step].layer_count - 1] ? '\0' : '+');
      });
    }
    return size;
  }

  constexpr void list_vertices(const AssignedNode* assigned, const int* first_edge, const int* sources,
                               const char* names, Vertex* vertices) const {
    for (int vertex = 0; vertex < count; ++vertex) {
      const int node = node_[vertex];
      const Declaration& declared = graph_->declarations[node];
      const bool fused = is_fused(step_of(vertex));
      vertices[vertex] = {guid_[node],
                          fused ? names : declared.label,
                          declared.family(),
                          assigned[node].backend,
                          {sources + first_edge[vertex], sources + first_edge[vertex + 1]}};
      while (fused && *names++ != '\0') {
      }
    }
  }

  [[nodiscard]] constexpr NetworkInfo info(const Vertex* vertices) const {
    const int inputs = min(graph_->size.inputs, first_step_);
    const auto size = [](int number) { return static_cast<std::size_t>(number); };
    return {
        {vertices, size(count)}, size(inputs), size(first_step_ - inputs), size(steps_->count), guid_count_};
  }

  // Each vertex's parts start with its main node. `describers` are by node.
  constexpr void list_parts(const Describer* describers, VertexPart* parts) const {
    const auto add = [&](int node) {
      const Declaration& declared = graph_->declarations[node];
      *parts++ = {declared.label, declared.family(), graph_->inputs(node),
                  declared.kind == NodeKind::layer && declared.layer->has_weights, describers[node]};
    };
    for (int vertex = 0; vertex < count; ++vertex) {
      add(node_[vertex]);
      if (step_of(vertex) < 0) continue;
      steps_->each_node(step_of(vertex), [&](int node) {
        if (node != node_[vertex]) add(node);
      });
    }
  }

  constexpr void list_details(const VertexPart* parts, const int* first_edge, const int* tensors,
                              VertexDetails* details) const {
    for (int vertex = 0; vertex < count; ++vertex) {
      const StepRecord step =
          step_of(vertex) < 0 ? StepRecord{.layer_count = 1} : steps_->records[step_of(vertex)];
      const VertexPart* end = parts + step.layer_count + (step.border >= 0 ? 1 : 0);
      details[vertex] = {
          {std::exchange(parts, end), end},
          {graph_->tensors, tensors + first_edge[vertex], first_edge[vertex + 1] - first_edge[vertex]},
          {graph_->tensors + step.first_output, static_cast<std::size_t>(step.output_count)}};
    }
  }

 private:
  // Weights and biases get none.
  constexpr void give_guids() {
    Array<bool, Nodes> is_operand = {};
    make_room(graph_->size.nodes, is_operand);
    for (int node = 0; node < graph_->size.nodes; ++node) {
      const Declaration& declared = graph_->declarations[node];
      const int operands =
          declared.kind == NodeKind::layer && declared.layer->has_weights ? 1 : declared.input_count;
      for (int i = 0; i < operands; ++i) is_operand[graph_->uses[graph_->source(node, i)].producer] = true;
    }
    for (int node = 0; node < graph_->size.nodes; ++node)
      guid_[node] =
          is_operand[node] || graph_->declarations[node].kind != NodeKind::constant ? guid_count_++ : -1;
  }
  constexpr void add_all(NodeKind kind) {
    for (int node = 0; node < graph_->size.nodes; ++node) {
      if (graph_->declarations[node].kind == kind && guid_[node] >= 0) node_[vertex_[node] = count++] = node;
    }
  }
  // Returns -1 for a vertex that is no step.
  [[nodiscard]] constexpr int step_of(int vertex) const {
    return vertex - first_step_ < steps_->count ? max(vertex - first_step_, -1) : -1;
  }
  [[nodiscard]] constexpr bool is_fused(int step) const {
    return step >= 0 && (steps_->records[step].layer_count > 1 || steps_->records[step].border >= 0);
  }

  const GraphView* graph_;
  const StepList* steps_;
  Array<int, Nodes> guid_ = {};    // by node
  Array<int, Nodes> vertex_ = {};  // by node
  Array<int, Nodes> node_ = {};    // by vertex: its main node
  int guid_count_ = 0;
  int first_step_ = 0;
};

}  // namespace ingot::inline INGOT_ISA::detail

// Makes a schedule's NetworkInfo. None of it is computed unless something asks for it.
#pragma once

#include "ingot/graph/network_info.hpp"
#include "ingot/passes/schedule.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S>
struct Vertices {
  static constexpr const GraphView& graph = S::graph;
  static constexpr int node_count = S::problem.found() ? 0 : S::size.nodes;

  // Calls `visit` with each node of a step.
  static constexpr void each_node(int step, auto visit) {
    const StepRecord& record = S::steps.records[step];
    if (record.border >= 0) visit(record.border);
    for (int i = 0; i < record.layer_count; ++i) visit(S::layers_of(step)[i]);
  }

  struct Numbering {
    int guid[node_count + 1] = {};    // by node; -1 for weights
    int vertex[node_count + 1] = {};  // by node
    int node[node_count + 1] = {};    // by vertex: its main node
    int guid_count = 0;
    int count = 0;

    constexpr void add(int main_node) { node[vertex[main_node] = count++] = main_node; }
    constexpr void add_all(NodeKind kind) {
      for (int i = 0; i < node_count; ++i) {
        if (graph.declarations[i].kind == kind && guid[i] >= 0) add(i);
      }
    }
  };

  static constexpr Numbering guids = [] {
    Numbering result{};
    bool is_operand[node_count + 1] = {};
    for (int node = 0; node < node_count; ++node) {
      const Declaration& declared = graph.declarations[node];
      const int operands =
          declared.kind == NodeKind::layer && declared.layer->has_weights ? 1 : declared.input_count;
      for (int i = 0; i < operands; ++i) is_operand[graph.uses[graph.source(node, i)].producer] = true;
    }
    for (int node = 0; node < node_count; ++node) {
      const bool shown = is_operand[node] || graph.declarations[node].kind != NodeKind::constant;
      result.guid[node] = shown ? result.guid_count++ : -1;
    }
    return result;
  }();

  static constexpr Numbering numbering = [] {
    Numbering result = guids;
    result.add_all(NodeKind::input);
    result.add_all(NodeKind::constant);
    for (int step = 0; step < S::steps.count; ++step) {
      each_node(step, [&](int node) { result.vertex[node] = result.count; });
      result.add(S::layers_of(step)[0]);
    }
    result.add_all(NodeKind::output);
    return result;
  }();

  static constexpr int first_step = node_count == 0 ? 0 : numbering.count - S::size.outputs - S::steps.count;

  // -1 for a vertex that is no step.
  static constexpr int step_of(int vertex) {
    return vertex - first_step < S::steps.count ? max(vertex - first_step, -1) : -1;
  }

  // Calls `visit(source vertex, tensor)` for each edge into a vertex.
  static constexpr void each_edge(int vertex, auto visit) {
    const int step = step_of(vertex);
    const Inputs own = graph.inputs(numbering.node[vertex]);
    const int* tensors = step < 0 ? own.ids : S::inputs_of(step);
    for (int i = 0; i < (step < 0 ? own.count : S::steps.records[step].input_count); ++i) {
      const int producer = graph.uses[tensors[i]].producer;
      if (numbering.guid[producer] >= 0 && numbering.vertex[producer] != vertex)
        visit(numbering.vertex[producer], tensors[i]);
    }
  }

  struct Edges {
    int first[numbering.count + 1] = {};
    int sources[S::size.edges + 1] = {};
  };
  static constexpr Edges edges = [] {
    Edges result{};
    for (int vertex = 0, count = 0; vertex < numbering.count; ++vertex) {
      each_edge(vertex, [&](int source, int /*tensor*/) { result.sources[count++] = source; });
      result.first[vertex + 1] = count;
    }
    return result;
  }();

  static constexpr bool is_fused(int step) {
    return step >= 0 && (S::steps.records[step].layer_count > 1 || S::steps.records[step].border >= 0);
  }

  // The names of the fused steps, one after the other. With no room, it only measures them.
  template <int Room>
  struct Names {
    char characters[Room + 1] = {};
    int first[S::steps.count + 1] = {};
    int size = 0;

    constexpr Names() {
      for (int step = 0; step < S::steps.count; ++step) {
        if (!is_fused(step)) continue;
        first[step] = size;
        each_node(step, [&](int node) {
          for (const char* next = graph.declarations[node].label; *next != '\0'; ++next)
            characters[min(size++, Room)] = *next;
          characters[min(size++, Room)] = '+';
        });
        characters[min(size - 1, Room)] = '\0';
      }
    }
  };
  static constexpr int name_bytes = Names<0>().size;
  static constexpr Names<name_bytes> names{};

  struct List {
    Vertex vertices[numbering.count + 1];
  };
  static constexpr List list = [] {
    List result{};
    for (int vertex = 0; vertex < numbering.count; ++vertex) {
      const int node = numbering.node[vertex];
      const int step = step_of(vertex);
      const Declaration& declared = graph.declarations[node];
      result.vertices[vertex] = {
          numbering.guid[node],
          is_fused(step) ? names.characters + names.first[step] : declared.label,
          declared.family(),
          S::Assigned::nodes.list[node].backend,
          {edges.sources + edges.first[vertex], edges.sources + edges.first[vertex + 1]}};
    }
    return result;
  }();

  static constexpr std::size_t input_count = min(S::size.inputs, first_step);
  static constexpr NetworkInfo info{{list.vertices, std::size_t{numbering.count}},
                                    input_count,
                                    first_step - input_count,
                                    std::size_t{S::steps.count},
                                    numbering.guid_count};
};

}  // namespace ingot::inline INGOT_ISA::detail

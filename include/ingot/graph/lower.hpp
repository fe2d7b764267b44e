// Lowers a graph type to records: resolves names, orders the nodes and infers shapes.
#pragma once

#include "ingot/graph/records.hpp"
#include "ingot/graph/staged.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr GraphSize measure(const Declaration* declarations, int count) {
  GraphSize size{count};
  for (int node = 0; node < count; ++node) {
    size.edges += declarations[node].input_count;
    size.tensors += declarations[node].output_count;
    size.inputs += declarations[node].kind == NodeKind::input ? 1 : 0;
    size.outputs += declarations[node].kind == NodeKind::output ? 1 : 0;
  }
  return size;
}

// Arrays here and in the other passes have a spare element, since none may be empty.
template <GraphSize Size>
struct Links {
  Problem problem;
  NameTable<Size.nodes> names;
  NodeRecord nodes[Size.nodes + 1];
  int sources[Size.edges + 1] = {};
  TensorRecord uses[Size.tensors + 1];
  int input_nodes[Size.inputs + 1] = {};
  int output_nodes[Size.outputs + 1] = {};

  // The tensor that a reference means, or -1.
  [[nodiscard]] constexpr int find(const Declaration* declarations, const Reference& reference) const {
    const int node = names.find(reference.hash);
    if (node < 0 || reference.port < 0 || reference.port >= declarations[node].output_count) return -1;
    return nodes[node].first_output + reference.port;
  }

  constexpr Problem number(const Declaration* declarations) {
    GraphSize seen;
    for (int node = 0; node < Size.nodes; ++node) {
      const Declaration& declared = declarations[node];
      nodes[node] = {seen.edges, seen.tensors};
      seen.edges += declared.input_count;
      for (int i = 0; i < declared.output_count; ++i) uses[seen.tensors++].producer = node;
      if (declared.kind == NodeKind::input) input_nodes[seen.inputs++] = node;
      if (declared.kind == NodeKind::output)
        output_nodes[seen.outputs++] = node;
      else if (declared.has_colon)
        return {"a name must not hold a colon", node};
      else if (!names.insert(declared.hash, node))
        return {"another node has this name", node};
      else if (declared.kind == NodeKind::layer && declared.input_count == 0 &&
               !declared.layer->traits.is_variable)
        return {"has no input", node};
    }
    return {Size.outputs == 0 ? "the graph has no Output" : ""};
  }

  constexpr Problem connect(const Declaration* declarations) {
    for (int node = 0; node < Size.nodes; ++node) {
      for (int i = 0; i < declarations[node].input_count; ++i) {
        const Reference& reference = declarations[node].inputs[i];
        const int tensor = find(declarations, reference);
        if (tensor < 0) {
          const bool known = names.find(reference.hash) >= 0;
          return {known ? "reads an output that does not exist:" : "reads an unknown name:", node,
                  reference.text};
        }
        sources[nodes[node].first_input + i] = tensor;
        ++uses[tensor].use_count;
        uses[tensor].last_user = node;
      }
      if (const Reference* length = declarations[node].length) {
        nodes[node].length = find(declarations, *length);
        if (nodes[node].length < 0) return {"is within an unknown length:", node, length->text};
        uses[nodes[node].length].use_count += 2;  // so that no step hides it
      }
    }
    return {};
  }
};

template <int Nodes>
struct Order {
  Problem problem;
  int nodes[Nodes + 1] = {};

  // Depth first, so that nodes which are declared in a valid order keep it.
  constexpr Problem sort(const GraphView& graph) {
    int inputs_seen[Nodes + 1] = {};
    bool entered[Nodes + 1] = {};
    bool placed[Nodes + 1] = {};
    int path[Nodes + 1] = {};
    int placed_count = 0;
    for (int root = 0; root < Nodes; ++root) {
      int depth = 0;
      if (!placed[root]) path[depth++] = root;
      while (depth > 0) {
        const int node = path[depth - 1];
        entered[node] = true;
        const int inputs = graph.declarations[node].input_count;
        const int length = graph.nodes[node].length;
        const int next = inputs_seen[node]++;
        if (next == inputs + (length < 0 ? 0 : 1)) {
          placed[node] = true;
          nodes[placed_count++] = node;
          --depth;
        } else if (const int source = graph.uses[next < inputs ? graph.source(node, next) : length].producer;
                   !placed[source]) {
          if (entered[source]) return {"is in a cycle with", node, graph.declarations[source].name};
          path[depth++] = source;
        }
      }
    }
    return {};
  }
};

// Writes the outputs of `node` to `tensors`, which holds its inputs already.
constexpr Problem infer_node(GraphView graph, int node, TensorInfo* tensors) {
  graph.tensors = tensors;
  const Declaration& declared = graph.declarations[node];
  TensorInfo* outputs = tensors + graph.nodes[node].first_output;
  if (const int length = graph.nodes[node].length;
      length >= 0 && (declared.kind != NodeKind::layer || graph.is_constant(length) ||
                      tensors[length] != TensorInfo{ElementType::int32}))
    return {"only a Node can be within a length, which must be an int32_t scalar and no Constant", node};
  if (declared.kind == NodeKind::input || declared.kind == NodeKind::constant) {
    *outputs = *declared.tensor;
    return {outputs->shape.valid() ? "" : invalid_shape, node};
  }
  if (declared.kind == NodeKind::layer && declared.layer->traits.is_assign) {
    const Declaration& target = graph.producer(graph.source(node, 0));
    if (target.kind != NodeKind::layer || !target.layer->traits.is_variable)
      return {"its first input must be a Variable", node};
  }
  for (int i = 0; i < declared.output_count; ++i) {
    const Inference inference = declared.layer->infer(graph.inputs(node), i);
    if (!inference.status.ok()) return {inference.status.reason(), node, "", true};
    outputs[i] = inference.output;
  }
  return {};
}

template <class Model>
struct Lowered {
  static constexpr GraphSize size = measure(Model::declarations, Model::node_count);

  static constexpr auto links = [] {
    Links<size> result{};
    result.problem = result.number(Model::declarations);
    if (!result.problem.found()) result.problem = result.connect(Model::declarations);
    return result;
  }();

  static constexpr GraphView linked{size, Model::declarations, links.nodes, links.sources, links.uses};

  static constexpr auto order = [] {
    Order<size.nodes> result{};
    result.problem = links.problem.found() ? links.problem : result.sort(linked);
    return result;
  }();

  struct ShapePass {
    struct State {
      Problem problem;
      TensorInfo tensors[size.tensors + 1];
    };
    static constexpr int count = size.nodes;
    static constexpr State start() {
      State state;
      state.problem = order.problem;
      return state;
    }
    static constexpr void advance(State& state, int item) {
      state.problem = infer_node(linked, order.nodes[item], state.tensors);
    }
  };

  static constexpr Problem problem = result_of<ShapePass>.problem;
  static constexpr GraphView graph{
      size,        Model::declarations,          links.nodes,       links.sources, links.uses,
      order.nodes, result_of<ShapePass>.tensors, links.output_nodes};

  template <int NodeIndex>
  using Layer = TypeAt<NodeIndex, typename Model::Layers>;

  // The tensor behind the graph's input or output `index`.
  static constexpr int input_tensor(int index) { return links.nodes[links.input_nodes[index]].first_output; }
  static constexpr int output_tensor(int index) { return linked.source(links.output_nodes[index], 0); }

  // Ports are the inputs, then the outputs.
  static constexpr int port_count = size.inputs + size.outputs;
  static constexpr int port_node(int port) {
    return port < size.inputs ? links.input_nodes[port] : links.output_nodes[port - size.inputs];
  }
  static constexpr int port_tensor(int port) {
    return port < size.inputs ? input_tensor(port) : output_tensor(port - size.inputs);
  }
  static constexpr int port_with(int tensor) {
    int port = 0;
    while (port_tensor(port) != tensor) ++port;
    return port;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

namespace ingot::inline INGOT_ISA {

// The type and shape that a graph gives one of its tensors.
template <class Model, Name Id>
inline constexpr TensorInfo tensor_info =
    detail::Lowered<Model>::graph
        .tensors[detail::Lowered<Model>::links.find(Model::declarations, detail::Reference::to(Id.text))];

}  // namespace ingot::inline INGOT_ISA

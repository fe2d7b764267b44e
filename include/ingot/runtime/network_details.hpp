// Makes a network's NetworkDetails. None of it is computed unless something asks for it.
#pragma once

#include "ingot/graph/network_details.hpp"
#include "ingot/runtime/network.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Layer>
[[gnu::cold]] void describe_layer([[maybe_unused]] Inputs inputs, [[maybe_unused]] Attributes& attributes) {
  if constexpr (!std::is_void_v<Layer>) {
    if constexpr (requires { rules_of<Layer>().describe(inputs, attributes); })
      LayerFunctions<Layer>::rules.describe(inputs, attributes);
  }
}

template <class Layer>
constexpr Describer describer_of() {
  if constexpr (requires { Clamp{Layer::options.activation}; })
    return {&describe_layer<Layer>, Layer::options.activation};
  else
    return {&describe_layer<Layer>};
}

template <class Layers>
struct DescriberTable;

template <class Indices, class... Layers>
struct DescriberTable<IndexedTypes<Indices, Layers...>> {
  static constexpr Describer of_node[sizeof...(Layers) + 1] = {describer_of<Layers>()..., {}};
};

template <class S>
struct DetailsOf {
  using V = Vertices<S>;
  static constexpr const GraphView& graph = S::graph;
  static constexpr int count = V::numbering.count;

  struct Lists {
    VertexPart parts[V::node_count + 1];
    int first_part[count + 1] = {};
    int tensors[S::size.edges + 1] = {};
    int part_count = 0;

    constexpr void add(int node) {
      const Declaration& declared = graph.declarations[node];
      parts[part_count++] = {declared.label, declared.family(), graph.inputs(node),
                             declared.kind == NodeKind::layer && declared.layer->has_weights,
                             DescriberTable<typename S::Layers>::of_node[node]};
    }
  };

  static constexpr Lists lists = [] {
    Lists result{};
    for (int vertex = 0, edge = 0; vertex < count; ++vertex) {
      const int main_node = V::numbering.node[vertex];
      result.add(main_node);
      if (V::step_of(vertex) >= 0) {
        V::each_node(V::step_of(vertex), [&](int node) {
          if (node != main_node) result.add(node);
        });
      }
      result.first_part[vertex + 1] = result.part_count;
      V::each_edge(vertex, [&](int /*source*/, int tensor) { result.tensors[edge++] = tensor; });
    }
    return result;
  }();

  struct List {
    VertexDetails vertices[count + 1];
  };
  static constexpr List list = [] {
    List result{};
    for (int vertex = 0; vertex < count; ++vertex) {
      const int first_edge = V::edges.first[vertex];
      VertexDetails& own = result.vertices[vertex];
      own.parts = {lists.parts + lists.first_part[vertex], lists.parts + lists.first_part[vertex + 1]};
      own.edges = {graph.tensors, lists.tensors + first_edge, V::edges.first[vertex + 1] - first_edge};
      if (V::step_of(vertex) < 0) continue;
      const StepRecord& step = S::steps.records[V::step_of(vertex)];
      own.outputs = {graph.tensors + step.first_output, static_cast<std::size_t>(step.output_count)};
    }
    return result;
  }();

  static constexpr NetworkDetails details{V::info, {list.vertices, std::size_t{count}}};
};

template <class Net>
struct DetailsOfNetwork;

template <class Model, class List, class... Policies>
struct DetailsOfNetwork<Network<Model, List, Policies...>> : DetailsOf<ProgramOf<Model, List, Policies...>> {
};

}  // namespace detail

// `Net` is a Network type. No instance is needed.
template <class Net>
inline constexpr const NetworkDetails& network_details = detail::DetailsOfNetwork<Net>::details;

}  // namespace ingot::inline INGOT_ISA

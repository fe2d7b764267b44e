// A program's StepInfos and NetworkInfo as constants. None of them is computed unless something asks for it.
#pragma once

#include "ingot/passes/vertices.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S, class Layout, int Index>
struct StepDescription {
  using Here = typename S::template At<Index>;

  struct Lists {
    LayerInfo layers[Here::record.layer_count + 1];
    TensorInfo inputs[Here::record.input_count + 1];
    std::size_t layer_count = 0;
    std::size_t input_count = 0;
    std::int64_t macs = 0;
  };
  static constexpr Lists lists = [] {
    Lists result{};
    const StepInfo listed =
        list_step(S::graph, S::step_list, Layout::lives, Index, result.layers, result.inputs);
    result.layer_count = listed.layers.size();
    result.input_count = listed.inputs.size();
    result.macs = listed.macs;
    return result;
  }();

  static constexpr StepInfo info{Index,
                                 Here::Backend::name,
                                 kernel_name<typename Here::Work>(),
                                 {lists.layers, lists.layer_count},
                                 {lists.inputs, lists.input_count},
                                 Here::StepType::signature.outputs,
                                 lists.macs,
                                 Here::Work::scratch_bytes,
                                 Layout::pressure.at[Index + 1]};
};

// An array that `fill(items)` writes.
template <class T, int Size>
struct Filled {
  T items[Size + 1] = {};
  constexpr explicit Filled(auto fill) { fill(+items); }
};

template <class S>
struct Vertices {
  static constexpr VertexNumbering<S::size.nodes> numbering{S::graph, S::step_list, !S::problem.found()};

  struct Edges {
    int first[numbering.count + 1] = {};
    int sources[S::size.edges + 1] = {};
  };
  static constexpr Edges edges = [] {
    Edges result{};
    numbering.list_edges(result.first, result.sources, nullptr);
    return result;
  }();
  static constexpr Filled<char, numbering.join_names(nullptr)> names{
      [](char* items) { numbering.join_names(items); }};
  static constexpr Filled<Vertex, numbering.count> list{[](Vertex* items) {
    numbering.list_vertices(S::Assigned::nodes.list, edges.first, edges.sources, names.items, items);
  }};
  static constexpr NetworkInfo info = numbering.info(list.items);
};

}  // namespace ingot::inline INGOT_ISA::detail

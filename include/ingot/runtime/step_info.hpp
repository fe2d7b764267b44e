// Describes a step to people and to profiling hooks.
#pragma once

#include "ingot/graph/network_info.hpp"
#include "ingot/passes/memory_layout.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S, class Layout, int Index>
struct StepDescription {
  using Here = typename S::template At<Index>;
  static constexpr StepRecord record = Here::record;

  struct Lists {
    LayerInfo layers[record.layer_count + 1];
    TensorInfo inputs[record.input_count + 1];
    std::size_t layer_count = 0;
    std::size_t input_count = 0;
    std::int64_t macs = 0;

    constexpr void add_layer(int node) {
      const Declaration& declared = S::graph.declarations[node];
      layers[layer_count++] = {declared.name, declared.layer->name};
      macs +=
          declared.layer->macs(S::graph.inputs(node), S::graph.tensors[S::graph.nodes[node].first_output]);
    }
  };

  static constexpr Lists lists = [] {
    Lists result{};
    if (record.border >= 0) result.add_layer(record.border);
    for (int i = 0; i < record.layer_count; ++i) result.add_layer(S::layers_of(Index)[i]);
    for (int i = 0; i < record.input_count; ++i) {
      const int tensor = S::inputs_of(Index)[i];
      if (Layout::lives.buffer_of(tensor) >= 0 || Layout::lives.port_of(tensor) >= 0)
        result.inputs[result.input_count++] = S::graph.tensors[tensor];
    }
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

}  // namespace ingot::inline INGOT_ISA::detail

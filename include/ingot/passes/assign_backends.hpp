// Gives each layer to the backend that it is pinned to, or else to the first in the list that takes it.
#pragma once

#include "ingot/graph/diagnosis.hpp"
#include "ingot/graph/lower.hpp"
#include "ingot/passes/preferences.hpp"

namespace ingot::inline INGOT_ISA::detail {

// An Implementation's decisions, as values.
struct Capability {
  Status (*claim)(const Capability& own, const NodeView&);
  bool (*absorbs)(const Capability& own, const NodeView* run, int length, const NodeView& next);
  bool folds_border;
  const void* context = nullptr;  // for the command, whose layers are not types
};

inline constexpr const char* no_kernel_for_layer = "it has no kernel for this layer";

template <class Own>
concept FoldsBorder = Own::folds_border;

// A member of the right name and the wrong signature is called too, so that it is an error.
template <class Backend, class Layer>
struct CapabilityFunctions {
  using Own = Implementation<Backend, Layer>;

  static constexpr Status claim(const Capability& /*own*/, [[maybe_unused]] const NodeView& node) {
    if constexpr (requires { typename Own::Missing; })
      return no_kernel_for_layer;
    else if constexpr (requires { Own::claim(node); } || requires { &Own::claim; })
      return Own::claim(node);
    else
      return {};
  }
  static constexpr bool absorbs(const Capability& /*own*/, [[maybe_unused]] const NodeView* run,
                                [[maybe_unused]] int length, [[maybe_unused]] const NodeView& next) {
    if constexpr (requires { Own::absorbs(run, length, next); } || requires { &Own::absorbs; })
      return Own::absorbs(run, length, next);
    else
      return false;
  }
  static constexpr Capability capability{&claim, &absorbs, FoldsBorder<Own>};
};

template <class Layer, class... Listed>
inline constexpr Capability layer_capabilities[sizeof...(Listed) + 1] = {
    CapabilityFunctions<Listed, Layer>::capability..., {}};

// Inputs, constants and outputs have no layer.
template <class... Listed>
inline constexpr Capability layer_capabilities<void, Listed...>[sizeof...(Listed) + 1] = {};

// Every entry's capability for every node.
struct Capabilities {
  const Capability* const* of_node = nullptr;
  const Preference* entries = nullptr;
  int entry_count = 0;

  // -1 if there is none.
  [[nodiscard]] constexpr int first_tried() const {
    for (int entry = 0; entry < entry_count; ++entry) {
      if (entries[entry].tried) return entry;
    }
    return -1;
  }
  [[nodiscard]] constexpr int pin_of(std::uint64_t name_hash) const {
    for (int entry = 0; entry < entry_count; ++entry) {
      if (entries[entry].is_pin && entries[entry].hash == name_hash) return entry;
    }
    return -1;
  }
};

template <class Layers, class List>
struct CapabilityTable;

template <class Indices, class... Layers, class... Entries>
struct CapabilityTable<IndexedTypes<Indices, Layers...>, Backends<Entries...>> {
  static constexpr const Capability* of_node[sizeof...(Layers) + 1] = {
      layer_capabilities<Layers, typename EntryOf<Entries>::Backend...>..., nullptr};
  static constexpr Capabilities capabilities{of_node, Preferences<Backends<Entries...>>::resolved.entries,
                                             sizeof...(Entries)};
};

// The entry whose backend takes `node`, or -1. Calls `refused(backend, reason)` for those before it.
constexpr int choose_backend(const GraphView& graph, const Capabilities& capabilities, int node,
                             auto refused) {
  const NodeView view = graph.view(node);
  const int pin = capabilities.pin_of(graph.declarations[node].hash);
  for (int entry = 0; entry < capabilities.entry_count; ++entry) {
    if (pin < 0 ? !capabilities.entries[entry].tried : entry != pin) continue;
    const Capability& own = capabilities.of_node[node][entry];
    const Status answer = own.claim(own, view);
    if (answer.ok()) return capabilities.entries[entry].same_as;
    refused(capabilities.entries[entry].backend, answer.reason());
  }
  return -1;
}

constexpr const char* why_unassigned(const GraphView& graph, const Capabilities& capabilities, int node) {
  return capabilities.pin_of(graph.declarations[node].hash) < 0
             ? "no backend takes it"
             : "the backend that it is pinned to does not take it";
}

template <class Records>
constexpr Problem check_preferences(const Capabilities& capabilities) {
  if (capabilities.first_tried() < 0) return {"the list holds no backend that is defined"};
  for (int entry = 0; entry < capabilities.entry_count; ++entry) {
    const Preference& pin = capabilities.entries[entry];
    if (!pin.is_pin) continue;
    const int node = Records::links.names.find(pin.hash);
    if (node < 0 || Records::graph.declarations[node].kind != NodeKind::layer)
      return {"a pin names no layer of the graph:", -1, pin.node};
    if (!pin.defined) return {"is pinned to a backend that is not defined:", node, pin.backend};
    if (capabilities.entries[capabilities.pin_of(pin.hash)].same_as != pin.same_as)
      return {"is pinned to two backends", node};
  }
  return {};
}

template <class Model, class List>
struct AssignPass {
  using Records = Lowered<Model>;
  static constexpr Capabilities capabilities = CapabilityTable<typename Model::Layers, List>::capabilities;
  static constexpr int count = Records::size.nodes;

  // A layer that no backend takes is no `problem` yet, so that all the others are tried too.
  struct State {
    Problem problem;
    int backends[count + 1] = {};  // -1 for a node that is no layer, or has no backend
    int refusals = 0;
    int unassigned = 0;
    int first_unassigned = -1;
  };

  static constexpr State start() {
    return {Records::problem.found() ? Records::problem : check_preferences<Records>(capabilities)};
  }

  static constexpr void advance(State& state, int node) {
    int& backend = state.backends[node] = -1;
    if (Records::graph.declarations[node].kind != NodeKind::layer) return;
    backend = choose_backend(Records::graph, capabilities, node,
                             [&](const char*, const char*) { ++state.refusals; });
    if (backend < 0 && state.unassigned++ == 0) state.first_unassigned = node;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

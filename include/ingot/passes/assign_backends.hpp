// Gives each layer to the backend that it is pinned to, or else to the first in the list that takes it.
#pragma once

#include "ingot/graph/diagnosis.hpp"
#include "ingot/graph/lower.hpp"
#include "ingot/passes/preferences.hpp"

namespace ingot::inline INGOT_ISA::detail {

// An Implementation's decisions, as values.
struct Offer {
  Status (*claim)(const NodeView&);
  bool (*absorbs)(const NodeView* run, int length, const NodeView& next);
  bool folds_border;
};

template <class Own>
concept FoldsBorder = Own::folds_border;

template <class Backend, class Layer>
struct OfferFunctions {
  using Own = Implementation<Backend, Layer>;

  static constexpr Status claim([[maybe_unused]] const NodeView& node) {
    if constexpr (requires { typename Own::Missing; })
      return "it has no kernel for this layer";
    else if constexpr (requires { Own::claim(node); })
      return Own::claim(node);
    else
      return {};
  }
  static constexpr bool absorbs([[maybe_unused]] const NodeView* run, [[maybe_unused]] int length,
                                [[maybe_unused]] const NodeView& next) {
    if constexpr (requires { Own::absorbs(run, length, next); })
      return Own::absorbs(run, length, next);
    else
      return false;
  }
  static constexpr Offer offer{&claim, &absorbs, FoldsBorder<Own>};
};

template <class Layer, class... Listed>
inline constexpr Offer layer_offers[sizeof...(Listed) + 1] = {OfferFunctions<Listed, Layer>::offer..., {}};

// Inputs, constants and outputs have no layer.
template <class... Listed>
inline constexpr Offer layer_offers<void, Listed...>[sizeof...(Listed) + 1] = {};

// Every entry's offer for every node.
struct Offers {
  const Offer* const* of_node = nullptr;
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
struct OfferTable;

template <class Indices, class... Layers, class... Entries>
struct OfferTable<IndexedTypes<Indices, Layers...>, Backends<Entries...>> {
  static constexpr const Offer* of_node[sizeof...(Layers) + 1] = {
      layer_offers<Layers, typename EntryOf<Entries>::Backend...>..., nullptr};
  static constexpr Offers offers{of_node, Preferences<Backends<Entries...>>::resolved.entries,
                                 sizeof...(Entries)};
};

// The entry whose backend takes `node`, or -1. Calls `refused(backend, reason)` for those before it.
constexpr int choose_backend(const GraphView& graph, const Offers& offers, int node, auto refused) {
  const NodeView view = graph.view(node);
  const int pin = offers.pin_of(graph.declarations[node].hash);
  for (int entry = 0; entry < offers.entry_count; ++entry) {
    if (pin < 0 ? !offers.entries[entry].tried : entry != pin) continue;
    const Status answer = offers.of_node[node][entry].claim(view);
    if (answer.ok()) return offers.entries[entry].same_as;
    refused(offers.entries[entry].backend, answer.reason());
  }
  return -1;
}

constexpr const char* why_unassigned(const GraphView& graph, const Offers& offers, int node) {
  return offers.pin_of(graph.declarations[node].hash) < 0
             ? "no backend takes it"
             : "the backend that it is pinned to does not take it";
}

template <class Records>
constexpr Problem check_preferences(const Offers& offers) {
  if (offers.first_tried() < 0) return {"the list holds no backend that is defined"};
  for (int entry = 0; entry < offers.entry_count; ++entry) {
    const Preference& pin = offers.entries[entry];
    if (!pin.is_pin) continue;
    const int node = Records::links.names.find(pin.hash);
    if (node < 0 || Records::graph.declarations[node].kind != NodeKind::layer)
      return {"a pin names no layer of the graph:", -1, pin.node};
    if (!pin.defined) return {"is pinned to a backend that is not defined:", node, pin.backend};
    if (offers.entries[offers.pin_of(pin.hash)].same_as != pin.same_as)
      return {"is pinned to two backends", node};
  }
  return {};
}

template <class Model, class List>
struct AssignPass {
  using Records = Lowered<Model>;
  static constexpr Offers offers = OfferTable<typename Model::Layers, List>::offers;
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
    return {Records::problem.found() ? Records::problem : check_preferences<Records>(offers)};
  }

  static constexpr void advance(State& state, int node) {
    int& backend = state.backends[node] = -1;
    if (Records::graph.declarations[node].kind != NodeKind::layer) return;
    backend =
        choose_backend(Records::graph, offers, node, [&](const char*, const char*) { ++state.refusals; });
    if (backend < 0 && state.unassigned++ == 0) state.first_unassigned = node;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

// Gives each layer to the first backend in the preference list that takes it.
#pragma once

#include "ingot/graph/diagnosis.hpp"
#include "ingot/graph/records.hpp"

namespace ingot::inline INGOT_ISA {

// In order of preference.
template <class... Preferences>
struct Backends {};

namespace detail {

// An Implementation's decisions, as values.
struct Offer {
  const char* backend;
  Status (*claim)(const NodeView&);
  bool (*absorbs)(const NodeView* run, int length, const NodeView& next);
  bool folds_border;
};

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
  static constexpr Offer offer{Backend::name, &claim, &absorbs, requires {requires Own::folds_border;
}
};  // namespace detail
};  // namespace ingot::inline INGOT_ISA

template <class Layer, class... Preferences>
inline constexpr Offer layer_offers[sizeof...(Preferences) + 1] = {
    OfferFunctions<Preferences, Layer>::offer..., {}};

// Inputs, constants and outputs have no layer.
template <class... Preferences>
inline constexpr Offer layer_offers<void, Preferences...>[sizeof...(Preferences) + 1] = {};

// Every backend's offer for every node.
struct Offers {
  const Offer* const* of_node = nullptr;
  int backend_count = 0;
};

template <class Layers, class List>
struct OfferTable;

template <class Indices, class... Layers, class... Preferences>
struct OfferTable<IndexedTypes<Indices, Layers...>, Backends<Preferences...>> {
  static constexpr const Offer* of_node[sizeof...(Layers) + 1] = {layer_offers<Layers, Preferences...>...,
                                                                  nullptr};
  static constexpr Offers offers{of_node, sizeof...(Preferences)};
};

// The place in the preference list of the first backend that takes `node`, or -1.
constexpr int choose_backend(const GraphView& graph, const Offers& offers, int node) {
  const NodeView view = graph.view(node);
  for (int backend = 0; backend < offers.backend_count; ++backend) {
    if (offers.of_node[node][backend].claim(view).ok()) return backend;
  }
  return -1;
}

constexpr void append_refusals(Message& message, const GraphView& graph, const Offers& offers, int node) {
  for (int backend = 0; backend < offers.backend_count; ++backend) {
    const Offer& offer = offers.of_node[node][backend];
    message << "; " << offer.backend << ": " << offer.claim(graph.view(node)).reason();
  }
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

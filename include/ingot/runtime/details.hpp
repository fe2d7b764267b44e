// Makes a network's NetworkDetails. None of it is computed unless something asks for it.
#pragma once

#include "ingot/runtime/network.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail {

template <class Layer>
constexpr Describer describer_of() {
  if constexpr (std::is_void_v<Layer>) {
    return {};
  } else {
    return Describer::of(LayerFunctions<Layer>::rules);
  }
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

  static constexpr Filled<VertexPart, S::size.nodes> parts{
      [](VertexPart* items) { V::numbering.list_parts(DescriberTable<typename S::Layers>::of_node, items); }};
  static constexpr Filled<int, S::size.edges> tensors{[](int* items) {
    typename V::Edges edges;
    V::numbering.list_edges(edges.first, edges.sources, items);
  }};
  static constexpr Filled<VertexDetails, V::numbering.count> list{[](VertexDetails* items) {
    V::numbering.list_details(parts.items, V::edges.first, tensors.items, items);
  }};
  static constexpr NetworkDetails details{V::info, {list.items, std::size_t{V::numbering.count}}};
};

template <class Net>
struct DetailsOfNetwork;
template <class Model, class List, class... Policies>
struct DetailsOfNetwork<Network<Model, List, Policies...>>
    : DetailsOf<typename Configuration<Model, List, Policies...>::S> {};

}  // namespace detail

// `Net` is a Network type. No instance is needed.
template <class Net>
inline constexpr const NetworkDetails& network_details = detail::DetailsOfNetwork<Net>::details;

}  // namespace ingot::inline INGOT_ISA

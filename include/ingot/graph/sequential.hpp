// The short form of a graph that is one chain.
#pragma once

#include "ingot/graph/graph.hpp"

namespace ingot::inline INGOT_ISA {

// Names a layer of a Sequential. Those without a name are "layer0", "layer1", ... by position.
template <Name Id, class Layer>
struct Named {};

namespace detail {

using LinkName = Text<64>;

template <class Type>
struct Link {
  using Layer = Type;
  static constexpr LinkName name(int position) { return LinkName{} << "layer" << position; }
};

template <Name Id, class Type>
struct Link<Named<Id, Type>> {
  static_assert(sizeof(Id.text) <= 48, "a name in a Sequential has at most 47 characters");
  using Layer = Type;
  static constexpr LinkName name(int /*position*/) { return LinkName{} << Id.text; }
};

template <LinkName Id>
inline constexpr Name<Id.size() + 1> as_name{Id.data(), Id.size()};

template <TensorInfo Info>
struct TensorWith {
  static constexpr TensorInfo info = Info;
};

template <class InputTensor, class... Links>
struct Chain {
  static constexpr int length = sizeof...(Links);
  using LinkTable = TypeTable<Links...>;

  // Position 0 is the input. `places` lists what the graph declares: each layer's constants, then the layer.
  struct Layout {
    struct Place {
      int position = 0;
      int parameter = -1;
    };
    LinkName names[length + 1];
    Parameters parameters[length + 1];
    Place places[4 * length + 1];
    int place_count = 0;
    int position = 0;
    TensorInfo tensor = InputTensor::info;

    // After a mistake the shapes are stand-ins. Lowering finds the mistake again, and reports it.
    template <class L>
    constexpr int append() {
      const auto rules = rules_of<typename L::Layer>();
      names[position + 1] = L::name(position);
      ++position;
      if (!tensor.shape.valid()) tensor = {};
      const Parameters own = parameters[position] = detail::parameters(rules, tensor);
      bool valid = true;
      for (int i = 0; i < own.count; ++i) {
        places[place_count++] = {position, i};
        valid = valid && own.tensors[i].shape.valid();
      }
      places[place_count++] = {position, -1};
      const TensorInfo inputs[] = {tensor, own.tensors[0], own.tensors[1], own.tensors[2]};
      const int ids[] = {0, 1, 2, 3};
      if (valid) tensor = infer(rules, {inputs, ids, 1 + own.count}, 0).output;
      return position;
    }
  };

  static constexpr Layout layout = [] {
    Layout result{};
    result.names[0] << "input";
    [[maybe_unused]] const int positions[] = {0, result.template append<Links>()...};
    return result;
  }();
};

// Apart from Chain, because g++ copies an enclosing template's pack for every member that it instantiates.
template <class InputTensor, class C>
struct ChainGraph {
  using LinkTable = typename C::LinkTable;
  static constexpr int length = C::length;
  static constexpr const auto& layout = C::layout;

  static constexpr LinkName parameter_name(int position, int parameter) {
    return LinkName(layout.names[position]) << "." << layout.parameters[position].names[parameter];
  }

  template <int Position, int... Parameter>
  static auto node(std::integer_sequence<int, Parameter...>)
      -> Node<as_name<layout.names[Position]>, typename TypeAt<Position - 1, LinkTable>::Layer,
              as_name<layout.names[Position - 1]>, as_name<parameter_name(Position, Parameter)>...>;

  template <int Position, int Parameter>
  static auto declare() {
    constexpr Parameters own = layout.parameters[Position];
    if constexpr (Parameter < 0)
      return decltype(node<Position>(std::make_integer_sequence<int, own.count>{})){};
    else
      return Constant<as_name<parameter_name(Position, Parameter)>, TensorWith<own.tensors[Parameter]>>{};
  }

  template <int... Place>
  static auto graph(std::integer_sequence<int, Place...>)
      -> Graph<Input<"input", InputTensor>,
               decltype(declare<layout.places[Place].position, layout.places[Place].parameter>())...,
               Labelled<"output", Output<as_name<layout.names[length]>>>>;

  using Type = decltype(graph(std::make_integer_sequence<int, layout.place_count>{}));
};

}  // namespace detail

// The input is named "input". A layer with weights gets the constants "<layer>.weights" and "<layer>.bias".
template <class InputTensor, class... Layers>
using Sequential =
    typename detail::ChainGraph<InputTensor, detail::Chain<InputTensor, detail::Link<Layers>...>>::Type;

}  // namespace ingot::inline INGOT_ISA

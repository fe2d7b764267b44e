// The types that a model is written in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "ingot/core/layer.hpp"
#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// A layer type, as values. The command derives from it, and finds its options through `own`.
struct LayerRecord {
  const char* name;
  const char* family;
  bool has_weights;
  Traits traits;
  Inference (*infer)(Inputs, int output);
  std::int64_t (*macs)(const LayerRecord& own, Inputs, const TensorInfo& output);
  Status (*check_numbers)(Inputs, const OperandNumbers&);
};

template <class Layer>
struct LayerFunctions {
  static constexpr auto rules = rules_of<Layer>();
  static constexpr Inference infer(Inputs inputs, int output) { return detail::infer(rules, inputs, output); }
  static constexpr std::int64_t macs(const LayerRecord& /*own*/, Inputs inputs, const TensorInfo& output) {
    return detail::macs(rules, inputs, output);
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_numbers(rules, inputs, numbers);
  }
  static constexpr LayerRecord record{
      layer_name(rules), layer_family(rules), HasWeights<decltype(rules)>, traits(rules), &infer, &macs,
      &check_numbers};
};

// "conv", or "halves:1" for a node's second output.
struct Reference {
  const char* text = "";
  std::uint64_t hash = 0;
  int port = 0;  // -1 if what follows the colon is no number

  static constexpr Reference to(const char* text) {
    Reference reference{text, hash_name(text, ':')};
    while (*text != '\0' && *text != ':') ++text;
    if (*text == '\0') return reference;
    do {
      ++text;
      const bool digit = *text >= '0' && *text <= '9' && reference.port < max_elements / 10;
      reference.port = digit ? reference.port * 10 + (*text - '0') : -1;
    } while (reference.port >= 0 && text[1] != '\0');
    return reference;
  }
};

enum class NodeKind : std::uint8_t { input, constant, layer, output };

struct Declaration {
  NodeKind kind = NodeKind::input;
  const char* name = "";
  std::uint64_t hash = 0;
  bool has_colon = false;
  int input_count = 0;
  int output_count = 0;
  const Reference* inputs = nullptr;
  const TensorInfo* tensor = nullptr;  // of an input or a constant
  const LayerRecord* layer = nullptr;
  const char* label = "";
  const Reference* length = nullptr;  // of a node that is Within one

  [[nodiscard]] constexpr const char* type() const {
    if (kind == NodeKind::layer) return layer->name;
    return kind == NodeKind::input ? "Input" : kind == NodeKind::constant ? "Constant" : "Output";
  }
  [[nodiscard]] constexpr const char* family() const {
    return kind == NodeKind::layer ? layer->family : type();
  }

  static constexpr Declaration named(NodeKind kind, const char* name) {
    const std::uint64_t hash = hash_name(name);
    return {
        .kind = kind, .name = name, .hash = hash, .has_colon = hash != hash_name(name, ':'), .label = name};
  }
  static constexpr Declaration source(NodeKind kind, const char* name, const TensorInfo& tensor) {
    Declaration declaration = named(kind, name);
    declaration.output_count = 1;
    declaration.tensor = &tensor;
    return declaration;
  }
};

template <std::size_t Index, class T>
struct Indexed {};

// Picks from a pack by overload resolution, so that no template recurses.
template <class Indices, class... Types>
struct IndexedTypes;
template <std::size_t... Index, class... Types>
struct IndexedTypes<std::index_sequence<Index...>, Types...> : Indexed<Index, Types>... {};

template <std::size_t Index, class T>
T pick(const Indexed<Index, T>*);

template <class... Types>
using TypeTable = IndexedTypes<std::index_sequence_for<Types...>, Types...>;

template <std::size_t Index, class Table>
using TypeAt = decltype(pick<Index>(static_cast<const Table*>(nullptr)));

}  // namespace detail

template <Name Id, class TensorType>
struct Input {
  using Layer = void;
  static constexpr auto declaration =
      detail::Declaration::source(detail::NodeKind::input, Id.text, TensorType::info);
};

// Its values come from the weight source.
template <Name Id, class TensorType>
struct Constant {
  using Layer = void;
  static constexpr auto declaration =
      detail::Declaration::source(detail::NodeKind::constant, Id.text, TensorType::info);
};

template <Name Id, class LayerType, Name... Sources>
struct Node {
  using Layer = LayerType;
  static constexpr detail::Reference sources[sizeof...(Sources) + 1] = {
      detail::Reference::to(Sources.text)..., {}};
  static constexpr auto declaration = [] {
    auto node = detail::Declaration::named(detail::NodeKind::layer, Id.text);
    node.input_count = sizeof...(Sources);
    node.output_count = detail::output_count(detail::LayerFunctions<Layer>::rules);
    node.inputs = sources;
    node.layer = &detail::LayerFunctions<Layer>::record;
    return node;
  }();
};

template <Name Source>
struct Output {
  using Layer = void;
  static constexpr auto source = detail::Reference::to(Source.text);
  static constexpr detail::Declaration declaration{
      .kind = detail::NodeKind::output, .name = Source.text, .input_count = 1, .inputs = &source};
};

// Gives an Input, Constant, Node or Output the text that dot graphs and profiles show for it. Any text will
// do, and labels may repeat. Without this the label is the name, and an Output's is empty.
template <Name Label, class Declared>
struct Labelled {
  using Layer = typename Declared::Layer;
  static constexpr auto declaration = [] {
    detail::Declaration labelled = Declared::declaration;
    labelled.label = Label.text;
    return labelled;
  }();
};

// Says that only the start of a Node's output matters: so many entries of its first axis that is longer than
// 1 as the int32_t scalar `Count` holds. A kernel may leave the others undefined.
template <Name Count, class Declared>
struct Within {
  using Layer = typename Declared::Layer;
  static constexpr auto length = detail::Reference::to(Count.text);
  static constexpr auto declaration = [] {
    detail::Declaration limited = Declared::declaration;
    limited.length = &length;
    return limited;
  }();
};

// Any acyclic graph, in any order. A model derives from it, and may add `numbers`.
template <class... Nodes>
struct Graph {
  static constexpr int node_count = sizeof...(Nodes);
  static constexpr detail::Declaration declarations[node_count + 1] = {Nodes::declaration..., {}};
  using Layers = detail::TypeTable<typename Nodes::Layer...>;
};

}  // namespace ingot::inline INGOT_ISA

// A network with every layer's options and tensors, for dot graphs and the profiler's details.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/graph/network_info.hpp"
#include "ingot/text/attributes.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

struct Describer {
  const void* rules = nullptr;
  void (*function)(const void* rules, Inputs, Attributes&) = nullptr;
  Clamp activation = Clamp::none;  // that the layer applies as an option of its own

  // `rules` must outlive the result.
  template <class Rules>
  static constexpr Describer of(const Rules& rules) {
    Describer result;
    if constexpr (requires(Attributes& attributes) { rules.describe(Inputs{}, attributes); })
      result = {&rules, &describe_as<Rules>};
    if constexpr (requires { Clamp{rules.activation}; }) result.activation = rules.activation;
    return result;
  }

  void describe(Inputs inputs, Attributes& attributes) const {
    if (function != nullptr) function(rules, inputs, attributes);
  }

 private:
  template <class Rules>
  [[gnu::cold]] static void describe_as(const void* rules, Inputs inputs, Attributes& attributes) {
    static_cast<const Rules*>(rules)->describe(inputs, attributes);
  }
};

// One node of a vertex.
struct VertexPart {
  const char* label = "";
  const char* type = "";
  Inputs inputs{};
  bool has_weights = false;
  Describer describer{};
};

struct VertexDetails {
  std::span<const VertexPart> parts;  // the main one, then those that are fused with it
  Inputs edges{};                     // the tensor on each of the vertex's sources
  std::span<const TensorInfo> outputs;
};

}  // namespace detail

struct NetworkDetails {
  NetworkInfo info;
  std::span<const detail::VertexDetails> vertices;
};

}  // namespace ingot::inline INGOT_ISA

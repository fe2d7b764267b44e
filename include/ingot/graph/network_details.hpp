// A network with every layer's options and tensors, for dot graphs and the profiler's details.
#pragma once

#include "ingot/core/attributes.hpp"
#include "ingot/core/layer.hpp"
#include "ingot/graph/network_info.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

struct Describer {
  void (*describe)(Inputs, Attributes&) = nullptr;
  Clamp activation = Clamp::none;  // that the layer applies as an option of its own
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

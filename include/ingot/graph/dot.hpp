// A network as a Graphviz graph, in the format of Arm NN's SerializeToDot.
#pragma once

#include "ingot/graph/network_details.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// The lines of one node's record.
class DotRecord final : public Attributes {
 public:
  explicit DotRecord(const TextWriter& out) : out_(out) {}

  void escape(std::string_view text) const {
    each_character(text, [&](std::string_view one) {
      constexpr std::string_view special = "\"\\{}|<>";
      out_ << (special.find(one) == std::string_view::npos ? "" : "\\")
           << (is_control(one) ? "?"
               : one == "&"    ? "&amp;"
                               : one);
    });
  }

  void add(std::string_view key, std::string_view value) override {
    escape(key);
    out_ << " : ";
    escape(value);
    out_ << "\\l";
  }

  void add_activation(const VertexPart& part) {
    if (part.describer.activation == Clamp::none) return;
    add("Fused", "Activation");
    activation(part.describer.activation);
  }

 private:
  TextWriter out_;
};

[[gnu::cold]] inline void write_dot_node(const Vertex& vertex, std::span<const VertexPart> parts,
                                         const TextWriter& out) {
  DotRecord record(out);
  const VertexPart& main_part = parts.front();
  out << "    " << vertex.guid << " [label=\"{";
  record.escape(vertex.type);
  out << "|";
  main_part.describer.describe(main_part.inputs, record);
  record("Guid", vertex.guid);
  if (main_part.label[0] != '\0') record.add("LayerName", main_part.label);
  record.add("LayerType", vertex.type);
  record.add("BackendID", vertex.backend);
  record.add_activation(main_part);
  for (const VertexPart& part : parts.subspan(1)) {
    record("Fused", part.type, part.label[0] == '\0' ? "" : " ", part.label);
    part.describer.describe(part.inputs, record);
    record.add_activation(part);
  }
  out << "}\"];\n";
}

}  // namespace detail

[[gnu::cold]] inline void write_dot(const TextWriter& out, const NetworkDetails& network) {
  const std::span<const Vertex> vertices = network.info.vertices;
  out << "digraph Optimized {\n    node [shape=\"record\"];\n"
         "    edge [fontsize=8 fontcolor=\"blue\" fontname=\"arial-bold\"];\n";
  for (std::size_t i = 0; i < vertices.size(); ++i)
    detail::write_dot_node(vertices[i], network.vertices[i].parts, out);
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    for (int edge = 0; const int source : vertices[i].sources) {
      out << "    " << vertices[static_cast<std::size_t>(source)].guid << " -> " << vertices[i].guid
          << " [label=< " << network.vertices[i].edges[edge++].shape << " >];\n";
    }
  }
  out << "}\n";
}

}  // namespace ingot::inline INGOT_ISA

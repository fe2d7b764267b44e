// The result of backend assignment, as a constant that can be examined whether or not it succeeded.
#pragma once

#include <span>
#include <string_view>

#include "ingot/passes/assign_backends.hpp"

namespace ingot::inline INGOT_ISA {

enum class Severity : std::uint8_t { warning, error };

// A backend's refusal is a warning. An error has no backend, and no node if it is about the whole model.
struct Diagnostic {
  Severity severity = Severity::error;
  const char* node = "";
  const char* type = "";
  const char* backend = "";
  const char* reason = "";

  [[nodiscard]] constexpr Text<512> text() const {
    Text<512> line;
    if (node[0] != '\0') line << "node `" << node << "` (" << type << "): ";
    if (backend[0] != '\0') line << backend << " does not take it: ";
    return line << reason;
  }
};

struct AssignedNode {
  const char* name = "";  // of an output, its label
  const char* type = "";
  const char* backend = "";  // empty if it has none
};

struct Assignment {
  // The nodes are in the graph's order. An input or a constant is on the backend of its first reader, and an
  // output is on the first backend of the list.
  std::span<const AssignedNode> nodes;
  std::span<const Diagnostic> diagnostics;

  // Whether a Network can be made.
  [[nodiscard]] constexpr bool ok() const {
    bool failed = false;
    for (const Diagnostic& diagnostic : diagnostics)
      failed = failed || diagnostic.severity == Severity::error;
    return !failed;
  }

  // Empty if there is no such node, or it has no backend.
  [[nodiscard]] constexpr std::string_view backend_of(std::string_view name) const {
    for (const AssignedNode& node : nodes) {
      if (name == node.name) return node.backend;
    }
    return {};
  }
};

namespace detail {

// Writes each node with its backend to `list`. `backends` is null if no assignment could be tried.
constexpr void name_backends(const GraphView& graph, const Capabilities& capabilities, const int* backends,
                             AssignedNode* list) {
  const int count = graph.size.nodes;
  const bool tried = backends != nullptr;
  for (int node = 0; node < count; ++node) {
    const Declaration& declared = graph.declarations[node];
    list[node] = {declared.kind == NodeKind::output ? declared.label : declared.name, declared.type()};
    const int entry = !tried                             ? -1
                      : declared.kind == NodeKind::layer ? backends[node]
                                                         : capabilities.first_tried();
    if (entry >= 0) list[node].backend = capabilities.entries[entry].backend;
  }
  for (int item = tried ? count - 1 : -1; item >= 0; --item) {
    const int reader = graph.order[item];
    if (graph.declarations[reader].kind != NodeKind::layer) continue;
    for (int i = 0; i < graph.declarations[reader].input_count; ++i) {
      const int source = graph.uses[graph.source(reader, i)].producer;
      if (graph.declarations[source].kind != NodeKind::layer) list[source].backend = list[reader].backend;
    }
  }
}

template <class Model, class List>
struct Assigned {
  using Pass = AssignPass<Model, List>;
  static constexpr const GraphView& graph = Pass::Records::graph;
  static constexpr const typename Pass::State& state = result_of<Pass>;
  static constexpr int count = Pass::count;
  static constexpr bool tried = !state.problem.found();

  struct Nodes {
    AssignedNode list[count + 1];
  };

  static constexpr Nodes nodes = [] {
    Nodes result{};
    name_backends(graph, Pass::capabilities, tried ? state.backends : nullptr, result.list);
    return result;
  }();

  static constexpr Message mistake = explain(state.problem, graph);

  struct Report {
    struct State {
      Problem problem;  // never: it only lets this run in stages
      Diagnostic list[state.refusals + state.unassigned + 1];
      std::size_t size = 0;
    };
    static constexpr int count = tried && state.refusals > 0 ? Pass::count : 0;

    static constexpr State start() {
      State report{};
      if (tried) return report;
      const AssignedNode at = state.problem.node < 0 ? AssignedNode{} : nodes.list[state.problem.node];
      const char* name = state.problem.node < 0 ? "" : graph.declarations[state.problem.node].name;
      report.list[report.size++] = {Severity::error, name, at.type, "", mistake.data()};
      return report;
    }

    static constexpr void advance(State& report, int node) {
      if (graph.declarations[node].kind != NodeKind::layer) return;
      const auto add = [&](Severity severity, const char* backend, const char* reason) {
        report.list[report.size++] = {severity, nodes.list[node].name, nodes.list[node].type, backend,
                                      reason};
      };
      const auto warn = [&](const char* backend, const char* reason) {
        add(Severity::warning, backend, reason);
      };
      if (choose_backend(graph, Pass::capabilities, node, warn) < 0)
        add(Severity::error, "", why_unassigned(graph, Pass::capabilities, node));
    }
  };

  static constexpr Assignment value{{nodes.list, std::size_t{count}},
                                    {result_of<Report>.list, result_of<Report>.size}};
};

}  // namespace detail

template <class Model, class BackendList>
inline constexpr Assignment assignment = detail::Assigned<Model, BackendList>::value;

}  // namespace ingot::inline INGOT_ISA

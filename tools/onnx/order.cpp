#include "onnx/order.hpp"

namespace ingot::tool::onnx {

// NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth
std::set<std::string> captured_by(const FileGraph& graph) {
  std::set<std::string> names;
  for (const ValueInfo& output : graph.outputs) names.insert(output.name);
  for (const FileNode& node : graph.nodes) {
    names.insert(node.inputs.begin(), node.inputs.end());
    for (const auto& [key, attribute] : node.attributes) {
      if (attribute.graph) names.merge(captured_by(*attribute.graph));
    }
  }
  names.erase("");
  for (const FileNode& node : graph.nodes) {
    for (const std::string& output : node.outputs) names.erase(output);
  }
  for (const ValueInfo& input : graph.inputs) names.erase(input.name);
  for (const FileTensor& initializer : graph.initializers) names.erase(initializer.name);
  return names;
}

void sort_nodes(FileGraph& graph) {
  std::map<std::string_view, int> producers;
  for (int position = 0; FileNode & node : graph.nodes) {
    node.position = position++;
    for (const std::string& output : node.outputs) producers.try_emplace(output, node.position);
  }
  producers.erase("");
  std::vector<std::vector<int>> awaited(graph.nodes.size());
  for (const FileNode& node : graph.nodes) {
    std::set<std::string> read(node.inputs.begin(), node.inputs.end());
    for (const auto& [key, attribute] : node.attributes) {
      if (attribute.graph) read.merge(captured_by(*attribute.graph));
    }
    for (const std::string& name : read) {
      if (const auto found = producers.find(name); found != producers.end())
        awaited[node.position].push_back(found->second);
    }
  }
  // Depth first. A cycle is left for the importer, which meets a name that has no value yet.
  std::vector<FileNode> sorted;
  std::vector<bool> entered(graph.nodes.size());
  std::vector<int> path;
  const auto enter = [&](int node) {
    if (!entered[node]) path.push_back(node);
    entered[node] = true;
  };
  for (int root = 0; root < std::ssize(graph.nodes); ++root) {
    for (enter(root); !path.empty();) {
      if (std::vector<int>& rest = awaited[path.back()]; rest.empty()) {
        sorted.push_back(std::move(graph.nodes[path.back()]));
        path.pop_back();
      } else {
        enter(rest.back());
        rest.pop_back();
      }
    }
  }
  graph.nodes = std::move(sorted);
}

}  // namespace ingot::tool::onnx

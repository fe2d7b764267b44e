#include "onnx/outline.hpp"

#include <bit>

#include "format.hpp"

namespace ingot::tool::onnx {
namespace {

// NOLINTBEGIN(misc-no-recursion): graphs nest no deeper than the parser allows
class Outline {
 public:
  std::string text;

  void add_graph(const FileGraph& graph) {
    for (const ValueInfo& input : graph.inputs) {
      if (std::ranges::count(graph.initializers, input.name, &FileTensor::name) == 0)
        text += cat("input ", define(input.name), " ", input.element, " ", join(input.dims), ";");
    }
    for (const FileTensor& tensor : graph.initializers) constants_[tensor.name] = &tensor;
    for (const FileNode& node : graph.nodes) add_node(node);
    for (const ValueInfo& output : graph.outputs) text += cat("output ", operand(output.name, true), ";");
  }

 private:
  std::size_t define(const std::string& name) {
    return places_.insert_or_assign(name, count_++).first->second;
  }

  // A few integers of 32 bits or more are axes, sizes or indices, unless they are a quantized bias.
  static std::string describe(const FileTensor& tensor, bool may_be_setting) {
    constexpr int int32_element = 6;
    constexpr int int64_element = 7;
    std::string own = cat("constant ", tensor.element, " ", join(tensor.dims));
    const std::size_t size = tensor.element == int32_element ? 4 : tensor.element == int64_element ? 8 : 0;
    if (!may_be_setting || size == 0 || tensor.raw.size() > 12 * size || tensor.integers.size() > 12)
      return own;
    Integers values = tensor.integers;
    for (std::size_t at = 0; at + size <= tensor.raw.size(); at += size) {
      std::int64_t& value =
          values.emplace_back(static_cast<std::int8_t>(tensor.raw[at + size - 1]) < 0 ? -1 : 0);
      std::memcpy(&value, tensor.raw.data() + at, size);
    }
    return cat(own, " = ", join(values));
  }

  [[nodiscard]] std::string operand(const std::string& name, bool may_be_setting) const {
    if (const auto found = constants_.find(name); found != constants_.end())
      return describe(*found->second, may_be_setting);
    const auto found = places_.find(name);
    return found == places_.end() ? "none" : cat(found->second);
  }

  void add_node(const FileNode& node) {
    if (node.type == "Constant" && !node.outputs.empty() && node.attributes.contains("value")) {
      if (const std::optional<FileTensor>& tensor = node.attributes.at("value").tensor) {
        constants_[node.outputs[0]] = &*tensor;
        text += "Constant;";
        return;
      }
    }
    text += cat(node.domain == "ai.onnx" ? "" : node.domain, " ", node.type, "(");
    for (const std::string& input : node.inputs)
      text += operand(input, node.type.find("Linear") == std::string::npos) + ";";
    for (const auto& [name, attribute] : node.attributes) {
      text += cat(name, "=", join(attribute.integers), join(attribute.strings), attribute.reference);
      for (const float value : attribute.floats)
        text += node.type == "Constant" ? " ?" : cat(" ", std::bit_cast<std::uint32_t>(value));
      if (attribute.tensor) text += describe(*attribute.tensor, true);
      if (attribute.graph) add_graph(*attribute.graph);
      text += ';';
    }
    for (const std::string& output : node.outputs)
      text += output.empty() ? ")none" : cat(")", define(output));
  }

  std::map<std::string, const FileTensor*> constants_;
  std::map<std::string, std::size_t> places_;
  std::size_t count_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string outline(const File& file) {
  Outline own;
  own.text = cat("ONNX ", file.opset, ";");
  own.add_graph(file.graph);
  for (const auto& [key, function] : file.functions) own.add_graph(function.body);
  return std::move(own.text);
}

}  // namespace ingot::tool::onnx

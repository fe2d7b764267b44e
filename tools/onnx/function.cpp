// The functions that a model defines for itself. Each call adds the body's nodes.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

struct Call {
  std::map<std::string, Attribute> attributes;
  std::set<std::string> absent_inputs;

  // Puts the caller's attributes in place of the references to them, and drops the inputs that it left out.
  // NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth
  [[nodiscard]] FileGraph bound(FileGraph graph) const {
    for (FileNode& node : graph.nodes) {
      Budget::spend_operator();
      std::ranges::replace_if(
          node.inputs, [&](const auto& name) { return absent_inputs.contains(name); }, "");
      std::erase_if(node.attributes, [&](const auto& own) {
        return !own.second.reference.empty() && !attributes.contains(own.second.reference);
      });
      for (auto& [name, attribute] : node.attributes) {
        if (!attribute.reference.empty())
          attribute = attributes.at(attribute.reference);
        else if (attribute.graph)
          attribute.graph = std::make_shared<FileGraph>(bound(*attribute.graph));
      }
    }
    return graph;
  }
};

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): it limits the depth
void call_function(Context& c, const FileFunction& function) {
  require(c.input_count() <= std::ssize(function.body.inputs) &&
              c.output_count() <= std::ssize(function.body.outputs),
          "it has more inputs or outputs than its function");
  Source source = c.scope.source;
  source.opset = function.opset;
  Budget::check_nesting(++source.calls);
  Call call{c.node.attributes, {}};
  call.attributes.insert(function.defaults.begin(), function.defaults.end());
  Ids arguments;
  for (int position = 0; const ValueInfo& input : function.body.inputs) {
    if (!c.has_input(position)) call.absent_inputs.insert(input.name);
    arguments.push_back(c.has_input(position) ? c.input(position) : scalar(c.b, 0));
    ++position;
  }
  const FileGraph body = call.bound(function.body);
  Scope inner(source, body, c.b);
  for (int i = 0; i < c.input_count(); ++i)
    inner.set_precision(body.inputs[i].name, c.scope.precision(c.node.inputs[i]));
  c.give_all(inner.run(arguments));
  for (int i = 0; i < c.output_count(); ++i)
    c.scope.set_precision(c.node.outputs[i], inner.precision(body.outputs[i].name));
}

}  // namespace ingot::tool::onnx

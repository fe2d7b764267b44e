#include "plan/ports.hpp"

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

std::vector<PortInfo> ports_of(const Model& model, const std::vector<Port>& ports, const char* kind) {
  std::vector<PortInfo> list;
  for (const Port& port : ports) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    list.push_back({kind, port.label.empty() ? tensor.name : port.label, tensor.info, tensor.scale,
                    tensor.zero_point, port.lengths, port.range});
  }
  return list;
}

}  // namespace

Ports ports_of(const Model& model) {
  return {ports_of(model, model.inputs, "input"), ports_of(model, model.outputs, "output")};
}

void check_pins(const Placement& placement, const Model& model) {
  for (const auto& [node, backend] : placement.pins) {
    if (std::ranges::count(model.nodes, node, &ModelNode::name) == 0)
      throw Error(
          cat("--pin: the model has no layer '", printable(node), "'; `ingot inspect` lists the layers"));
  }
}

}  // namespace ingot::tool

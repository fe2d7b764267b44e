#include "model/model.hpp"

#include <algorithm>
#include <set>

namespace ingot::tool {

std::vector<int> declared_tensors(const Model& model) {
  std::vector<int> order;
  std::set<int> seen;
  const auto declare = [&](int id) {
    if (seen.insert(id).second) order.push_back(id);
  };
  for (const Port& input : model.inputs) declare(input.tensor);
  for (const ModelNode& node : model.nodes) {
    std::ranges::for_each(node.inputs, declare);
    std::ranges::for_each(node.outputs, declare);
  }
  for (const Port& output : model.outputs) declare(output.tensor);
  return order;
}

std::size_t weight_bytes(const Model& model) {
  std::size_t bytes = 0;
  for (const int id : declared_tensors(model)) bytes += model.tensor(id).values.size();
  return bytes;
}

}  // namespace ingot::tool

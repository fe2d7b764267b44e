#include "plan/records.hpp"

#include <numeric>

namespace ingot::tool {

using detail::Declaration;
using detail::NodeKind;

Records::Records(const Model& model) : model_(&model), place_of_(model.tensors.size(), -1) {
  for (const Port& input : model.inputs) {
    Declaration declaration = Declaration::named(NodeKind::input, model.tensor(input.tensor).name.c_str());
    if (!input.label.empty()) declaration.label = input.label.c_str();
    declare(declaration, {}, {input.tensor});
  }
  const auto macs = [](const detail::LayerRecord& own, Inputs inputs, const TensorInfo& output) {
    return std::visit([&](const auto& options) { return detail::macs(options, inputs, output); },
                      *static_cast<const BoundLayer&>(own).layer);
  };
  for (const ModelNode& node : model.nodes) {
    for (const int input : node.inputs) declare_constant(input);
    // The importer has inferred the shapes, and checked the numbers.
    const auto record = [&]<class Options>(const Options& options) {
      return detail::LayerRecord{detail::layer_name(options),
                                 detail::layer_family(options),
                                 detail::HasWeights<Options>,
                                 detail::traits(options),
                                 nullptr,
                                 macs,
                                 nullptr};
    };
    Declaration declaration = Declaration::named(NodeKind::layer, node.name.c_str());
    declaration.layer = &layers_.emplace_back(BoundLayer{std::visit(record, node.layer), &node.layer});
    declare(declaration, node.inputs, node.outputs);
    if (node.length >= 0)
      uses_[nodes_.back().length = place_of_[node.length]].use_count += 2;  // as in graph/lower.hpp
  }
  for (const Port& output : model.outputs) {
    declare_constant(output.tensor);
    output_nodes_.push_back(static_cast<int>(declarations_.size()));
    declare({.kind = NodeKind::output,
             .name = model.tensor(output.tensor).name.c_str(),
             .label = output.label.c_str()},
            {output.tensor}, {});
  }
  identity_.resize(std::max(declarations_.size(), tensors_.size()));
  std::iota(identity_.begin(), identity_.end(), 0);
  graph = {detail::measure(declarations_.data(), static_cast<int>(declarations_.size())),
           declarations_.data(),
           nodes_.data(),
           sources_.data(),
           uses_.data(),
           identity_.data(),
           tensors_.data(),
           output_nodes_.data()};
}

const Layer* Records::layer(int node) const {
  const auto* bound = static_cast<const BoundLayer*>(declarations_[node].layer);
  return bound == nullptr ? nullptr : bound->layer;
}

void Records::declare(const Declaration& declaration, const std::vector<int>& inputs,
                      const std::vector<int>& outputs) {
  const auto node = static_cast<int>(declarations_.size());
  Declaration& own = declarations_.emplace_back(declaration);
  own.input_count = static_cast<int>(inputs.size());
  own.output_count = static_cast<int>(outputs.size());
  nodes_.push_back({static_cast<int>(sources_.size()), static_cast<int>(tensors_.size())});
  for (const int id : inputs) {
    detail::TensorRecord& use = uses_[sources_.emplace_back(place_of_[id])];
    ++use.use_count;
    use.last_user = node;
  }
  for (const int id : outputs) {
    place_of_[id] = static_cast<int>(tensors_.size());
    tensors_.push_back(model_->tensor(id).info);
    numbers_.push_back(model_->tensor(id).numbers());
    uses_.push_back({node});
  }
}

void Records::declare_constant(int id) {
  if (place_of_[id] < 0)
    declare(Declaration::named(NodeKind::constant, model_->tensor(id).name.c_str()), {}, {id});
}

}  // namespace ingot::tool

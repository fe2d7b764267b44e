#include "rewrite/specialize.hpp"

#include <algorithm>
#include <map>

#include "model/folding.hpp"
#include "model/report.hpp"
#include "rewrite/prune.hpp"

namespace ingot::tool {
namespace {

bool keeps_scales(const Model& model, const ModelNode& node) {
  const ModelTensor& input = model.tensor(node.inputs[0]);
  const ModelTensor& output = model.tensor(node.outputs[0]);
  return input.info == output.info && input.scaling() == output.scaling();
}

bool is_identity(const Model& model, const ModelNode& node) {
  const auto* conversion = node.as<ConvertOptions>();
  return conversion != nullptr && conversion->rounding == Rounding::in_float && keeps_scales(model, node);
}

bool rescales_needlessly(const Model& model, const ModelNode& node) {
  const auto* pool = node.as<PoolOptions<Pooling::average, 2>>();
  return pool != nullptr && pool->rescales &&
         model.tensor(node.inputs[0]).scaling() == model.tensor(node.outputs[0]).scaling();
}

// Returns the node's output as a constant, if it only moves the elements of constants, and is worth storing.
std::optional<ModelTensor> folded(const Model& model, const ModelNode& node) {
  std::vector<const ModelTensor*> inputs;
  inputs.reserve(node.inputs.size());
  for (const int id : node.inputs) inputs.push_back(&model.tensor(id));
  if (node.outputs.size() != 1 || inputs.empty() || !traits_of(node.layer).keeps_quantization ||
      !std::ranges::all_of(inputs, &ModelTensor::is_constant))
    return std::nullopt;
  ModelTensor output = model.tensor(node.outputs[0]);
  output.inherits_quantization = false;
  try {
    fold(node.layer, inputs, output);
  } catch (const Refusal&) {
    return std::nullopt;  // the run reports it
  }
  return output.is_constant() ? std::optional(std::move(output)) : std::nullopt;
}

}  // namespace

bool can_specialize(const Model& model) {
  const auto changes = [&](const ModelNode& node) {
    return is_identity(model, node) || rescales_needlessly(model, node) || folded(model, node).has_value();
  };
  return model.level >= portable_level &&
         (std::ranges::any_of(model.nodes, changes) || has_idle_channels(model));
}

void specialize(Model& model, IdleChannels idle) {
  if (model.level < portable_level) return;
  std::map<int, int> replaced;
  const auto update = [&](int& id) {
    if (const auto found = replaced.find(id); found != replaced.end()) id = found->second;
  };
  std::vector<ModelNode> kept;
  for (ModelNode& node : model.nodes) {
    std::ranges::for_each(node.inputs, update);
    if (is_identity(model, node)) {
      replaced[node.outputs[0]] = node.inputs[0];
    } else if (std::optional<ModelTensor> constant = folded(model, node)) {
      model.tensors[node.outputs[0]] = std::move(*constant);
    } else {
      if (rescales_needlessly(model, node)) {
        std::get<PoolOptions<Pooling::average, 2>>(node.layer).rescales = false;
        model.tensors[node.outputs[0]].inherits_quantization = true;
      }
      kept.push_back(std::move(node));
    }
  }
  for (Port& output : model.outputs) update(output.tensor);
  model.nodes = std::move(kept);
  if (idle == IdleChannels::removed) remove_idle_channels(model);
  apply_tuning(model);  // some layers have other shapes now
}

}  // namespace ingot::tool

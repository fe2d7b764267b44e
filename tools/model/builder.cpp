#include "model/builder.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "format.hpp"

namespace ingot::tool {
namespace {

void require_valid_quantization(const ModelTensor& tensor) {
  const Status status = detail::check_quantization(tensor.info.type, tensor.quantization());
  if (!status.ok()) throw Refusal{cat("a ", name_of(tensor.info.type), " tensor ", status.reason())};
}

}  // namespace

ModelBuilder::Operands::Operands(const Model& model, const std::vector<int>& inputs,
                                 const std::vector<ModelTensor>& outputs)
    : input_count_(static_cast<int>(inputs.size())), ids_(inputs.size() + outputs.size()) {
  if (inputs.empty()) throw Refusal{"has no input"};
  std::iota(ids_.begin(), ids_.end(), 0);
  for (const int input : inputs) {
    infos_.push_back(model.tensor(input).info);
    numbers_.emplace_back("", model.tensor(input).quantization());
  }
  for (const ModelTensor& output : outputs) numbers_.emplace_back("", output.quantization());
}

void ModelBuilder::Operands::require(Status status) const {
  if (status.ok()) return;
  std::vector<std::string> described;
  described.reserve(infos_.size());
  for (const TensorInfo& info : infos_) described.push_back(describe(info));
  throw Refusal{status.reason(), join(described)};
}

std::string ModelBuilder::unique_name(std::string_view wanted) {
  std::string base(wanted.substr(0, 40));
  std::ranges::replace_if(
      base, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '.'); }, '_');
  if (base.empty()) base = "tensor";
  std::string name = base;
  while (!names_.insert(name).second)
    name = cat(base, "_", names_.size(), name == base ? "" : name.substr(base.size()));
  return name;
}

int ModelBuilder::add_tensor(ModelTensor tensor) {
  require_valid_quantization(tensor);
  return add_placeholder(std::move(tensor));
}

int ModelBuilder::add_placeholder(ModelTensor tensor) {
  model_.tensors.push_back(std::move(tensor));
  return static_cast<int>(model_.tensors.size()) - 1;
}

void ModelBuilder::accept(const Operands& operands, const Inference& inference, const Traits& traits,
                          ModelTensor& output) {
  operands.require(inference.status);
  if (inference.output.type != output.info.type) {
    operands.require(
        cat("it cannot give a ", name_of(output.info.type), " output from these inputs").c_str());
  }
  output.info = inference.output;
  require_valid_quantization(output);
  output.inherits_quantization = traits.keeps_quantization;
  const Quantization input = operands.numbers().input();
  if (traits.keeps_quantization && (input.scale != output.scale || input.zero_point != output.zero_point)) {
    operands.require("the output must have the input's scale and zero point");
  }
}

std::vector<int> ModelBuilder::append(const std::string& name, std::string layer,
                                      const std::vector<int>& inputs, std::vector<ModelTensor> outputs) {
  ModelNode node{name, std::move(layer), inputs, {}};
  for (ModelTensor& output : outputs) {
    output.name = outputs.size() == 1 ? name : cat(name, ":", node.outputs.size());
    node.outputs.push_back(add_placeholder(std::move(output)));
  }
  return model_.nodes.emplace_back(std::move(node)).outputs;
}

Model ModelBuilder::finish(std::vector<Port> inputs, std::vector<Port> outputs) && {
  std::set<int> needed;
  for (const Port& output : outputs) needed.insert(output.tensor);
  std::vector<ModelNode> kept;
  std::ranges::reverse(model_.nodes);
  for (ModelNode& node : model_.nodes) {
    if (std::ranges::none_of(node.outputs, [&](int tensor) { return needed.contains(tensor); })) continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  return {std::move(model_.tensors), std::move(kept), std::move(inputs), std::move(outputs)};
}

}  // namespace ingot::tool

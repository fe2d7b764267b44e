#include "model/builder.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <ranges>
#include <set>

#include "model/folding.hpp"
#include "model/spelling.hpp"
#include "model/symbolic.hpp"
#include "model/varying.hpp"

namespace ingot::tool {
namespace {

void require_valid_quantization(const ModelTensor& tensor) {
  const Status status = detail::check_quantization(tensor.info.type, tensor.quantization());
  if (!status.ok()) throw Refusal{cat("a ", name_of(tensor.info.type), " tensor ", status.reason())};
}

// A node's tensors in the form that layers take them.
class Operands {
 public:
  Operands(const std::vector<const ModelTensor*>& inputs, int output_count)
      : input_count_(static_cast<int>(inputs.size())), ids_(inputs.size() + output_count) {
    std::iota(ids_.begin(), ids_.end(), 0);
    for (const ModelTensor* input : inputs) {
      infos_.push_back(input->info);
      numbers_.push_back(input->numbers());
    }
    require(std::ranges::any_of(inputs, &ModelTensor::is_empty) ? "an input has no elements" : "");
  }

  void add_output(const ModelTensor& output) {
    numbers_.emplace_back("", Quantization{output.scale, output.zero_point});
  }
  [[nodiscard]] Inputs inputs() const { return {infos_.data(), ids_.data(), input_count_}; }
  [[nodiscard]] OperandNumbers numbers() const {
    return {numbers_.data(), ids_.data(), ids_.data(), input_count_};
  }

  void require(Status status) const {
    if (status.ok()) return;
    std::vector<std::string> described;
    described.reserve(infos_.size());
    for (const TensorInfo& info : infos_) described.push_back(describe(info));
    throw Refusal{status.reason(), join(described)};
  }

 private:
  int input_count_;
  std::vector<TensorInfo> infos_;
  std::vector<Numbers> numbers_;
  std::vector<int> ids_;
};

std::vector<ModelTensor> infer_outputs(const Layer& layer, const std::vector<const ModelTensor*>& inputs,
                                       const std::vector<Scaling>& scalings) {
  const int count = std::visit([](const auto& options) { return detail::output_count(options); }, layer);
  const Traits traits = traits_of(layer);
  require(!inputs.empty() || traits.is_variable, "it has no input");
  require(count <= 1 << 16, "it has too many outputs");
  Operands operands(inputs, count);
  std::vector<ModelTensor> outputs(count);
  for (int i = 0; ModelTensor & output : outputs) {
    const Inference inference =
        std::visit([&](const auto& options) { return detail::infer(options, operands.inputs(), i); }, layer);
    operands.require(inference.status);
    output.info = inference.output;
    output.inherits_quantization = traits.keeps_quantization;
    const bool is_given = !traits.keeps_quantization && i < std::ssize(scalings) && scalings[i] != Scaling{};
    if (is_quantized(output.info.type) && (is_given || !inputs.empty()))
      static_cast<Scaling&>(output) = is_given ? scalings[i] : inputs[0]->scaling();
    require_valid_quantization(output);
    operands.add_output(output);
    ++i;
  }
  operands.require(std::visit(
      [&](const auto& options) {
        return detail::check_numbers(options, operands.inputs(), operands.numbers());
      },
      layer));
  return outputs;
}

// Integers of 32 bits or more are indices, and a few numbers are settings.
bool holds_weights(const ModelTensor& tensor) {
  return !tensor.follows_shapes && tensor.info.shape.elements() > 12 &&
         !detail::is_one_of(tensor.info.type, ElementType::int32, ElementType::int64, ElementType::boolean);
}

// Gives each name that is asked for, or one close to it that nothing else has.
class Names {
 public:
  std::string take(std::string_view wanted) {
    std::string base(wanted.substr(0, 48));
    std::ranges::replace_if(
        base, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '.'); }, '_');
    std::string name = base;
    while (!taken_.insert(name).second) name = cat(base, "_", ++repeats_[base] + 1);
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

// Of the nodes that one operator became, those that compute get its name first.
void give_names(Model& model) {
  Names names;
  for (const Port& input : model.inputs)
    model.tensors[input.tensor].name = names.take(model.tensor(input.tensor).name);
  for (const int turn : {0, 1, 2}) {
    for (ModelNode& node : model.nodes) {
      const bool is_helper = node.as<ReshapeOptions>() != nullptr || node.as<TransposeOptions>() != nullptr ||
                             node.as<ConvertOptions>() != nullptr || node.as<CastOptions>() != nullptr;
      // A conversion has a scale of its own, so its name must not depend on views that other sizes leave out.
      const bool is_last = model.level >= portable_level && node.as<ConvertOptions>() == nullptr;
      if (turn != (!is_helper ? 0 : is_last ? 2 : 1)) continue;
      node.name = names.take(node.name);
      for (int i = 0; const int output : node.outputs)
        model.tensors[output].name = node.outputs.size() == 1 ? node.name : cat(node.name, ":", i++);
    }
  }
  // Not by id: that is the order of a call's arguments, in which compilers differ.
  for (const int id : declared_tensors(model)) {
    ModelTensor& tensor = model.tensors[id];
    if (!tensor.values.empty()) tensor.name = names.take(tensor.name);
  }
}

}  // namespace

Traits traits_of(const Layer& layer) {
  return std::visit([](const auto& options) { return detail::traits(options); }, layer);
}

int channel_axis_of(const Layer& layer) {
  return std::visit(
      []<class Options>(const Options&) {
        if constexpr (requires { Options::channel_axis; })
          return Options::channel_axis;
        else
          return -1;
      },
      layer);
}

Clamp* activation_of(Layer& layer) {
  return std::visit(
      [](auto& options) -> Clamp* {
        if constexpr (requires { Clamp{options.activation}; })
          return &options.activation;
        else
          return nullptr;
      },
      layer);
}

void check_numbers(Model& model) {
  for (const ModelNode& node : model.nodes) {
    std::vector<const ModelTensor*> inputs;
    inputs.reserve(node.inputs.size());
    for (const int id : node.inputs) inputs.push_back(&model.tensor(id));
    std::vector<Scaling> scalings;
    scalings.reserve(node.outputs.size());
    for (const int id : node.outputs) scalings.push_back(model.tensor(id).scaling());
    try {
      const std::vector<ModelTensor> outputs = infer_outputs(node.layer, inputs, scalings);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        static_cast<Scaling&>(model.tensors[node.outputs[i]]) = outputs[i].scaling();
    } catch (const Refusal& refusal) {
      throw Error(cat(node.name, ": ", refusal.reason));
    }
  }
}

int ModelBuilder::read(int id) {
  const ModelTensor& tensor = (*this)[id];
  if (!tensor.formulas.empty() || (tensor.is_constant() && tensor.follows_shapes))
    operator_.has_sizes = true;
  else if (!tensor.is_constant())
    operator_.has_activations = true;
  else if (holds_weights(tensor))
    operator_.has_weights = true;
  else
    operator_.others.push_back(id);
  return id;
}

void ModelBuilder::end_operator() {
  const Reading read = operator_;
  begin_operator();
  // An operator that reads only activations, and gives a constant, has measured them.
  const bool is_sized = read.has_sizes || (read.has_activations && read.others.empty());
  if (!tracks_shapes_ || !is_sized || read.has_weights || nodes_.size() > read.first_node) return;
  bool made_one = false;
  for (int id = read.first_tensor; id < operator_.first_tensor; ++id) {
    ModelTensor& tensor = tensors_[id].tensor;
    if (tensor.is_constant() && std::ranges::count(read.others, id) == 0)
      made_one = tensor.follows_shapes = true;
  }
  for (const int id : made_one ? read.others : Ids{}) settle(id);
}

void ModelBuilder::settle(int id) { settings_.insert(detail::fingerprint((*this)[id].values)); }

void ModelBuilder::fold_constants(const Layer& layer, const std::vector<const ModelTensor*>& operands,
                                  ModelTensor& output) const {
  const bool has_weights =
      std::ranges::any_of(operands, [](const ModelTensor* one) { return holds_weights(*one); });
  const bool has_sizes = std::ranges::any_of(operands, &ModelTensor::follows_shapes);
  // An operator of constants may also have turned sizes into options, as a Slice does.
  const bool is_sized = has_sizes || (operator_.has_sizes && !operator_.has_activations);
  if (has_weights && is_sized && !std::holds_alternative<ReshapeOptions>(layer) &&
      !std::holds_alternative<Narrowing>(layer))
    return;
  fold(layer, operands, output);
  output.follows_shapes = output.is_constant() && std::ranges::all_of(operands, &ModelTensor::follows_shapes);
}

int ModelBuilder::add_input(ModelTensor tensor, const std::string& label) {
  require(tensor.info.shape.valid(), detail::invalid_shape);
  require_valid_quantization(tensor);
  tensor.name = label.empty() ? "input" : label;
  return inputs_.emplace_back(Port{add_placeholder(std::move(tensor)), label}).tensor;
}

int ModelBuilder::add_constant(ModelTensor tensor, const char* role) {
  require(is_valid_or_empty(tensor.info.shape), detail::invalid_shape);
  require(tensor.values.size() == tensor.info.bytes(), "a constant's values do not fit its shape");
  require_valid_quantization(tensor);
  tensor.name = cat(scope_, ".", role);
  tensor.inherits_quantization = false;
  return add_placeholder(std::move(tensor));
}

int ModelBuilder::add_placeholder(ModelTensor tensor) {
  Budget::spend_tensor(tensor.values.size());
  tensors_.push_back({std::move(tensor)});
  return static_cast<int>(tensors_.size()) - 1;
}

Ids ModelBuilder::add_all(const Layer& layer, const Ids& inputs, const std::vector<Scaling>& scalings) {
  std::vector<const ModelTensor*> operands;
  operands.reserve(inputs.size());
  for (const int input : inputs) operands.push_back(&(*this)[input]);
  std::vector<ModelTensor> outputs = infer_outputs(layer, operands, scalings);

  if (const std::optional<int> result = evaluate_formulas(*this, layer, inputs, outputs[0].info))
    return {*result};
  const bool has_lengths = std::holds_alternative<Narrowing>(layer) ||
                           std::ranges::any_of(inputs, [&](int id) { return varies(id); });
  const bool reads_past_lengths =
      follows_lengths_ && has_lengths && follow_lengths(*this, layer, inputs, outputs);

  int* known = nullptr;
  const bool is_shared = outputs.size() == 1 ? traits_of(layer).keeps_quantization ||
                                                   std::holds_alternative<ConvertOptions>(layer)
                                             : std::holds_alternative<DynamicQuantizationOptions>(layer);
  if (inputs.size() == 1 && is_shared) {
    const std::string key = cat(spell(layer), shortest(outputs[0].scale), " ", outputs[0].zero_point);
    known = &known_.try_emplace({inputs[0], key}, -1).first->second;
    if (*known >= 0) return outputs.size() == 1 ? Ids{*known} : Ids{*known, *known + 1};
  }
  if (outputs.size() == 1 && !inputs.empty() && !reads_past_lengths &&
      std::ranges::all_of(operands, &ModelTensor::is_constant))
    fold_constants(layer, operands, outputs[0]);

  ModelNode node{scope_, layer, inputs, {}};
  if (outputs[0].is_constant()) {
    node.outputs = {add_constant(std::move(outputs[0]))};
  } else {
    for (ModelTensor& output : outputs) {
      output.name = scope_;
      node.outputs.push_back(add_placeholder(std::move(output)));
    }
    for (const int input : inputs) ++tensors_[input].uses;
    append(node);
  }
  if (known != nullptr) *known = node.outputs[0];
  return node.outputs;
}

void ModelBuilder::append(ModelNode node) {
  ModelNode& placed = nodes_.emplace_back(std::move(node));
  for (const int output : placed.outputs) tensors_[output].producer = &placed;
}

void ModelBuilder::set_outputs(std::vector<Port> outputs) {
  for (const Port& output : outputs) {
    if ((*this)[output.tensor].is_empty())
      throw Error(cat("output '", output.label, "' has no elements, which is not supported"));
  }
  outputs_ = std::move(outputs);
}

// A node that only changes its input's form may go in a rewrite, so that input takes over its origin.
void ModelBuilder::trace_origin(const ModelNode& node) {
  if (node.inputs.size() != 1 || !origins.contains(node.outputs[0]) || origins.contains(node.inputs[0]))
    return;
  const ModelTensor& input = (*this)[node.inputs[0]];
  const ModelTensor& output = (*this)[node.outputs[0]];
  OriginView view{output.info.shape};
  const bool converts = node.as<ConvertOptions>() != nullptr && is_quantized(input.info.type);
  if (const auto* transposition = node.as<TransposeOptions>())
    view.order = transposition->order;
  else if (converts && is_floating(output.info.type))
    view = {view.shape, {}, -input.zero_point, input.scale};
  else if (converts && input.scale == output.scale && std::abs(output.zero_point - input.zero_point) == 128)
    view.offset = output.zero_point - input.zero_point;
  else if (node.as<ReshapeOptions>() == nullptr)
    return;
  Origin& origin = origins[node.inputs[0]] = origins[node.outputs[0]];
  origin.views.insert(origin.views.begin(), view);
}

std::vector<ModelNode> ModelBuilder::take_needed_nodes() {
  for (Entry& entry : tensors_) entry.uses = 0;
  for (const Port& output : outputs_) ++tensors_[output.tensor].uses;
  std::vector<ModelNode> kept;
  std::multimap<const ModelNode*, ModelNode> assigns;  // by the producers of their operands
  std::ranges::reverse_view backwards(nodes_);
  for (ModelNode& node : backwards) {
    trace_origin(node);
    const bool is_assign = node.as<Assign>() != nullptr;
    const bool checks = node.as<LengthOptions>() != nullptr;
    if (!is_assign && !checks &&
        std::ranges::none_of(node.outputs, [&](int id) { return tensors_[id].uses > 0; })) {
      continue;
    }
    for (const int input : node.inputs) ++tensors_[input].uses;
    if (node.length >= 0) ++tensors_[node.length].uses;
    if (is_assign) {
      for (const int input : node.inputs) assigns.emplace(tensors_[input].producer, node);
      continue;
    }
    for (auto [one, end] = assigns.equal_range(&node); one != end; ++one) {
      // An Assign's own output counts as used once it has its place.
      if (tensors_[one->second.outputs[0]].uses++ == 0) kept.push_back(one->second);
    }
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  nodes_.clear();
  known_.clear();
  for (Entry& entry : tensors_) {
    entry.producer = nullptr;
    if (entry.uses == 0) std::string().swap(entry.tensor.values);
  }
  return kept;
}

void ModelBuilder::rewrite(Rule rule) {
  edit([&](const ModelNode& node) -> std::optional<int> {
    try {
      const std::optional<int> result = node.outputs.size() == 1 ? rule(*this, node) : std::nullopt;
      return result && follows_lengths_ && (*this)[*result].lengths != (*this)[node.outputs[0]].lengths
                 ? std::nullopt
                 : result;
    } catch (const Refusal&) {
      return std::nullopt;  // the node stays as it is
    }
  });
}

void ModelBuilder::edit(const std::function<std::optional<int>(ModelNode&)>& change) {
  std::map<int, int> replaced;
  const auto update = [&](int& id) {
    if (const auto found = replaced.find(id); found != replaced.end()) id = found->second;
  };
  for (ModelNode& node : take_needed_nodes()) {
    std::ranges::for_each(node.inputs, update);
    scope_ = node.name;
    const auto first_new = static_cast<int>(tensors_.size());
    const std::optional<int> replacement = change(node);
    if (!replacement) {
      append(std::move(node));
      continue;
    }
    for (const int input : node.inputs) --tensors_[input].uses;
    if (*replacement >= first_new) tensors_[*replacement].tensor.lengths = (*this)[node.outputs[0]].lengths;
    tensors_[*replacement].uses += tensors_[node.outputs[0]].uses;
    replaced[node.outputs[0]] = *replacement;
    if (origins.contains(node.outputs[0])) origins.try_emplace(*replacement, origins[node.outputs[0]]);
  }
  for (Port& output : outputs_) update(output.tensor);
}

Model ModelBuilder::finish() && {
  Model model{{}, take_needed_nodes(), std::move(inputs_), std::move(outputs_), {}, {}, level_,
              {}, std::move(settings_)};
  for (Entry& entry : tensors_) model.tensors.push_back(std::move(entry.tensor));
  model.origins = std::move(origins);
  give_names(model);
  return model;
}

}  // namespace ingot::tool

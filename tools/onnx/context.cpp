#include "onnx/context.hpp"

#include "model/custom.hpp"

namespace ingot::tool::onnx {
namespace {

// An output that the file does not describe is like the first input.
void custom_operator(Context& c, const std::string& spelling) {
  CustomLayer layer{spelling, {}};
  for (const std::string& output : c.node.outputs) {
    TensorInfo& info = layer.outputs.emplace_back(c.b[c.input()].info);
    const ValueInfo* declared = c.scope.declared(output);
    if (declared == nullptr) continue;
    const Shape first =
        std::exchange(info, {declared->element == 0 ? info.type : element_type_of(declared->element),
                             declared->has_shape ? to_shape(declared->dims) : info.shape})
            .shape;
    for (int axis = 0; axis < info.shape.rank; ++axis)
      info.shape.dims[axis] = info.shape[axis] < 0 ? first[axis] : info.shape[axis];
  }
  require(!layer.outputs.empty(), "it has no output");
  c.give_all(c.b.add_all(layer, c.all_inputs()));
}

}  // namespace

Scope::Scope(const Source& from, const FileGraph& graph, ModelBuilder& into, Scope* outer)
    : source(from), builder(into), graph_(graph), outer_(outer) {
  for (const FileTensor& initializer : graph.initializers) initializers_[initializer.name] = &initializer;
  for (const FileNode& node : graph.nodes) {
    for (const std::string& output : node.outputs) producers_[output] = &node;
  }
  for (const auto* list : {&graph.outputs, &graph.inputs, &graph.others}) {
    for (const ValueInfo& value : *list) declared_.try_emplace(value.name, &value);
  }
}

int Scope::add_constant(const FileTensor& tensor) {
  const int constant = builder.add_constant(constant_from(tensor, source.folder));
  source.options.copied();
  if (const auto location = tensor.external.find("location"); location != tensor.external.end())
    source.data_files.insert(source.folder / location->second);
  return is_floating(builder.type(constant)) ? dequantize(builder, constant) : constant;
}

// NOLINTBEGIN(misc-no-recursion): graphs nest no deeper than the parser allows
int Scope::find(const std::string& name) {
  if (const auto found = tensors_.find(name); found != tensors_.end()) {
    if (found->second < 0) throw FollowsRefusal{};
    return found->second;
  }
  if (const auto found = initializers_.find(name); found != initializers_.end())
    return tensors_[name] = add_constant(*found->second);
  if (outer_ == nullptr)
    throw Error(cat("the model is damaged: '", printable(name), "' is read before it has a value"));
  return outer_->find(name);
}

void Scope::note_origins(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (const auto found = tensors_.find(name); found != tensors_.end() && found->second >= 0)
      builder.origins.try_emplace(found->second, Origin{name});
  }
}

const ValueInfo* Scope::declared(const std::string& name) const {
  const auto found = declared_.find(name);
  return found == declared_.end() ? nullptr : found->second;
}

const FileNode* Scope::producer(const std::string& name) const {
  const auto found = producers_.find(name);
  return found == producers_.end() ? nullptr : found->second;
}

Precision Scope::precision_of(const FileTensor& tensor) const {
  if (tensor.element != double_element) return {tensor.element};
  const std::vector<double> values = doubles_of(tensor, source.folder);
  return {double_element, values,
          std::ranges::any_of(values, [](double value) { return static_cast<float>(value) != value; })};
}

Precision Scope::precision(const std::string& name) const {
  if (const auto found = precisions_.find(name); found != precisions_.end()) return found->second;
  if (const auto found = initializers_.find(name); found != initializers_.end())
    return precision_of(*found->second);
  if (outer_ != nullptr && !tensors_.contains(name)) return outer_->precision(name);
  return {declared(name) == nullptr ? float_element : declared(name)->element};
}

void Scope::translate(const FileNode& node, const std::string& suffix) {
  Budget::spend_operator();
  Context context(*this, node);
  builder.set_scope(lower_case(node.type) + suffix);
  const auto layer =
      custom_layer(source.options, node.type, [&](const std::string& key) -> std::optional<double> {
        const Attribute* found = context.attribute(key);
        if (found == nullptr || found->floats.size() + found->integers.size() != 1) return std::nullopt;
        return found->floats.empty() ? static_cast<double>(found->integers[0]) : found->floats[0];
      });
  if (layer) return custom_operator(context, *layer);
  const bool is_standard = node.domain.empty() || node.domain == "ai.onnx";
  const Translator* translator = find_translator(is_standard ? node.type : cat(node.domain, ".", node.type));
  if (const auto own = source.file.functions.find(node.function);
      (translator == nullptr || !is_standard) && own != source.file.functions.end())
    return call_function(context, own->second);
  if (translator == nullptr)
    throw Refusal{is_standard ? "this operator is not supported" : unknown_custom_operator};
  builder.begin_operator();
  if (!translate_varying(context)) translator->translate(context);
  context.finish();
  follow_precision(context);
  builder.end_operator();
}

Ids Scope::run(const Ids& arguments) {
  Budget::spend_operator();
  require(arguments.size() == graph_.inputs.size(), "a subgraph has a wrong number of inputs");
  for (std::size_t i = 0; i < arguments.size(); ++i) define(graph_.inputs[i].name, arguments[i]);
  for (const FileNode& node : graph_.nodes) {
    try {
      translate(node, cat("_inner", node.position));
    } catch (const Refusal& refusal) {
      throw Refusal{cat(node.type, " '", node.name, "' in it: ", refusal.reason), refusal.example};
    }
  }
  Ids results;
  for (const ValueInfo& output : graph_.outputs) results.push_back(find(output.name));
  return results;
}
// NOLINTEND(misc-no-recursion)

int Context::input(int position) {
  require(has_input(position), cat("its input ", position, " is missing"));
  return b.read(scope.find(node.inputs[position]));
}

Ids Context::all_inputs(int first) {
  Ids ids;
  for (int position = first; position < input_count(); ++position) ids.push_back(input(position));
  return ids;
}

const ModelTensor& Context::known(int position) {
  const ModelTensor& tensor = b[input(position)];
  require(tensor.formulas.empty() && tensor.lengths.empty(),
          cat("its input ", position, " follows a length that varies, which is not supported there"));
  if (tensor.is_constant()) return tensor;
  throw Refusal{cat("its input ", position,
                    " decides a shape, so it must be a constant; --fix makes a model's input one"),
                cat("'", printable(node.inputs[position]), "'")};
}

std::int64_t Context::known_integer(int position) {
  const Integers values = elements_of<std::int64_t>(known(position));
  require(values.size() == 1, cat("its input ", position, " must be one number"));
  return values.front();
}

std::optional<Integers> Context::list(const char* name, int position) {
  if (const Attribute* found = attribute(name)) return found->integers;
  return has_input(position) ? std::optional(elements_of<std::int64_t>(known(position))) : std::nullopt;
}

std::vector<Formula> Context::sizes(const char* name, int position) {
  if (attribute(name) == nullptr && has_input(position) && !b[input(position)].formulas.empty())
    return b[input(position)].formulas;
  const std::optional<Integers> values = list(name, position);
  if (!values) throw Refusal{cat("it needs its ", name)};
  return {values->begin(), values->end()};
}

Ids Context::delegate(const std::string& type, const Ids& inputs, int outputs,
                      std::map<std::string, Attribute> more, int own_opset) {
  Source source = scope.source;
  source.opset = own_opset;
  const FileGraph graph;
  Scope inner(source, graph, b);
  FileNode own;
  own.type = type;
  own.attributes = std::move(more);
  for (const auto& entry : node.attributes) {
    if (asked_.insert(entry.first).second) own.attributes.insert(entry);
  }
  for (const int input : inputs)
    inner.define(own.inputs.emplace_back(input < 0 ? "" : cat("in", own.inputs.size())), input);
  while (std::ssize(own.outputs) < outputs) own.outputs.push_back(cat("out", own.outputs.size()));
  const Translator* translator = find_translator(type);
  if (translator == nullptr) throw Refusal{cat("its ", printable(type), " is not supported")};
  Context context(inner, own);
  if (!translate_varying(context)) translator->translate(context);
  context.finish();
  Ids results;
  for (const std::string& name : own.outputs) results.push_back(inner.find(name));
  return results;
}

const Attribute* Context::attribute(const std::string& name) {
  asked_.insert(name);
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? nullptr : &found->second;
}

int Context::integer(const char* name, std::optional<int> otherwise) {
  if (const Attribute* found = attribute(name))
    return found->integers.empty() ? 0 : detail::saturate_to_int32(found->integers[0]);
  if (!otherwise) throw Refusal{cat("its attribute ", name, " is missing")};
  return *otherwise;
}

float Context::real(const char* name, float otherwise) {
  const Attribute* found = attribute(name);
  return found == nullptr ? otherwise : found->floats.empty() ? 0 : found->floats[0];
}

std::string Context::text(const char* name) {
  const Attribute* found = attribute(name);
  return found == nullptr || found->strings.empty() ? "" : found->strings[0];
}

std::string Context::choice(const char* name, std::initializer_list<std::string_view> supported) {
  std::string given = text(name);
  if (given.empty()) return std::string(*supported.begin());
  require(std::ranges::count(supported, given) > 0, cat("its ", name, " '", given, "' is not supported"));
  return given;
}

Integers Context::integers(const char* name, const Integers& otherwise) {
  const Attribute* found = attribute(name);
  return found == nullptr ? otherwise : found->integers;
}

const FileGraph& Context::graph(const char* name) {
  const Attribute* found = attribute(name);
  if (found == nullptr || !found->graph) throw Refusal{cat("its attribute ", name, " is missing")};
  return *found->graph;
}

void Context::give(int tensor, int position) {
  given_.insert(position);
  if (has_output(position)) scope.define(node.outputs[position], tensor);
}

void Context::give_all(const Ids& tensors) {
  for (int position = 0; const int tensor : tensors) give(tensor, position++);
}

void Context::finish() const {
  for (const auto& [name, value] : node.attributes)
    require(asked_.contains(name), cat("its attribute ", name, " is not supported"));
  for (int position = 0; position < output_count(); ++position)
    require(!has_output(position) || given_.contains(position),
            cat("its output ", position, " is not supported"));
}

int along_axis(ModelBuilder& b, int list, int axis, int rank) {
  const int count = b.shape(list).elements();
  return reshape(
      b, list,
      count == 1 ? Shape{} : Shape{count}.then(filled(rank, 1), existing_axis(axis, rank) + 1, rank));
}

}  // namespace ingot::tool::onnx

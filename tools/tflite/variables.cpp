#include "tflite/variables.hpp"

namespace ingot::tool::tflite {
namespace {

std::string name_in(const wire::Variable& stored) {
  return cat(flatbuffers::GetString(stored.container()), '\0', flatbuffers::GetString(stored.name()));
}

Resource& resource_of(Context& c) {
  const auto found = c.translation.handles.find(c.input_index(0));
  require(found != c.translation.handles.end(), "its variable must come from a VAR_HANDLE");
  return c.translation.resources[found->second];
}

}  // namespace

void name_variable(Context& c) {
  c.translation.handles[c.output_index()] = name_in(c.options<wire::Variable>());
}

int present_value(ModelBuilder& b, Resource& resource, const FileTensor& declared) {
  if (resource.latest >= 0) return resource.latest;
  const ModelTensor kind = element_and_scale(declared);
  Ids first;
  if (resource.first_value >= 0) first = {cast(b, resource.first_value, kind.info.type, kind.scaling())};
  const Shape shape = first.empty() ? to_shape(declared.dims) : b.shape(first[0]);
  const auto is_zero = [&](float value) { return value == static_cast<float>(kind.zero_point); };
  if (!first.empty() && std::ranges::all_of(elements_of<float>(b[first[0]]), is_zero)) first.clear();
  return resource.latest = resource.variable =
             b.add(VariableOptions{{kind.info.type, shape}}, first, kind.scaling());
}

void read_variable(Context& c) {
  c.give(present_value(c.b, resource_of(c), c.translation.file.tensor(c.output_index())));
}

void assign_variable(Context& c) {
  Resource& resource = resource_of(c);
  const int value = c.input(1, "first");
  require(!c.translation.initializes || c.b[value].is_constant(),
          "a variable's first value must be a constant");
  (c.translation.initializes ? resource.first_value : resource.latest) = value;
  if (!c.translation.initializes && resource.variable >= 0)
    require(c.b.shape(value) == c.b.shape(resource.variable) &&
                detail::stored_as(c.b.type(value)) == detail::stored_as(c.b.type(resource.variable)),
            "a variable changes its shape or type");
}

Handles handles_among(const std::vector<int>& inputs, const Handles& known, int first) {
  Handles passed;
  for (int position = first; position < std::ssize(inputs); ++position) {
    if (const auto found = known.find(inputs[position]); found != known.end())
      passed[position - first] = found->second;
  }
  return passed;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` ends it
void find_variables(const File& subgraph, const Handles& passed, VariableUses& found, int depth) {
  Budget::check_nesting(depth);
  Handles handles;
  const auto name_places = [&](const std::vector<int>& tensors, const Handles& by_place) {
    for (const auto& [place, name] : by_place) {
      if (place < std::ssize(tensors)) handles[tensors[place]] = name;
    }
  };
  name_places(to_vector(subgraph.graph().inputs()), passed);
  if (subgraph.graph().operators() == nullptr) return;
  for (const wire::Operator* op : *subgraph.graph().operators()) {
    Budget::spend_operator();
    const std::vector<int> inputs = to_vector(op->inputs());
    const std::vector<int> outputs = to_vector(op->outputs());
    if (const wire::Variable* variable = op->options_as_Variable()) {
      name_places(outputs, {{0, name_in(*variable)}});
    } else if (const wire::If* branch = op->options_as_If()) {
      for (const int graph : {branch->then_graph(), branch->else_graph()})
        find_variables(subgraph.at(graph), handles_among(inputs, handles, 1), found, depth + 1);
    } else if (const wire::While* loop = op->options_as_While()) {
      for (const int graph : {loop->condition_graph(), loop->body_graph()})
        find_variables(subgraph.at(graph), handles_among(inputs, handles, 0), found, depth + 1);
      name_places(outputs, handles_among(inputs, handles, 0));
    } else if (!inputs.empty() && handles.contains(inputs[0]) && inputs.size() + outputs.size() == 2) {
      const bool assigns = outputs.empty();
      const VariableUse use{subgraph.tensor(assigns ? inputs[1] : outputs[0])};
      found.try_emplace(handles[inputs[0]], use).first->second.is_assigned |= assigns;
    }
  }
}

void keep_resources(ModelBuilder& b, const Resources& resources) {
  for (const auto& [name, resource] : resources) {
    if (resource.variable < 0 || resource.latest == resource.variable) continue;
    const ModelTensor& variable = b[resource.variable];
    b.set_scope(variable.name + ".next");
    b.add(Assign{}, {resource.variable, cast(b, resource.latest, variable.info.type, variable.scaling())});
  }
}

}  // namespace ingot::tool::tflite

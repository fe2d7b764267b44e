#include "model/chain.hpp"

#include "messages.hpp"
#include "model/shorthand.hpp"
#include "model/streams.hpp"

namespace ingot::tool {
namespace {

// Returns its outputs. The nodes move as they are, since the model is already simplified.
std::vector<Port> append_model(ModelBuilder& b, Model& model, const Ids& inputs) {
  std::map<int, int> ids;
  for (std::size_t i = 0; i < inputs.size(); ++i) ids[model.inputs[i].tensor] = inputs[i];
  const auto translate = [&](int& id) {
    if (!ids.contains(id)) ids[id] = b.add_placeholder(std::move(model.tensors[id]));
    id = ids[id];
  };
  for (ModelNode& node : model.nodes) {
    require(node.length < 0 && node.as<LengthOptions>() == nullptr,
            "a length varies; give fixed sizes with -s");
    std::ranges::for_each(node.inputs, translate);
    std::ranges::for_each(node.outputs, translate);
    b.append(std::move(node));
  }
  for (Port& output : model.outputs) translate(output.tensor);
  return model.outputs;
}

Model joined_model(ModelBuilder& b, std::vector<Port> outputs, std::initializer_list<const Model*> parts,
                   const std::string& how) {
  b.set_outputs(std::move(outputs));
  Model model = std::move(b).finish();
  for (const Model* part : parts) {
    model.source += cat(part->source, ";");
    model.settings.insert(part->settings.begin(), part->settings.end());
    model.other_files.insert(model.other_files.end(), part->other_files.begin(), part->other_files.end());
  }
  model.source += how;
  return model;
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const int dim : dims_of(shape)) {
    if (dim > 1) rest.append(dim);
  }
  return rest;
}

// Plain integers are taken for the steps of a quantized input, as firmware hands them over.
int as_input(ModelBuilder& b, int x, const ModelTensor& wanted) {
  const ElementType from = b.type(x);
  const ElementType to = wanted.info.type;
  if (from == to && b[x].scaling() == wanted.scaling()) return x;
  if (from == detail::stored_as(to)) return cast(b, x, to, wanted.scaling());
  require(detail::is_activation_type(from) && detail::is_activation_type(to), "their types do not convert");
  return b.add(ConvertOptions{to}, {x}, wanted.scaling());
}

// Time is the one axis along which the window is longer than what each run adds.
int window_of(ModelBuilder& b, int x, const Shape& wanted) {
  const Shape given = without_ones(b.shape(x));
  const Shape window = without_ones(wanted);
  const int fresh = given.elements();
  const int all = window.elements();
  if (given == window || (fresh == all && std::min(given.rank, window.rank) <= 1)) return x;
  const auto ends_in = [&](int first) {
    return given.part(std::min(first, given.rank), given.rank) == window.part(1, window.rank);
  };
  const bool is_time_first = window.rank == 1 ? all % std::max(given.back(), 1) == 0 || given.rank <= 1
                                              : window.rank > 1 && (ends_in(0) || ends_in(1));
  const Shape rows = window.part(0, std::max(window.rank - 1, 0));
  const bool is_time_last =
      window.rank > 1 && (given == rows || given.part(0, std::max(given.rank - 1, 0)) == rows);
  require(fresh < all && (is_time_first || is_time_last), "the input is no window of such outputs");
  const int lines = is_time_first ? 1 : rows.elements();
  if (is_time_first && is_time_last)
    warn("either axis of the second model's input could be time; ingot takes the first");
  return b.add(FramerOptions{all / lines, fresh / lines}, {reshape(b, x, {lines, fresh / lines})});
}

}  // namespace

Model with_streamed_input(Model model, int hop) try {
  require(model.inputs.size() == 1, "the model must have one input; --fix and --tie take others away");
  ModelTensor input = model.tensor(model.inputs[0].tensor);
  const Shape frame = input.info.shape;
  const int size = frame.elements();
  require(without_ones(frame).rank == 1 && hop <= size,
          cat("the input, ", describe(input.info), ", is not one frame of at least ", hop, " samples"));
  Budget::start(weight_bytes(model));
  ModelBuilder b(model.level);
  *std::ranges::find(input.info.shape.dims, size) = hop;
  const int samples = b.add_input(std::move(input), model.inputs[0].label);
  b.set_scope("frame");
  const FramerOptions framer{size, hop, detail::round_up(size, hop) - hop, Lead::nothing};
  const int framed = reshape(b, b.add(framer, {reshape(b, samples, {hop})}), frame);
  return joined_model(b, append_model(b, model, {framed}), {&model}, cat("stream ", hop));
} catch (const Refusal& refusal) {
  throw Error("--stream: " + refusal.reason);
}

Model chained(Model first, Model second, int period) try {
  require(first.outputs.size() == 1 && second.inputs.size() == 1,
          cat("the first model must have one output and the second one input, but they have ",
              first.outputs.size(), " and ", second.inputs.size()));
  require(period == 1 || std::ranges::none_of(second.nodes, has_state, &ModelNode::layer),
          "the second model has state or a custom layer, so --every cannot skip its runs");
  Budget::start(weight_bytes(first) + weight_bytes(second));
  ModelBuilder b(first.level);
  Ids inputs;
  for (const Port& input : first.inputs)
    inputs.push_back(b.add_input(first.tensor(input.tensor), input.label));
  int x = append_model(b, first, inputs).front().tensor;
  const ModelTensor wanted = second.tensor(second.inputs[0].tensor);
  b.set_scope("window");
  try {
    x = reshape(b, window_of(b, as_input(b, x, wanted), wanted.info.shape), wanted.info.shape);
  } catch (const Refusal& refusal) {
    throw Refusal{cat("the first model gives ", describe(b[x].info), " and the second takes ",
                      describe(wanted.info), ": ", refusal.reason)};
  }
  b.set_scope("every");
  const int ready = period > 1 ? countdown(b, period - 1, period) : -1;
  std::vector<Port> outputs = append_model(b, second, {x});
  for (Port& output : outputs) output.tensor = period > 1 ? held(b, ready, output.tensor) : output.tensor;
  return joined_model(b, outputs, {&first, &second}, cat("every ", period));
} catch (const Refusal& refusal) {
  throw Error("--then: " + refusal.reason);
}

}  // namespace ingot::tool

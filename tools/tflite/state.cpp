// Recurrent operators, resource variables and control flow.
#include "model/control_flow.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

UnaryOptions cell_activation(int code) {
  return code == 4 ? Tanh::options : UnaryOptions{.bounds = clamp_of(code)};
}

float scale_of(const FileTensor& tensor) {
  require(tensor.scales.size() == 1, cat("'", tensor.name, "' needs one scale"));
  return tensor.scales.front();
}

// The operator keeps this tensor as its own state, so nothing else may share it.
void own_state(Context& c, int position) {
  require(c.declared_input(position).is_variable, "its state must be a variable tensor");
  require(c.translation.resources.try_emplace(cat("#", c.input_index(position))).second,
          "its state is shared with another operator");
}

// The constants among `count` inputs from `first`, one after the other. They are in floats unless the cell is
// quantized.
int gate_rows(Context& c, int first, int count, const char* role, bool are_matrices) {
  const bool quantized = is_quantized(c.b.type(c.input(0)));
  ModelTensor joined;
  int present = 0;
  for (int position = first; position < first + count; ++position) {
    if (!c.has_input(position)) continue;
    const FileTensor stored = c.declared_input(position);
    require(!stored.data.empty(), "its weights must be constants");
    ModelTensor gate = are_matrices && stored.element == Element::int8 ? weights_from(stored, 0)
                       : quantized                                     ? constant_from(stored)
                                                                       : real_values_of(stored);
    if (gate.info.type == ElementType::qsymm_s8 && gate.channel_scales.empty())
      gate.channel_scales.assign(gate.info.shape[0], std::exchange(gate.scale, 0));
    if (present++ == 0) {
      joined = std::move(gate);
      continue;
    }
    require(gate.info == joined.info && gate.info.type != ElementType::qasymm_s8,
            "its gates' weights differ in shape or type");
    joined.values += gate.values;
    joined.channel_scales.insert(joined.channel_scales.end(), gate.channel_scales.begin(),
                                 gate.channel_scales.end());
  }
  require(present > 0, cat("its ", role, " are missing"));
  joined.info.shape.dims[0] = detail::to_dimension(std::int64_t{joined.info.shape[0]} * present);
  return c.b.add_constant(std::move(joined), role);
}

// As RecurrentOptions::scale_count lists them.
int lstm_scales(Context& c, const RecurrentOptions<Cell::lstm>& options) {
  constexpr int count = RecurrentOptions<Cell::lstm>::scale_count;
  std::vector<float> scales(count, 1);
  const FileTensor hidden = c.intermediate(4);
  scales[0] = scale_of(c.declared_input(19));
  scales[1] = scale_of(hidden);
  scales[2] = hidden.zero_points.empty() ? 0 : static_cast<float>(hidden.zero_points[0]);
  const int skipped = options.coupled_gates ? 1 : 0;
  for (int gate = 0; gate < options.gates(); ++gate) {
    if (options.peephole && gate + 1 < options.gates())
      scales[7 + gate] = scale_of(c.declared_input(9 + skipped + gate));
    if (!options.layer_norm) continue;
    scales[3 + gate] = scale_of(c.intermediate(skipped + gate));
    scales[10 + gate] = scale_of(c.declared_input(20 + skipped + gate));
  }
  return c.b.add_constant(constant_of({ElementType::float32, {count}}, scales), "scales");
}

template <class Stored>
void lstm(Context& c) {
  const auto& stored = c.options<Stored>();
  RecurrentOptions<Cell::lstm> options{.activation = cell_activation(stored.activation()),
                                       .coupled_gates = !c.has_input(1),
                                       .peephole = c.has_input(11),
                                       .layer_norm = c.has_input(21),
                                       .projection = c.has_input(16),
                                       .cell_clip = stored.cell_clip(),
                                       .projection_clip = stored.projection_clip()};
  if constexpr (std::is_same_v<Stored, wire::Lstm>) {
    require(stored.basic() == 0, "the basic kernel is not supported");
  } else {
    require(!stored.diagonal(), "diagonal recurrent weights are not supported");
    options.time_major = stored.time_major();
  }
  own_state(c, 18);
  own_state(c, 19);
  Ids inputs = {c.input(0), gate_rows(c, 1, 4, "weights", true), gate_rows(c, 5, 4, "recurrent", true),
                gate_rows(c, 12, 4, "bias", false)};
  if (options.peephole)
    inputs.push_back(reshape(c.b, gate_rows(c, 9, 3, "peephole", false), {options.gates() - 1, -1}));
  if (options.layer_norm)
    inputs.push_back(reshape(c.b, gate_rows(c, 20, 4, "norm", false), {options.gates(), -1}));
  if (options.projection) {
    inputs.push_back(gate_rows(c, 16, 1, "projection", true));
    inputs.push_back(c.has_input(17) ? c.input(17, "projection_bias")
                                     : zeros(c.b, {c.b.type(inputs[3]), {c.b.shape(inputs.back())[0]}}));
  }
  if (is_quantized(c.b.type(inputs[0]))) inputs.push_back(lstm_scales(c, options));
  c.give(c.b.add(options, inputs, element_and_scale(c.declared_input(18)).scaling()));
}

template <class Stored>
void rnn(Context& c) {
  RecurrentOptions<Cell::rnn> options{.activation = cell_activation(c.option(&Stored::activation))};
  if constexpr (std::is_same_v<Stored, wire::SequenceRnn>) options.time_major = c.option(&Stored::time_major);
  own_state(c, 4);
  c.emit(options, {c.input(0), c.input(1, "weights", 0), c.input(2, "recurrent", 0), c.input(3, "bias")});
}

void svdf(Context& c) {
  const auto& stored = c.options<wire::Svdf>();
  own_state(c, 4);
  const bool quantized = is_quantized(c.b.type(c.input(0)));
  Ids inputs = {c.input(0), c.input(1, "features", 0), gate_rows(c, 2, 1, "times", false)};
  const int units = c.b.shape(inputs[1])[0] / std::max(stored.rank(), 1);
  inputs.push_back(c.has_input(3)
                       ? c.input(3, "bias")
                       : zeros(c.b, {quantized ? ElementType::int32 : ElementType::float32, {units}}));
  if (quantized) {
    require(element_and_scale(c.declared_input(4)).zero_point == 0,
            "a state with a zero point is not supported");
    inputs.push_back(scalar(c.b, scale_of(c.declared_input(4))));
  }
  // TFLite's integer kernel has no activation but its output's range.
  c.emit(SvdfOptions{stored.rank(), quantized ? Clamp::none : clamp_of(stored.activation())}, inputs);
}

void handle(Context& c) {
  const auto& stored = c.options<wire::Variable>();
  c.translation.handles[c.output_index()] =
      cat(flatbuffers::GetString(stored.container()), "/", flatbuffers::GetString(stored.name()));
}

Resource& resource_of(Context& c) {
  const auto found = c.translation.handles.find(c.input_index(0));
  require(found != c.translation.handles.end(),
          "its variable must come from a VAR_HANDLE of the same subgraph");
  return c.translation.resources[found->second];
}

void read_variable(Context& c) {
  Resource& resource = resource_of(c);
  if (resource.latest < 0) {
    const ModelTensor declared = c.declared_output();
    Ids first;
    if (resource.first_value >= 0)
      first = {cast(c.b, resource.first_value, declared.info.type, declared.scaling())};
    const Shape shape =
        first.empty() ? to_shape(c.translation.file.tensor(c.output_index()).dims) : c.b.shape(first[0]);
    const auto is_zero = [&](float value) { return value == static_cast<float>(declared.zero_point); };
    if (!first.empty() && std::ranges::all_of(elements_of<float>(c.b[first[0]]), is_zero)) first.clear();
    resource.latest = resource.variable =
        c.b.add(VariableOptions{{declared.info.type, shape}}, first, declared.scaling());
  }
  c.give(resource.latest);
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

void branch(Context& c) {
  const auto& stored = c.options<wire::If>();
  const Ids arguments = c.all_inputs(1);
  c.give_all(choose(c.b, c.input(0), [&](bool which) {
    return c.translation.call(which ? stored.then_graph() : stored.else_graph(), c.b, arguments);
  }));
}

void loop(Context& c) {
  const auto& stored = c.options<wire::While>();
  const auto with_condition = [&](ModelBuilder& b, Ids values) {
    require(std::ssize(values) == c.input_count(), "its body has a wrong number of outputs");
    const Ids condition = c.translation.call(stored.condition_graph(), b, values);
    require(condition.size() == 1, "its condition must be one value");
    values.insert(values.begin(), condition.front());
    return values;
  };
  const Ids results =
      repeat(c.b, with_condition(c.b, c.all_inputs()), [&](ModelBuilder& b, const Ids& values) {
        return with_condition(b,
                              c.translation.call(stored.body_graph(), b, {values.begin() + 1, values.end()}));
      });
  c.give_all({results.begin() + 1, results.end()});
}

constexpr Translator stateful[] = {
    {"ASSIGN_VARIABLE", "assign", assign_variable},
    {"CALL_ONCE", "once",
     [](Context& c) { c.translation.call(c.options<wire::CallOnce>().graph(), c.b, {}, true); }},
    {"IF", "if", branch},
    {"LSTM", "lstm", lstm<wire::Lstm>},
    {"READ_VARIABLE", "variable", read_variable},
    {"RNN", "rnn", rnn<wire::Rnn>},
    {"SVDF", "svdf", svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "lstm", lstm<wire::SequenceLstm>},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "rnn", rnn<wire::SequenceRnn>},
    {"VAR_HANDLE", "handle", handle},
    {"WHILE", "while", loop},
};

}  // namespace

std::span<const Translator> state_translators() { return stateful; }

void keep_resources(ModelBuilder& b, const Resources& resources) {
  for (const auto& [name, resource] : resources) {
    if (resource.variable < 0 || resource.latest == resource.variable) continue;
    const ModelTensor& variable = b[resource.variable];
    b.set_scope(variable.name + ".next");
    b.add(Assign{}, {resource.variable, cast(b, resource.latest, variable.info.type, variable.scaling())});
  }
}

}  // namespace ingot::tool::tflite

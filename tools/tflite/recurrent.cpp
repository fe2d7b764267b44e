// LSTM, RNN and SVDF.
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
  require(c.translation.depth == 0, "a recurrent operator inside a branch or a loop is not supported");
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
    const FileTensor stored = c.declared_weights(position);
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

InputRounding rounding_for(const ModelBuilder& b, const Ids& inputs, bool asymmetric) {
  if (b.type(inputs[0]) != ElementType::float32 || !is_quantized(b.type(inputs[1])))
    return InputRounding::none;
  return asymmetric ? InputRounding::asymmetric : InputRounding::symmetric;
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
  options.rounding = rounding_for(c.b, inputs, stored.asymmetric());
  c.give(c.b.add(options, inputs, element_and_scale(c.declared_input(18)).scaling()));
}

template <class Stored>
void rnn(Context& c) {
  RecurrentOptions<Cell::rnn> options{.activation = cell_activation(c.option(&Stored::activation))};
  if constexpr (std::is_same_v<Stored, wire::SequenceRnn>) options.time_major = c.option(&Stored::time_major);
  own_state(c, 4);
  const Ids inputs = {c.input(0), c.weights(1, "weights", 0), c.weights(2, "recurrent", 0),
                      c.input(3, "bias")};
  options.rounding = rounding_for(c.b, inputs, c.option(&Stored::asymmetric));
  c.emit(options, inputs);
}

void svdf(Context& c) {
  const auto& stored = c.options<wire::Svdf>();
  own_state(c, 4);
  const bool quantized = is_quantized(c.b.type(c.input(0)));
  Ids inputs = {c.input(0), c.weights(1, "features", 0), gate_rows(c, 2, 1, "times", false)};
  const int units = c.b.shape(inputs[1])[0] / std::max(stored.rank(), 1);
  inputs.push_back(c.has_input(3)
                       ? c.input(3, "bias")
                       : zeros(c.b, {quantized ? ElementType::int32 : ElementType::float32, {units}}));
  if (quantized) {
    const std::vector<float> memory = {scale_of(c.declared_input(4)),
                                       static_cast<float>(element_and_scale(c.declared_input(4)).zero_point)};
    inputs.push_back(memory[1] == 0 ? scalar(c.b, memory[0])
                                    : c.b.add_constant(constant_of({ElementType::float32, {2}}, memory)));
  }
  // TFLite's integer kernel has no activation but its output's range.
  c.emit(SvdfOptions{stored.rank(), quantized ? Clamp::none : clamp_of(stored.activation()),
                     rounding_for(c.b, inputs, stored.asymmetric())},
         inputs);
}

constexpr Translator recurrent[] = {
    {"LSTM", "lstm", lstm<wire::Lstm>},
    {"RNN", "rnn", rnn<wire::Rnn>},
    {"SVDF", "svdf", svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "lstm", lstm<wire::SequenceLstm>},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "rnn", rnn<wire::SequenceRnn>},
};

}  // namespace

std::span<const Translator> recurrent_translators() { return recurrent; }

}  // namespace ingot::tool::tflite

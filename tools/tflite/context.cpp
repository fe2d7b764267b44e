#include "tflite/context.hpp"

#include <flatbuffers/flexbuffers.h>

#include "model/boundary.hpp"
#include "model/custom.hpp"
#include "model/streams.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

void custom_operator(Context& c, const std::string& spelling) {
  CustomLayer layer{spelling, {}};
  for (int i = 0; i < c.output_count(); ++i)
    layer.outputs.push_back(
        {c.declared_output(i).info.type, to_shape(c.translation.file.tensor(c.output_index(i)).dims)});
  c.emit(layer, c.all_inputs());
}

// No dimensions may also mean that the converter did not know them. In a model with an open input, some
// converters store an open dimension as a plain 1.
void check_shape(const Shape& inferred, const FileTensor& declared, bool has_open_input) {
  std::vector<std::int64_t> dims(declared.dims.begin(), declared.dims.end());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const bool is_open =
        axis < declared.open_dims.size() ? declared.open_dims[axis] < 0 : has_open_input && dims[axis] == 1;
    if (dims[axis] <= 0 || is_open) dims[axis] = -1;
  }
  if (!dims.empty()) check_declared_shape(inferred, dims);
}

}  // namespace

void Translation::define(int index, int tensor) {
  if (computed.contains(index) || unusable.contains(index) || !file.tensor(index).data.empty())
    throw Error(cat("the model is damaged: tensor ", index, " gets its value twice"));
  computed[index] = tensor;
  if (ready >= 0) conditions[index] = ready;
}

int Translation::tensor(int index, const char* role, std::optional<int> channel_axis) {
  if (densified.contains(index)) index = densified.at(index);
  if (const auto found = computed.find(index); found != computed.end()) return found->second;
  if (const auto found = unusable.find(index); found != unusable.end())
    throw found->second;  // NOLINT(bugprone-exception-copy-constructor-throws)
  const std::pair key(index, channel_axis.value_or(-1));
  if (const auto found = constants.find(key); found != constants.end()) return found->second;

  FileTensor source = file.tensor(index);
  options.copied();
  require(!source.is_variable, "only a recurrent operator may read a variable tensor");
  if (source.data.empty() && std::ranges::count(source.dims, 0) == 0) {
    element_and_scale(source);
    throw Error(
        cat("the model is damaged: tensor ", index, " ('", source.name, "') is read before it has a value"));
  }
  if (source.element == Element::complex64) {
    const auto [real, other] = parts_of(std::move(source));
    imaginary[index] = builder.add_constant(other, "imaginary");
    return computed[index] = builder.add_constant(real, "real");
  }
  return constants[key] = builder.add_constant(
             channel_axis ? weights_from(std::move(source), *channel_axis) : constant_from(std::move(source)),
             role);
}

void Translation::translate(const wire::Operator& op, const std::string& suffix) {
  Budget::spend_operator();
  const std::string name = file.operator_name(op);
  Context context(*this, op);
  builder.set_scope("custom" + suffix);
  if (const auto layer =
          custom_layer(options, name, [&](const std::string& key) { return context.attribute(key); }))
    return custom_operator(context, *layer);
  const Translator* translator = find_translator(name);
  if (translator == nullptr)
    throw Refusal{file.is_custom(op) ? unknown_custom_operator : "this operator is not supported"};
  builder.set_scope(translator->stem + suffix);
  builder.begin_operator();
  const std::size_t first_node = builder.node_count();
  if (!translate_complex(context, *translator, op)) translator->translate(context);
  for (std::size_t i = first_node; ready >= 0 && name != "CIRCULAR_BUFFER" && i < builder.node_count(); ++i)
    require(!has_state(builder.node(i).layer),
            "state is not supported after a CIRCULAR_BUFFER whose cycles_max is above 1");
  builder.end_operator();
}

Translation Translation::enter(int subgraph, ModelBuilder& into, Resources& variables) const {
  Budget::spend_operator();
  Budget::check_nesting(depth + 1);
  return {file.at(subgraph), options, into, variables, depth + 1, initializes};
}

Ids Translation::call(const Ids& arguments, const Handles& passed) {
  const std::vector<int> inputs = to_vector(file.graph().inputs());
  require(inputs.size() == arguments.size() + passed.size(), "a subgraph has a wrong number of inputs");
  auto next = arguments.begin();
  for (int place = 0; const int input : inputs) {
    if (const auto handle = passed.find(place++); handle != passed.end())
      handles[input] = handle->second;
    else
      define(input, *next++);
  }
  const auto* operators = file.graph().operators();
  for (flatbuffers::uoffset_t i = 0; operators != nullptr && i < operators->size(); ++i) {
    if (const auto found = bypassed.find(operators->Get(i)); found != bypassed.end()) {
      if (found->second >= 0) define(found->first->outputs()->Get(0), tensor(found->second, "constant"));
      continue;
    }
    try {
      translate(*operators->Get(i), cat(file.subgraph(), "_", i));
    } catch (const Refusal& refusal) {
      throw Refusal{
          cat(file.operator_name(*operators->Get(i)), " in subgraph ", file.subgraph(), ": ", refusal.reason),
          refusal.example};
    }
  }
  Ids results;
  for (int place = 0; const int output : to_vector(file.graph().outputs())) {
    if (!handles.contains(output))
      results.push_back(tensor(output, "output"));
    else
      require(passed.contains(place) && passed.at(place) == handles[output],
              "a subgraph may give a variable's handle only in the place where it took it");
    ++place;
  }
  return results;
}

Context::Context(Translation& whole, const wire::Operator& op)
    : translation(whole),
      b(whole.builder),
      op_(op),
      inputs_(to_vector(op.inputs())),
      outputs_(to_vector(op.outputs())) {}

int Context::input_index(int position) const {
  require(has_input(position), cat("its input ", position, " is missing"));
  const auto source = translation.densified.find(inputs_[position]);
  return source == translation.densified.end() ? inputs_[position] : source->second;
}

int Context::output_index(int position) const {
  require(position < output_count(), "has a wrong number of outputs");
  return outputs_[position];
}

int Context::input(int position, const char* role, std::optional<int> channel_axis) {
  return b.read(translation.tensor(input_index(position), role, channel_axis));
}

Ids Context::all_inputs(int first) {
  Ids ids;
  for (int position = first; position < input_count(); ++position) ids.push_back(input(position));
  return ids;
}

FileTensor Context::declared_weights(int position, int data) {
  const FileTensor stored = declared_input(position);
  const bool is_hybrid = stored.element == Element::uint8 && b.type(input(data)) == ElementType::float32;
  return is_hybrid && corrects() ? as_signed_bytes(stored) : stored;
}

int Context::weights(int position, const char* role, int channel_axis, int data) {
  const wire::Tensor& stored = translation.file.stored_tensor(input_index(position));
  if (static_cast<Element>(stored.element()) != Element::uint8 || b.type(input(data)) != ElementType::float32)
    return input(position, role, channel_axis);
  require(!declared_input(position).data.empty(), "a float layer's UINT8 weights must be constants");
  return b.add_constant(weights_from(declared_weights(position, data), channel_axis), role);
}

std::vector<int> Context::integers(int position) {
  const ModelTensor& source = b[input(position)];
  require(source.is_constant(), cat("its input ", position, " decides a shape, so it must be a constant"));
  require(is_integer(source.info.type), cat("its input ", position, " must hold integers"));
  std::vector<int> narrow;
  for (const std::int64_t value : elements_of<std::int64_t>(source))
    narrow.push_back(detail::saturate_to_int32(value));
  return narrow;
}

int Context::integer(int position) {
  const std::vector<int> values = integers(position);
  require(values.size() == 1, cat("its input ", position, " must be one integer"));
  return values.front();
}

ModelTensor Context::declared_output(int position) const {
  return element_and_scale(translation.file.tensor(output_index(position)));
}

FileTensor Context::intermediate(int position) const {
  const std::vector<int> indices = to_vector(op_.intermediates());
  require(indices.size() == 5, "a quantized LSTM needs its five intermediate tensors");
  return translation.file.tensor(indices[position]);
}

std::optional<double> Context::attribute(const std::string& key) const {
  require(op_.custom_options_offset() <= 1, "options that lie outside their operator are not supported");
  const std::vector<std::uint8_t> bytes = to_vector(op_.custom_options());
  if (bytes.empty()) return std::nullopt;
  require(bytes.size() >= 3 && flexbuffers::VerifyBuffer(bytes.data(), bytes.size()),
          "its options are damaged");
  const flexbuffers::Reference value = flexbuffers::GetRoot(bytes).AsMap()[key];
  return value.IsNumeric() || value.IsBool() ? std::optional(value.AsDouble()) : std::nullopt;
}

void Context::emit(const Layer& layer, const Ids& inputs) {
  std::vector<Scaling> scalings(outputs_.size());
  for (int i = 0; Scaling & scaling : scalings) scaling = declared_output(i++).scaling();
  give_all(b.add_all(layer, inputs, scalings));
}

void Context::give(int tensor, int position) {
  const ModelTensor declared = declared_output(position);
  // Only a conversion tells a quantized int32 from a bias.
  if (b.type(tensor) != ElementType::qsymm_s32) {
    if (detail::stored_as(b.type(tensor)) != detail::stored_as(declared.info.type))
      throw Refusal{cat("it cannot give a ", name_of(declared.info.type), " output from these inputs")};
    tensor = cast(b, tensor, declared.info.type, declared.scaling());
  }
  if (translation.checks_shapes)
    check_shape(b.shape(tensor), translation.file.tensor(output_index(position)), translation.has_open_input);
  translation.define(output_index(position), tensor);
}

void Context::give_all(const Ids& tensors) {
  require(tensors.size() == outputs_.size(), "has a wrong number of outputs");
  for (int position = 0; const int tensor : tensors) give(tensor, position++);
}

Clamp clamp_of(int activation) {
  constexpr Clamp known[] = {Clamp::none, relu, relu_n1_to_1, relu6};
  if (activation >= 0 && activation < 4) return known[activation];
  throw Refusal{cat("the fused activation ",
                    activation == 4   ? "TANH"
                    : activation == 5 ? "SIGN_BIT"
                                      : cat(activation),
                    " is not supported")};
}

Padding padding_of(int code) {
  require(code == 0 || code == 1, cat("the padding mode ", code, " is not supported"));
  return code == 0 ? same : valid;
}

}  // namespace ingot::tool::tflite

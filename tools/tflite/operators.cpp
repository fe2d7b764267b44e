#include "tflite/operators.hpp"

#include <algorithm>
#include <cmath>

#include "format.hpp"
#include "tflite/folding.hpp"

namespace ingot::tool::tflite {
namespace {

Clamp activation_of(int code) {
  constexpr Clamp known[] = {Clamp::none, relu, relu_n1_to_1, relu6};
  if (code >= 0 && code < 4) return known[code];
  throw Refusal{cat("the fused activation ",
                    code == 4   ? "TANH"
                    : code == 5 ? "SIGN_BIT"
                                : cat(code),
                    " is not supported")};
}

Padding padding_of(int code) {
  if (code != 0 && code != 1) throw Refusal{cat("the padding mode ", code, " is not supported")};
  return code == 0 ? same : valid;
}

std::vector<int> weighted_inputs(Context& context, int channel_axis) {
  std::vector<int> inputs = {context.input(0), context.input(1, "weights", channel_axis)};
  const ElementType data = context.info(inputs[0]).type;
  if (data == ElementType::float32 && is_quantized(context.info(inputs[1]).type)) {
    throw Refusal{"hybrid quantization (a float input with 8-bit weights) is not supported"};
  }
  if (data == ElementType::qasymm_u8 || data == ElementType::qsymm_s16) {
    throw Refusal{cat(data == ElementType::qasymm_u8 ? "uint8" : "int16", " activations are not supported")};
  }
  if (context.has_input(2)) inputs.push_back(context.input(2, "bias"));
  return inputs;
}

template <class Options, class Stored>
Options convolution_options(const Context& context) {
  const auto& stored = context.options<Stored>();
  return {.stride = {stored.stride_y(), stored.stride_x()},
          .dilation = {stored.dilation_y(), stored.dilation_x()},
          .padding = padding_of(stored.padding()),
          .activation = activation_of(stored.activation())};
}

void convolution(Context& context) {
  auto options = convolution_options<Conv2dOptions, wire::Convolution>(context);
  const std::vector<int> inputs = weighted_inputs(context, Conv2dOptions::channel_axis);
  options.groups = std::max(context.info(inputs[0]).shape.back() / context.info(inputs[1]).shape.back(), 1);
  context.emit(options, inputs);
}

void depthwise(Context& context) {
  const auto options = convolution_options<DepthwiseConv2dOptions, wire::Depthwise>(context);
  context.emit(options, weighted_inputs(context, DepthwiseConv2dOptions::channel_axis));
}

void fully_connected(Context& context) {
  FullyConnectedOptions options;
  if (const auto* stored = context.optional<wire::Dense>()) {
    if (stored->shuffled() != 0) throw Refusal{"shuffled weights are not supported"};
    options = {.keep_dims = stored->keep_dims(), .activation = activation_of(stored->activation())};
  }
  context.emit(options, weighted_inputs(context, 0));
}

template <Pooling Kind>
void pool(Context& context) {
  const auto& stored = context.options<wire::Pool>();
  context.emit(Pool2dOptions<Kind>{{stored.height(), stored.width()},
                                   {stored.stride_y(), stored.stride_x()},
                                   padding_of(stored.padding()),
                                   activation_of(stored.activation())},
               {context.input(0)});
}

void mean(Context& context) {
  const auto* stored = context.optional<wire::Reduce>();
  context.emit(MeanOptions{to_shape(context.integers(1)), stored != nullptr && stored->keep_dims()},
               {context.input(0)});
}

template <Operation Kind, class Stored>
void binary(Context& context) {
  const auto* stored = context.optional<Stored>();
  const Clamp activation = stored == nullptr ? Clamp::none : activation_of(stored->activation());
  context.emit(BinaryOptions{Kind, activation}, {context.input(0, "a"), context.input(1, "b")});
}

template <class Layer>
void plain(Context& context) {
  context.emit(Layer::options, {context.input(0)});
}

void leaky_relu(Context& context) {
  const float alpha = context.options<wire::LeakyRelu>().alpha();
  if (!std::isfinite(alpha)) throw Refusal{"alpha must be finite"};
  context.emit(UnaryOptions{.function = Function::leaky_relu, .alpha = alpha}, {context.input(0)});
}

void gelu(Context& context) {
  const auto* stored = context.optional<wire::Gelu>();
  context.emit(stored != nullptr && stored->approximate() ? GeluTanh::options : Gelu::options,
               {context.input(0)});
}

void softmax(Context& context) {
  context.emit(SoftmaxOptions{context.options<wire::Softmax>().beta()}, {context.input(0)});
}

void normalization(Context& context) {
  const auto& stored = context.options<wire::Normalization>();
  if (stored.radius() < 0) throw Refusal{"the radius must not be negative"};
  const int size = 2 * std::min(stored.radius(), max_elements / 2) + 1;
  context.emit(NormalizationOptions{size, stored.alpha(), stored.beta(), stored.bias()}, {context.input(0)});
}

void quantize(Context& context) {
  context.emit(ConvertOptions{element_and_scale(context.declared_output()).info.type}, {context.input(0)});
}

void dequantize(Context& context) {
  if (context.declared_input(0).data.empty())
    plain<Dequantize>(context);
  else
    fold_dequantize(context);
}

void reshape(Context& context) {
  std::vector<int> dims;
  if (context.has_input(1) && context.declared_input(1).dims.size() == 1) {
    dims = context.integers(1);
  } else {
    dims = to_vector(context.options<wire::Reshape>().dims());
    if (dims == std::vector{0}) dims.clear();  // how old files spell a scalar
  }
  context.emit(ReshapeOptions{to_shape(dims)}, {context.input(0)});
}

int existing_axis(int axis, int rank) {
  const int resolved = detail::resolve_axis(axis, rank);
  if (resolved < 0) throw Refusal{"an axis is outside the input's rank"};
  return resolved;
}

int one_integer(const Context& context, int position) {
  const std::vector<int> values = context.integers(position);
  if (values.size() != 1) throw Refusal{"it needs exactly one axis"};
  return values.front();
}

void squeeze(Context& context) {
  const int input = context.input(0);
  const Shape shape = context.info(input).shape;
  const auto* stored = context.optional<wire::Squeeze>();
  std::vector<int> axes = stored == nullptr ? std::vector<int>{} : to_vector(stored->axes());
  for (int& axis : axes) axis = existing_axis(axis, shape.rank);
  Shape kept;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (axes.empty() ? shape[axis] != 1 : std::ranges::find(axes, axis) == axes.end())
      kept.append(shape[axis]);
  }
  context.emit(ReshapeOptions{kept}, {input});
}

void expand_dims(Context& context) {
  const int input = context.input(0);
  const Shape shape = context.info(input).shape;
  std::vector<int> dims(shape.dims, shape.dims + shape.rank);
  dims.insert(dims.begin() + existing_axis(one_integer(context, 1), shape.rank + 1), 1);
  context.emit(ReshapeOptions{to_shape(dims)}, {input});
}

void pad(Context& context) {
  std::vector<int> inputs = {context.input(0)};
  if (context.has_input(2)) inputs.push_back(context.input(2, "value"));
  const std::vector<int> amounts = context.integers(1);
  if (amounts.size() != 2 * static_cast<std::size_t>(context.info(inputs[0]).shape.rank)) {
    throw Refusal{"it needs two amounts per axis"};
  }
  PadOptions options;
  for (std::size_t i = 0; i < amounts.size(); ++i)
    (i % 2 == 0 ? options.before : options.after).append(amounts[i]);
  context.emit(options, inputs);
}

void concatenation(Context& context) {
  if (context.declared_input(0).element == Element::int32) return fold_concatenation(context);
  const auto& stored = context.options<wire::Concatenation>();
  if (stored.activation() != 0) throw Refusal{"a fused activation is not supported"};
  std::vector<int> inputs(static_cast<std::size_t>(context.input_count()));
  for (int position = 0; int& input : inputs) input = context.input(position++);
  context.emit(ConcatOptions{stored.axis()}, inputs);
}

void split(Context& context) {
  context.emit(SplitOptions{one_integer(context, 0), context.options<wire::Split>().count()},
               {context.input(1)});
}

constexpr Translator translators[] = {
    {"ADD", "add", binary<Operation::add, wire::Add>},
    {"AVERAGE_POOL_2D", "pool", pool<Pooling::average>},
    {"CONCATENATION", "concat", concatenation},
    {"CONV_2D", "conv", convolution},
    {"DEPTHWISE_CONV_2D", "depthwise", depthwise},
    {"DEQUANTIZE", "dequantize", dequantize},
    {"ELU", "elu", plain<Elu>},
    {"EXPAND_DIMS", "reshape", expand_dims},
    {"FULLY_CONNECTED", "dense", fully_connected},
    {"GATHER", "gather", fold_gather},
    {"GELU", "gelu", gelu},
    {"HARD_SWISH", "swish", plain<HardSwish>},
    {"LEAKY_RELU", "relu", leaky_relu},
    {"LOCAL_RESPONSE_NORMALIZATION", "norm", normalization},
    {"LOGISTIC", "sigmoid", plain<Sigmoid>},
    {"MAX_POOL_2D", "pool", pool<Pooling::max>},
    {"MEAN", "mean", mean},
    {"MUL", "mul", binary<Operation::multiply, wire::Mul>},
    {"PACK", "pack", fold_pack},
    {"PAD", "pad", pad},
    {"PADV2", "pad", pad},
    {"QUANTIZE", "quantize", quantize},
    {"REDUCE_PROD", "product", fold_product},
    {"RELU", "relu", plain<Relu>},
    {"RELU6", "relu", plain<Relu6>},
    {"RELU_0_TO_1", "relu", plain<Relu0To1>},
    {"RELU_N1_TO_1", "relu", plain<ReluN1To1>},
    {"RESHAPE", "reshape", reshape},
    {"RSQRT", "rsqrt", plain<Rsqrt>},
    {"SHAPE", "shape", fold_shape},
    {"SOFTMAX", "softmax", softmax},
    {"SPLIT", "split", split},
    {"SQUEEZE", "reshape", squeeze},
    {"STRIDED_SLICE", "slice", fold_strided_slice},
    {"SUB", "sub", binary<Operation::subtract, wire::Sub>},
    {"TANH", "tanh", plain<Tanh>},
};

}  // namespace

const Translator* find_translator(std::string_view operator_name) {
  const auto* found = std::ranges::find(translators, operator_name, &Translator::operator_name);
  return found == std::end(translators) ? nullptr : found;
}

}  // namespace ingot::tool::tflite

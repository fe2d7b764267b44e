// Convolutions, pooling, reductions, normalizations and detection.
#include "model/quantized_products.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

// The places of the data, the weights and the bias.
Ids weighted_inputs(Context& c, int channel_axis, std::array<int, 3> places = {0, 1, 2}) {
  Ids inputs = {c.input(places[0]), c.weights(places[1], "weights", channel_axis, places[0])};
  if (c.has_input(places[2])) inputs.push_back(c.input(places[2], "bias"));
  return inputs;
}

// An int16 layer's sums have its bias's type, and 32 bits round otherwise than 64. `element` gives that type
// where there is no bias, or is 0.
void honour_bias_type(Context& c, Ids& inputs, int element) {
  if (c.b.type(inputs[0]) != ElementType::qsymm_s16 || element == 0) return;
  const bool is_narrow = static_cast<Element>(element) == Element::int32;
  require(is_narrow || static_cast<Element>(element) == Element::int64,
          "its bias type must be int32 or int64");
  if (inputs.size() > 2)
    require((c.b.type(inputs[2]) == ElementType::int32) == is_narrow,
            "its bias has another type than it says");
  else if (is_narrow && c.corrects())
    inputs.push_back(zeros(c.b, {ElementType::int32, {c.b.shape(inputs[1])[0]}}, "bias"));
}

// For 8-bit weights TFLite rounds a float input to 8 bits, in a range for each of `rows` that it finds as it
// runs.
int rounded_rows(ModelBuilder& b, int input, int rows, bool asymmetric) {
  const int x = reshape(b, input, {rows, -1});
  const auto reach = [&](Reduction kind, int values, float low, float high) {
    return unary(b, Function::clip, reduce(b, kind, values, {1}, true), low, high);
  };
  constexpr float most = detail::Bounds::unbounded;
  const int high = reach(Reduction::max, asymmetric ? x : unary(b, Function::abs, x), 1e-30F, most);
  const int low = asymmetric ? reach(Reduction::min, x, -most, 0) : -1;
  const int step = binary(b, Operation::divide, asymmetric ? binary(b, Operation::subtract, high, low) : high,
                          scalar(b, asymmetric ? 255 : 127));
  const auto in_steps = [&](int values) {
    return unary(b, Function::round, binary(b, Operation::divide, values, step));
  };
  const int top = asymmetric ? unary(b, Function::linear, in_steps(low), 1, 255) : -1;
  const int steps = asymmetric ? binary(b, Operation::minimum, in_steps(x), top) : in_steps(x);
  return reshape(b, binary(b, Operation::multiply, steps, step), b.shape(input));
}

bool is_hybrid(const ModelBuilder& b, const Ids& inputs) {
  return b.type(inputs[0]) == ElementType::float32 && is_quantized(b.type(inputs[1]));
}

void round_hybrid_input(ModelBuilder& b, Ids& inputs, int rows, bool asymmetric, int channel_axis = 0) {
  if (!is_hybrid(b, inputs)) return;
  if (b.level() < attention_level)
    inputs[0] = rounded_rows(b, inputs[0], rows, asymmetric);
  else
    inputs = with_dynamic_input(b, inputs, channel_axis,
                                {asymmetric ? InputRounding::asymmetric : InputRounding::symmetric, rows});
}

// Under a name of its own, so that the layer's constants keep theirs, by which weight files are migrated.
int rounded_apart(ModelBuilder& b, int input, int rows, bool asymmetric) {
  const std::string scope = b.scope();
  b.set_scope(scope + ".rounding");
  const int rounded = rounded_rows(b, input, rows, asymmetric);
  b.set_scope(scope);
  return rounded;
}

template <class Options, class Stored>
Options convolution_options(const Context& c) {
  const auto& stored = c.options<Stored>();
  return {.stride = {stored.stride_y(), stored.stride_x()},
          .dilation = {stored.dilation_y(), stored.dilation_x()},
          .padding = padding_of(stored.padding()),
          .activation = clamp_of(stored.activation())};
}

int weight_bits(Context& c, const Ids& inputs) {
  return c.declared_input(1).element == Element::int4 && c.b.type(inputs[1]) == ElementType::qsymm_s8 ? 4 : 8;
}

void convolution(Context& c) {
  auto options = convolution_options<Conv2dOptions, wire::Convolution>(c);
  Ids inputs = weighted_inputs(c, Conv2dOptions::channel_axis);
  round_hybrid_input(c.b, inputs, c.b.shape(inputs[0])[0], !c.b[inputs[1]].channel_scales.empty());
  honour_bias_type(c, inputs, c.option(&wire::Convolution::bias_element));
  options.weight_bits = weight_bits(c, inputs);
  options.groups = std::max(c.b.shape(inputs[0]).back() / std::max(c.b.shape(inputs[1]).back(), 1), 1);
  c.emit(options, inputs);
}

void depthwise(Context& c) {
  Ids inputs = weighted_inputs(c, DepthwiseConv2dOptions::channel_axis);
  round_hybrid_input(c.b, inputs, c.b.shape(inputs[0])[0], true, DepthwiseConv2dOptions::channel_axis);
  c.emit(convolution_options<DepthwiseConv2dOptions, wire::Depthwise>(c), inputs);
}

void blockwise_fully_connected(Context& c, const wire::BlockScaling& stored) {
  ModelBuilder& b = c.b;
  FileTensor source = c.declared_input(1);
  source.unsupported = "";
  source.scales.clear();
  const int bits = source.element == Element::int4 ? 4 : 8;
  const ModelTensor weights = constant_from(std::move(source));
  const Shape& shape = weights.info.shape;
  require(weights.info.type == ElementType::int8 && shape.rank == 2 && shape.valid() &&
              stored.zero_points() < 0 && to_vector(stored.block_shape()).empty(),
          "blockwise weights must be symmetric int4 or int8, with their blocks along the depth");
  Blocks blocks{{bits, stored.block()},
                {},
                elements_of<float>(constant_from(c.translation.file.tensor(stored.scales()))),
                {}};
  for (const int step : elements_of<int>(weights))
    blocks.steps.push_back(static_cast<std::uint8_t>(step + (1 << (bits - 1))));
  require(stored.block() > 0 && stored.block() <= max_elements && b.type(c.input(0)) == ElementType::float32,
          "blockwise weights need a block size, and a float input");
  const int rows = reshape(b, c.input(0), {-1, shape[1]});
  int sums = blockwise_product(b, rounded_apart(b, rows, b.shape(rows)[0], true), blocks);
  if (c.has_input(2)) sums = binary(b, Operation::add, sums, c.input(2, "bias"));
  if (const Clamp activation = clamp_of(c.option(&wire::Dense::activation)); activation != Clamp::none)
    sums = b.add(UnaryOptions{.bounds = activation}, {sums});
  const Shape& given = b.shape(c.input(0));
  c.give(c.option(&wire::Dense::keep_dims) ? reshape(b, sums, given.part(0, given.rank - 1).then(shape, 0, 1))
                                           : sums);
}

void fully_connected(Context& c) {
  require(c.option(&wire::Dense::shuffled) == 0, "shuffled weights are not supported");
  require(to_vector(c.option(&wire::Dense::scheme)).empty(), "a `quant_spec` is not supported");
  const wire::Scaling* scaling = c.translation.file.stored_tensor(c.input_index(1)).scaling();
  if (scaling != nullptr && scaling->details_as_BlockScaling() != nullptr)
    return blockwise_fully_connected(c, *scaling->details_as_BlockScaling());
  Ids inputs = weighted_inputs(c, 0);
  honour_bias_type(c, inputs, c.option(&wire::Dense::bias_element));
  const bool asymmetric = c.option(&wire::Dense::asymmetric);
  if (c.translation.roundings == nullptr)
    round_hybrid_input(
        c.b, inputs, c.b.shape(inputs[0]).elements() / std::max(c.b.shape(inputs[1]).back(), 1), asymmetric);
  else if (is_hybrid(c.b, inputs))
    c.translation.roundings->insert(asymmetric ? InputRounding::asymmetric : InputRounding::symmetric);
  c.emit(FullyConnectedOptions{.keep_dims = c.option(&wire::Dense::keep_dims),
                               .activation = clamp_of(c.option(&wire::Dense::activation)),
                               .weight_bits = weight_bits(c, inputs)},
         inputs);
}

// The leading padding of the convolution that this one is the transpose of.
int leading_padding(int code, int output, int taps, int stride, int dilation = 1) {
  detail::WindowAxis forward{output, 1, taps, stride, dilation};
  const Status status = forward.place(0, 0, padding_of(code).automatic);
  require(status.ok(), status.reason());
  return forward.before;
}

// Where the shape is an input of the model, the file's own stands in, and a run with another fails.
Shape transposed_output(Context& c, int rank, int& x) {
  const bool is_known = c.b[c.input(0)].is_constant();
  const std::vector<int> dims = is_known ? c.integers(0) : c.translation.file.tensor(c.output_index()).dims;
  const Shape output = to_shape(dims);
  require(output.rank == rank && output.valid(), "its output shape is not valid");
  if (is_known) return output;
  const int agrees = binary(c.b, Operation::equal, c.input(0),
                            integers(c.b, {dims.begin(), dims.end()}, ElementType::int32));
  x = c.b.add(Require{}, {x, reduce(c.b, Reduction::min, agrees, {0}, false)});
  return output;
}

void transposed_convolution(Context& c) {
  const auto& stored = c.options<wire::TransposedConvolution>();
  Ids inputs = weighted_inputs(c, 0, {2, 1, 3});
  const Shape output = transposed_output(c, 4, inputs[0]);
  honour_bias_type(c, inputs, stored.bias_element());
  if (is_hybrid(c.b, inputs) && c.corrects())
    inputs[0] = rounded_apart(c.b, inputs[0], c.b.shape(inputs[0])[0], true);
  const Shape& weights = c.b.shape(inputs[1]);
  const Padding padding{leading_padding(stored.padding(), output[1], weights[1], stored.stride_y()), 0,
                        leading_padding(stored.padding(), output[2], weights[2], stored.stride_x())};
  c.emit(TransposeConv2dOptions{{stored.stride_y(), stored.stride_x()},
                                {1, 1},
                                padding,
                                {output[1], output[2]},
                                clamp_of(stored.activation())},
         inputs);
}

// MediaPipe's operator. Its options are three 32-bit numbers: 1 for SAME or 2 for VALID, and the strides
// across and down.
void transposed_convolution_with_bias(Context& c) {
  const std::vector<std::uint8_t> bytes = c.custom_options();
  std::int32_t fields[3] = {};
  require(bytes.size() >= sizeof fields, "its options are missing");
  std::memcpy(fields, bytes.data(), sizeof fields);
  const Ids inputs = weighted_inputs(c, 0);
  const Shape& image = c.b.shape(inputs[0]);
  const Shape& weights = c.b.shape(inputs[1]);
  require((fields[0] == 1 || fields[0] == 2) && std::min(fields[1], fields[2]) >= 1 &&
              std::max(fields[1], fields[2]) <= 1 << 14 && image.rank == 4 && weights.rank == 4,
          "its options or its shapes are not valid");
  int before[2] = {};
  int output[2] = {};
  for (const int axis : {0, 1}) {
    const int stride = fields[2 - axis];
    const int cut = fields[0] == 1 ? std::max(weights[axis + 1] - (image[axis + 1] - 1) % stride - 1, 0) : 0;
    before[axis] = cut / 2;
    output[axis] =
        detail::to_dimension(std::int64_t{stride} * (image[axis + 1] - 1) + weights[axis + 1] - cut);
  }
  c.emit(
      TransposeConv2dOptions{
          {fields[2], fields[1]}, {1, 1}, {before[0], 0, before[1], 0}, {output[0], output[1]}},
      inputs);
}

template <bool Transposed>
void volume_convolution(Context& c) {
  const auto& stored = c.options<wire::VolumeConvolution>();
  VolumeConvOptions<3, Transposed> options{{stored.stride_z(), stored.stride_y(), stored.stride_x()},
                                           {stored.dilation_z(), stored.dilation_y(), stored.dilation_x()},
                                           padding_of(stored.padding()),
                                           {},
                                           clamp_of(stored.activation())};
  Ids inputs = weighted_inputs(c, 0, Transposed ? std::array{2, 1, 3} : std::array{0, 1, 2});
  inputs[1] = transpose(c.b, inputs[1], Transposed ? Shape{3, 0, 1, 2, 4} : Shape{4, 0, 1, 2, 3});
  if (Transposed) {
    const Shape output = transposed_output(c, 5, inputs[0]);
    const auto leading = [&](int axis, int stride, int dilation) {
      return leading_padding(stored.padding(), output[axis], c.b.shape(inputs[1])[axis], stride, dilation);
    };
    options.padding = {leading(1, stored.stride_z(), stored.dilation_z()), 0,
                       leading(2, stored.stride_y(), stored.dilation_y()), 0,
                       leading(3, stored.stride_x(), stored.dilation_x()), 0};
    options.output = {output[1], output[2], output[3]};
  }
  c.emit(options, inputs);
}

void matrix_product(Context& c) {
  const FileTensor right = c.declared_input(1);
  const bool hybrid = c.b.type(c.input(0)) == ElementType::float32 && right.element != Element::float32 &&
                      !right.data.empty();
  const MatMulOptions options{c.option(&wire::MatMul::transpose_a), c.option(&wire::MatMul::transpose_b)};
  int left = c.input(0);
  if (const int rank = c.b.shape(left).rank; hybrid && !right.scales.empty() && rank >= 2 && c.corrects()) {
    Shape order = all_axes(rank);
    if (options.transpose_a) std::swap(order.dims[rank - 1], order.dims[rank - 2]);
    left = transpose(c.b, left, order);
    left =
        rounded_apart(c.b, left, c.b.shape(left).product(0, rank - 1), c.option(&wire::MatMul::asymmetric));
    left = transpose(c.b, left, order);
  }
  c.emit(options, {left, hybrid ? c.b.add_constant(real_values_of(right)) : c.input(1)});
}

template <Pooling Kind>
void pool(Context& c) {
  const auto& stored = c.options<wire::Pool>();
  c.emit(Pool2dOptions<Kind>{{stored.height(), stored.width()},
                             {stored.stride_y(), stored.stride_x()},
                             padding_of(stored.padding()),
                             clamp_of(stored.activation())},
         {c.input(0)});
}

template <Interpolation Kind, class Stored>
void resize(Context& c) {
  const std::vector<int> size = c.integers(1);
  require(size.size() == 2, "it needs a height and a width");
  c.emit(
      ResizeOptions<Kind>{
          {size[0], size[1]}, c.option(&Stored::align_corners), c.option(&Stored::half_pixel_centers)},
      {c.input(0)});
}

template <Reduction Kind>
void reduction(Context& c) {
  int x = c.input(0);
  const ModelTensor output = c.declared_output();
  const bool in_float = Kind == Reduction::product && is_quantized(c.b.type(x));
  x = reduce(c.b, Kind, in_float ? dequantize(c.b, x) : x, to_shape(c.integers(1)),
             c.option(&wire::Reduce::keep_dims), output.scaling());
  c.give(c.b[x].scaling() == output.scaling()
             ? x
             : c.b.add(ConvertOptions{output.info.type}, {x}, output.scaling()));
}

template <bool Largest>
void place_of_extreme(Context& c) {
  c.emit(
      ArgOptions<Largest>{.axis = c.integer(1), .int64 = c.declared_output().info.type == ElementType::int64},
      {c.input(0)});
}

void top(Context& c) {
  const Ids results = c.b.add_all(TopKOptions{c.integer(1)}, {c.input(0)});
  c.give_all({results[0], cast(c.b, results[1], c.declared_output(1).info.type)});
}

void softmax(Context& c) {
  c.emit(SoftmaxOptions{.beta = c.options<wire::Softmax>().beta(),
                        .widens = c.declared_output().info.type == ElementType::qasymm_s16},
         {c.input(0)});
}

void normalization(Context& c) {
  const auto& stored = c.options<wire::Normalization>();
  require(stored.radius() >= 0, "the radius must not be negative");
  const int size = 2 * std::min(stored.radius(), max_elements / 2) + 1;
  c.emit(NormalizationOptions{size, stored.alpha(), stored.beta(), stored.bias()}, {c.input(0)});
}

void l2_normalization(Context& c) {
  require(c.option(&wire::L2Norm::activation) == 0, "a fused activation is not supported");
  c.emit(L2NormOptions{}, {c.input(0)});
}

void detection(Context& c) {
  const auto real = [&](const char* key, std::optional<double> otherwise = {}) {
    const std::optional<double> value = c.attribute(key) ? c.attribute(key) : otherwise;
    if (!value) throw Refusal{cat("its option ", key, " is missing")};
    return static_cast<float>(*value);
  };
  const auto count = [&](const char* key, std::optional<double> otherwise = {}) {
    return detail::cast<int>(real(key, otherwise));
  };
  Ids inputs = c.all_inputs();
  for (int& input : inputs) {
    if (size_of(c.b.type(input)) > 1 || c.b.level() < sequence_level) input = dequantize(c.b, input);
  }
  c.emit(DetectionOptions{count("num_classes"), count("max_detections"), count("max_classes_per_detection"),
                          count("detections_per_class", 100), real("nms_score_threshold"),
                          real("nms_iou_threshold"), count("use_regular_nms", 0) != 0, real("y_scale"),
                          real("x_scale"), real("h_scale"), real("w_scale")},
         inputs);
}

constexpr Translator network[] = {
    {"ARG_MAX", "arg_max", place_of_extreme<true>},
    {"ARG_MIN", "arg_min", place_of_extreme<false>},
    {"AVERAGE_POOL_2D", "pool", pool<Pooling::average>},
    {"BATCH_MATMUL", "matmul", matrix_product},
    {"CONV_2D", "conv", convolution},
    {"CONV_3D", "conv", volume_convolution<false>},
    {"CONV_3D_TRANSPOSE", "deconv", volume_convolution<true>},
    {"CUMSUM", "cumsum",
     [](Context& c) {
       c.emit(
           CumSumOptions{c.integer(1), c.option(&wire::CumSum::exclusive), c.option(&wire::CumSum::reverse)},
           {c.input(0)});
     }},
    {"DEPTHWISE_CONV_2D", "depthwise", depthwise},
    {"FULLY_CONNECTED", "dense", fully_connected},
    {"L2_NORMALIZATION", "norm", l2_normalization},
    {"L2_POOL_2D", "pool", pool<Pooling::l2>},
    {"LOCAL_RESPONSE_NORMALIZATION", "norm", normalization},
    {"LOG_SOFTMAX", "softmax", [](Context& c) { c.emit(LogSoftmaxOptions{}, {c.input(0)}); }},
    {"MAX_POOL_2D", "pool", pool<Pooling::max>},
    {"MEAN", "mean", reduction<Reduction::mean>},
    {"REDUCE_ALL", "all", reduction<Reduction::min>},
    {"REDUCE_ANY", "any", reduction<Reduction::max>},
    {"REDUCE_MAX", "max", reduction<Reduction::max>},
    {"REDUCE_MIN", "min", reduction<Reduction::min>},
    {"REDUCE_PROD", "product", reduction<Reduction::product>},
    {"RESIZE_BILINEAR", "resize", resize<Interpolation::bilinear, wire::Bilinear>},
    {"RESIZE_NEAREST_NEIGHBOR", "resize", resize<Interpolation::nearest, wire::Nearest>},
    {"SOFTMAX", "softmax", softmax},
    {"SUM", "sum", reduction<Reduction::sum>},
    {"TFLite_Detection_PostProcess", "detection", detection},
    {"Convolution2DTransposeBias", "deconv", transposed_convolution_with_bias},
    {"TOPK_V2", "top", top},
    {"TRANSPOSE_CONV", "deconv", transposed_convolution},
};

}  // namespace

std::span<const Translator> network_translators() { return network; }

}  // namespace ingot::tool::tflite

#include "model/spelling.hpp"

#include "format.hpp"

namespace ingot::tool {
namespace {

std::string literal(int value) { return std::to_string(value); }
std::string literal(bool value) { return value ? "true" : "false"; }
std::string literal(float value) { return float_literal(value); }
std::string literal(Size2d size) { return cat("{", size.height, ", ", size.width, "}"); }
std::string literal(Size3d size) { return cat("{", size.depth, ", ", size.height, ", ", size.width, "}"); }
std::string literal(const Shape& shape) { return cat("{", join(dims_of(shape)), "}"); }

std::string literal(const Padding& padding) {
  if (padding.top + padding.bottom + padding.left + padding.right == 0)
    return padding.automatic ? "same" : "valid";
  return cat("{", padding.top, ", ", padding.bottom, ", ", padding.left, ", ", padding.right,
             padding.automatic ? ", true}" : "}");
}

std::string literal(const Padding3d& padding) {
  const Padding& plane = padding.plane;
  if (padding.front + padding.back + plane.top + plane.bottom + plane.left + plane.right == 0)
    return literal(plane);
  return literal(Shape{padding.front, padding.back, plane.top, plane.bottom, plane.left, plane.right});
}

std::string word(auto value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

std::string literal(Clamp value) {
  return word(value, {"Clamp::none", "relu", "relu6", "relu_n1_to_1", "relu_0_to_1"});
}
std::string literal(Mirror value) {
  return "Mirror::" + word(value, {"reflect", "symmetric", "edge", "wrap"});
}
std::string literal(Addressing value) {
  return "Addressing::" + word(value, {"axis", "coordinates", "elements"});
}
std::string literal(InputRounding value) {
  return "InputRounding::" + word(value, {"none", "symmetric", "asymmetric"});
}
std::string literal(Update value) {
  return "Update::" + word(value, {"replace", "add", "subtract", "multiply", "maximum", "minimum"});
}

std::string spelled(const UnaryOptions& options) {
  const Function function = options.function;
  if (function == Function::leaky_relu) return cat("LeakyRelu<{.alpha = ", literal(options.alpha), "}>");
  if (function == Function::clip || function == Function::fake_quantize)
    return cat(options.name(), "<{.low = ", literal(options.alpha), ", .high = ", literal(options.beta),
               "}>");
  if (!options.has_coefficients() && function != Function::linear && function != Function::hard_sigmoid)
    return options.name();
  return cat(options.name(), "<{.alpha = ", literal(options.alpha), ", .beta = ", literal(options.beta),
             "}>");
}
std::string literal(const UnaryOptions& options) { return spelled(options) + "::options"; }

struct Field {
  const char* name;
  std::string value;
  std::string usual;
};

// The fields must come in the order of the struct's members.
std::string with_fields(const char* layer, std::initializer_list<Field> fields, const char* none = "{}") {
  std::vector<std::string> given;
  for (const Field& field : fields) {
    if (field.value != field.usual) given.push_back(cat(".", field.name, " = ", field.value));
  }
  return given.empty() ? cat(layer, "<", none, ">") : cat(layer, "<{", join(given), "}>");
}

#define FIELD(member) \
  Field { #member, literal(options.member), literal(std::remove_cvref_t<decltype(options)>{}.member) }
#define FIELDS(...) with_fields(detail::layer_name(options), {__VA_ARGS__})
// For the layers whose template has a default argument.
#define OPTIONAL_FIELDS(...) with_fields(detail::layer_name(options), {__VA_ARGS__}, "")

std::string with_list(const char* layer, const Shape& list) {
  return cat(layer, "<", join(dims_of(list)), ">");
}

std::string spelled(const BinaryOptions& options) {
  return cat(options.name(), options.shifts ? "::Shifting" : "",
             options.activation == Clamp::none ? "" : cat("::Then<", literal(options.activation), ">"));
}
std::string spelled(const ConvertOptions& options) {
  const std::string rounding =
      word(options.rounding, {"", ", Rounding::ties_to_even", ", Rounding::in_float"});
  return is_quantized(options.to) ? cat("Quantize<", spell(options.to), rounding, ">") : "Dequantize";
}
std::string spelled(const CastOptions& options) { return cat("Cast<", spell(options.to), ">"); }
std::string spelled(const VariableOptions& options) { return cat("Variable<", spell(options.tensor), ">"); }
std::string spelled(const Select& /*options*/) { return Select::name; }
std::string spelled(const Assign& /*options*/) { return Assign::name; }
std::string spelled(const If& /*options*/) { return If::name; }
std::string spelled(const Require& /*options*/) { return Require::name; }
std::string spelled(const CustomLayer& options) { return options.spelling; }
std::string spelled(const ReshapeOptions& options) { return with_list("Reshape", options.shape); }
std::string spelled(const TransposeOptions& options) { return with_list("Transpose", options.order); }
std::string spelled(const ReverseOptions& options) { return with_list("Reverse", options.axes); }
std::string spelled(const TileOptions& options) { return with_list("Tile", options.multiples); }
std::string spelled(const BroadcastToOptions& options) { return with_list("BroadcastTo", options.shape); }
template <bool ToDepth>
std::string spelled(const BlockOptions<ToDepth>& options) {
  return with_list(options.name, {options.block});
}
template <Pooling Kind, int Axes>
std::string spelled(const PoolOptions<Kind, Axes>& options) {
  return FIELDS(FIELD(window), Field{"stride", literal(options.stride), literal(options.window)},
                FIELD(padding), FIELD(activation), FIELD(dilation), FIELD(rounds_up), FIELD(counts_padding));
}
std::string spelled(const Conv2dOptions& options) {
  return OPTIONAL_FIELDS(FIELD(stride), FIELD(dilation), FIELD(padding), FIELD(groups), FIELD(activation),
                         FIELD(rounds_once));
}
std::string spelled(const DepthwiseConv2dOptions& options) {
  return OPTIONAL_FIELDS(FIELD(stride), FIELD(dilation), FIELD(padding), FIELD(activation),
                         FIELD(rounds_once));
}
std::string spelled(const FullyConnectedOptions& options) {
  return OPTIONAL_FIELDS(FIELD(keep_dims), FIELD(activation), FIELD(rounds_once));
}
template <int Axes, bool Transposed>
std::string spelled(const VolumeConvOptions<Axes, Transposed>& options) {
  return OPTIONAL_FIELDS(FIELD(stride), FIELD(dilation), FIELD(padding), FIELD(output), FIELD(activation));
}
std::string spelled(const MatMulOptions& options) {
  return OPTIONAL_FIELDS(FIELD(transpose_a), FIELD(transpose_b));
}
template <Reduction Kind>
std::string spelled(const ReduceOptions<Kind>& options) {
  return FIELDS(FIELD(axes), FIELD(keep_dims));
}
template <bool Largest>
std::string spelled(const ArgOptions<Largest>& options) {
  return OPTIONAL_FIELDS(FIELD(axis), FIELD(keep_dims), FIELD(last_of_ties), FIELD(int64));
}
std::string spelled(const TopKOptions& options) { return FIELDS(FIELD(count), FIELD(axis), FIELD(smallest)); }
std::string spelled(const CumSumOptions& options) {
  return OPTIONAL_FIELDS(FIELD(axis), FIELD(exclusive), FIELD(reverse));
}
template <bool Logarithm>
std::string spelled(const SoftmaxOptionsOf<Logarithm>& options) {
  return OPTIONAL_FIELDS(FIELD(beta), FIELD(axis), FIELD(widens));
}
std::string spelled(const NormalizationOptions& options) {
  return OPTIONAL_FIELDS(FIELD(size), FIELD(alpha), FIELD(beta), FIELD(k), FIELD(within_channel),
                         FIELD(channels_first));
}
std::string spelled(const LayerNormOptions& options) {
  return OPTIONAL_FIELDS(FIELD(axes), FIELD(epsilon), FIELD(gamma), FIELD(beta));
}
std::string spelled(const L2NormOptions& options) { return OPTIONAL_FIELDS(FIELD(axis), FIELD(epsilon)); }
std::string spelled(const PadOptions& options) { return FIELDS(FIELD(before), FIELD(after)); }
std::string spelled(const ConcatOptions& options) { return OPTIONAL_FIELDS(FIELD(axis)); }
std::string spelled(const SplitOptions& options) { return OPTIONAL_FIELDS(FIELD(axis), FIELD(count)); }
std::string spelled(const SliceOptions& options) { return FIELDS(FIELD(begin), FIELD(size), FIELD(step)); }
std::string spelled(const MirrorPadOptions& options) {
  return FIELDS(FIELD(before), FIELD(after), FIELD(mode));
}
template <bool ToBatch>
std::string spelled(const BatchBlockOptions<ToBatch>& options) {
  return FIELDS(FIELD(block), FIELD(before), FIELD(after));
}
template <Interpolation Kind>
std::string spelled(const ResizeOptions<Kind>& options) {
  return FIELDS(FIELD(size), FIELD(align_corners), FIELD(half_pixel_centers));
}
std::string spelled(const GatherOptions& options) {
  return with_fields("Gather", {FIELD(axis), FIELD(batch_dims), FIELD(addressing)}, "");
}
std::string spelled(const ScatterOptions& options) {
  return OPTIONAL_FIELDS(FIELD(update), FIELD(addressing), FIELD(axis));
}
template <Cell Kind>
std::string spelled(const RecurrentOptions<Kind>& options) {
  return OPTIONAL_FIELDS(FIELD(time_major), FIELD(backwards), FIELD(external_state), FIELD(activation),
                         FIELD(resets_first), FIELD(coupled_gates), FIELD(peephole), FIELD(layer_norm),
                         FIELD(projection), FIELD(cell_clip), FIELD(projection_clip), FIELD(rounding));
}
std::string spelled(const SvdfOptions& options) {
  return OPTIONAL_FIELDS(FIELD(rank), FIELD(activation), FIELD(rounding));
}
std::string spelled(const DetectionOptions& options) {
  return FIELDS(FIELD(classes), FIELD(max_detections), FIELD(classes_per_detection),
                FIELD(detections_per_class), FIELD(score_threshold), FIELD(overlap_threshold),
                FIELD(per_class), FIELD(y_scale), FIELD(x_scale), FIELD(height_scale), FIELD(width_scale));
}

#undef FIELD
#undef FIELDS
#undef OPTIONAL_FIELDS

}  // namespace

std::string float_literal(float value) {
  const std::string digits = shortest(value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  detail::each_character(text, [&](std::string_view one) {
    // Compilers warn of the marks that change the text's direction, which all lie in these two rows.
    if (one.starts_with("\xe2\x80") || one.starts_with("\xe2\x81")) {
      for (const char byte : one) literal += cat('\\', std::oct, int{static_cast<unsigned char>(byte)});
      return;
    }
    const bool may_be_trigraph = one == "?" && literal.back() == '?';
    if (one == "\"" || one == "\\" || may_be_trigraph) literal += '\\';
    literal += one;
  });
  return literal += '"';
}

std::string spell(ElementType type) { return cat(is_integer(type) ? "std::" : "", name_of(type)); }

std::string spell(const TensorInfo& tensor) {
  return cat("Tensor<", spell(tensor.type), tensor.shape.rank > 0 ? ", " : "", join(dims_of(tensor.shape)),
             ">");
}

std::string spell(const Layer& layer, const std::string& body) {
  return std::visit(
      [&]<class Options>(const Options& options) {
        if constexpr (std::is_same_v<Options, LoopLayer>)
          return cat("Loop<", body, "::Model, ", options.count, ">");
        else
          return spelled(options);
      },
      layer);
}

}  // namespace ingot::tool

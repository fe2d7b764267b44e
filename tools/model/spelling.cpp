#include "model/spelling.hpp"

#include "format.hpp"

namespace ingot::tool {
namespace {

std::string literal(int value) { return std::to_string(value); }
std::string literal(bool value) { return value ? "true" : "false"; }
std::string literal(float value) { return float_literal(value); }
std::string literal(Size2d size) { return cat("{", size.height, ", ", size.width, "}"); }
std::string literal(const Shape& shape) { return cat("{", join(dims_of(shape)), "}"); }

std::string literal(const Padding& padding) {
  if (padding.top + padding.bottom + padding.left + padding.right == 0)
    return padding.automatic ? "same" : "valid";
  return cat("{", padding.top, ", ", padding.bottom, ", ", padding.left, ", ", padding.right,
             padding.automatic ? ", true}" : "}");
}

std::string literal(Clamp activation) {
  constexpr const char* names[] = {"Clamp::none", "relu", "relu6", "relu_n1_to_1", "relu_0_to_1"};
  return names[static_cast<int>(activation)];
}

// Collects designated initializers, which must come in the order of the struct's members.
template <class Options>
class Fields {
 public:
  explicit Fields(const Options& options, const Options& defaults = {})
      : options_(options), defaults_(defaults) {}

  template <class T>
  Fields& operator()(const char* name, T Options::* member) {
    const std::string value = literal(options_.*member);
    if (value != literal(defaults_.*member)) fields_.push_back(cat(".", name, " = ", value));
    return *this;
  }

  [[nodiscard]] std::string text() const {
    return fields_.empty() ? cat(Options::name, "<>") : cat(Options::name, "<{", join(fields_), "}>");
  }

 private:
  Options options_;
  Options defaults_;
  std::vector<std::string> fields_;
};

template <class O>
Fields<O> window_fields(const O& options) {
  return Fields(options)("stride", &O::stride)("dilation", &O::dilation)("padding", &O::padding);
}

template <class O>
std::string spell_pool(const O& options) {
  Fields fields(options, O{.stride = options.window});
  return fields("window", &O::window)("stride", &O::stride)("padding", &O::padding)("activation",
                                                                                    &O::activation)
      .text();
}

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

std::string spell(const Conv2dOptions& options) {
  return window_fields(options)("groups", &Conv2dOptions::groups)("activation", &Conv2dOptions::activation)
      .text();
}

std::string spell(const DepthwiseConv2dOptions& options) {
  return window_fields(options)("activation", &DepthwiseConv2dOptions::activation).text();
}

std::string spell(const FullyConnectedOptions& options) {
  using O = FullyConnectedOptions;
  return Fields(options)("keep_dims", &O::keep_dims)("activation", &O::activation).text();
}

std::string spell(const Pool2dOptions<Pooling::average>& options) { return spell_pool(options); }
std::string spell(const Pool2dOptions<Pooling::max>& options) { return spell_pool(options); }

std::string spell(const MeanOptions& options) {
  return Fields(options)("axes", &MeanOptions::axes)("keep_dims", &MeanOptions::keep_dims).text();
}

std::string spell(const BinaryOptions& options) {
  if (options.activation == Clamp::none) return options.name();
  return cat(options.name(), "::Then<", literal(options.activation), ">");
}

std::string spell(const UnaryOptions& options) {
  if (options.function != Function::leaky_relu) return options.name();
  return cat("LeakyRelu<{.alpha = ", literal(options.alpha), "}>");
}

std::string spell(const SoftmaxOptions& options) {
  return Fields(options)("beta", &SoftmaxOptions::beta).text();
}

std::string spell(const NormalizationOptions& options) {
  using O = NormalizationOptions;
  Fields fields(options);
  fields("size", &O::size)("alpha", &O::alpha)("beta", &O::beta)("k", &O::k);
  return fields("within_channel", &O::within_channel)("channels_first", &O::channels_first).text();
}

std::string spell(const ConvertOptions& options) {
  return is_quantized(options.to) ? cat("Quantize<", name_of(options.to), ">") : "Dequantize";
}

std::string spell(const ReshapeOptions& options) {
  return cat("Reshape<", join(dims_of(options.shape)), ">");
}

std::string spell(const PadOptions& options) {
  return cat("Pad<{.before = ", literal(options.before), ", .after = ", literal(options.after), "}>");
}

std::string spell(const ConcatOptions& options) {
  return Fields(options)("axis", &ConcatOptions::axis).text();
}

std::string spell(const SplitOptions& options) {
  return Fields(options)("axis", &SplitOptions::axis)("count", &SplitOptions::count).text();
}

}  // namespace ingot::tool

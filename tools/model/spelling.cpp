#include "model/spelling.hpp"

#include "format.hpp"
#include "model/tuning.hpp"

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
  return "InputRounding::" + word(value, {"none", "symmetric", "asymmetric", "ties_to_even"});
}
std::string literal(Filler value) { return "Filler::" + word(value, {"zero", "one", "lowest", "highest"}); }
std::string literal(Lead value) { return "Lead::" + word(value, {"silence", "first_input", "nothing"}); }
std::string literal(Update value) {
  return "Update::" + word(value, {"replace", "add", "subtract", "multiply", "maximum", "minimum"});
}

std::string literal(const KernelTuning& tuning) {
  const KernelChoice& choice = tuning.choice;
  return cat("{\"", tuning.instruction_set,
             "\", {KernelMethod::", method_names[static_cast<int>(choice.method)], ", ", choice.rows, ", ",
             choice.vectors, "}}");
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

struct AnyValue {
  template <class T>
  operator T() const;
};

template <class Options, class... Fields>
constexpr bool has_more_members = requires { Options{Fields{}..., AnyValue{}}; };

// Returns each field's name and value.
template <class Options>
auto fields_of(const Options& options) {
  return options.with_fields([]<class... Fields>(const char* names, const Fields&... values) {
    static_assert(!has_more_members<Options, Fields...>, "INGOT_FIELDS must list every member");
    std::istringstream words(names);
    const auto next_name = [&] {
      std::string name;
      std::getline(words >> std::ws, name, ',');
      return name;
    };
    return std::vector<std::pair<std::string, std::string>>{{next_name(), literal(values)}...};
  });
}

// Spells the fields that differ from their defaults. Stored weight files hold a digest of this text.
template <class Options>
  requires requires(Options options) { options.with_fields([](const auto&...) {}); }
std::string spelled(const Options& options) {
  auto usual = fields_of(Options{});
  if constexpr (requires { options.window; }) usual[1].second = literal(options.window);  // a pool's stride
  if constexpr (requires { options.history; }) usual[2].second = literal(options.size - options.step);
  std::vector<std::string> given;
  for (std::size_t i = 0; const auto& [name, value] : fields_of(options)) {
    if (value != usual[i++].second) given.push_back(cat(".", name, " = ", value));
  }
  const std::string layer = std::is_same_v<Options, GatherOptions> ? "Gather" : detail::layer_name(options);
  // The other templates have a default argument.
  const bool needs_braces = requires { options.window; } || requires { options.picks; } ||
                            requires { options.smallest; } || requires { options.before; } ||
                            requires { options.begin; } || requires { options.align_corners; } ||
                            requires { options.classes; };
  return given.empty() && !needs_braces ? layer + "<>" : cat(layer, "<{", join(given), "}>");
}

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
template <class Plain>
  requires std::is_empty_v<Plain>
std::string spelled(const Plain& /*layer*/) {
  return Plain::name;
}
std::string spelled(const Narrowing& /*options*/) { return Narrowing::name; }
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
        if constexpr (std::is_same_v<Options, LoopLayer>) {
          std::string text = cat(options.name(), "<", body, "::Model, ", options.count);
          for (const TensorInfo& tensor : options.collected) text += ", " + spell(tensor);
          return text + ">";
        } else {
          return spelled(options);
        }
      },
      layer);
}

}  // namespace ingot::tool

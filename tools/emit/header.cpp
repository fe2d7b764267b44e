#include "emit/header.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <regex>
#include <set>

#include "emit/literals.hpp"
#include "emit/weight_file.hpp"
#include "format.hpp"
#include "model/constants.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

// Keywords, and the names that the header itself or any program uses at the top level.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t "
    "class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
    "ingot "
    "inline int linux long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires return short signed sizeof static static_assert "
    "static_cast std struct switch template this thread_local throw true try typedef typeid typename union "
    "unix "
    "unsigned using virtual void volatile wchar_t while xor xor_eq xsimd ";

std::string quoted(const std::string& name) { return cat('"', name, '"'); }

// No character has 64 bits.
std::string list_of(const ModelTensor& constant) {
  std::string text = "{";
  for (int index = 0; const std::int64_t value : elements_of<std::int64_t>(constant)) {
    text += cat(index++ % 8 == 0 ? "\n    " : " ",
                constant.info.type == ElementType::uint64 ? cat(static_cast<std::uint64_t>(value), "U")
                : value == INT64_MIN                      ? "INT64_MIN"
                                                          : cat(value),
                ",");
  }
  return text + "\n}";
}

// A tensor with arrays in the header, and the end of their names.
struct Stored {
  const ModelTensor* tensor = nullptr;
  std::string stem;    // alone, it could be a number, a keyword or a macro
  std::string symbol;  // if its values are linked
};

void append_arrays(std::string& text, const ModelTensor& tensor, const std::string& stem,
                   const std::string& symbol) {
  if (!symbol.empty()) {
    text += cat("extern \"C\" const ", spell(detail::stored_as(tensor.info.type)), " ", symbol,
                "[];\ninline constexpr Values values_of_", stem, "(", symbol, ", ",
                tensor.info.shape.elements(), ");\n\n");
  } else if (tensor.is_constant() && size_of(tensor.info.type) == 8) {
    text += cat("inline constexpr ", spell(tensor.info.type), " values_of_", stem, "[] = ", list_of(tensor),
                ";\n\n");
  } else if (tensor.is_constant()) {
    text += cat("inline constexpr Values values_of_", stem, " = Values::encoded<",
                spell(detail::stored_as(tensor.info.type)), ">(");
    append_literal(text, tensor.values, static_cast<std::size_t>(size_of(tensor.info.type)));
    text += ");\n\n";
  }
  if (tensor.channel_scales.empty()) return;
  text += cat("inline constexpr float scales_of_", stem, "[] = {");
  for (int index = 0; const float scale : tensor.channel_scales)
    text += (index++ % 6 == 0 ? "\n    " : " ") + float_literal(scale) + ",";
  text += "\n};\n\n";
}

void append_stored(std::string& text, const std::vector<Stored>& list) {
  // The literals can take gigabytes, which a growing string would hold twice.
  std::size_t room = 2 * text.size();
  for (const Stored& stored : list) room += stored.symbol.empty() ? 5 * stored.tensor->values.size() : 0;
  text.reserve(room);
  text +=
      "// Each character holds one element's bits, which compiles much faster than a list of numbers.\n"
      "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
      "namespace stored {\n\n";
  for (const auto& [tensor, stem, symbol] : list) append_arrays(text, *tensor, stem, symbol);
  text += "}  // namespace stored\n#pragma GCC diagnostic pop\n\n";
}

// Brings in each of ingot's names that `declarations` use. A using-directive would clash with a
// program's own global `Tensor` or `relu`.
std::string using_declarations(const std::vector<std::string>& declarations, bool has_labels) {
  std::set<std::string> names = {"Graph", "Numbers", "Values", has_labels ? "Labelled" : ""};
  // Names in quotes, members and numbers match too, so that no part of them is taken for a word.
  const std::regex token(R"("[^"]*"|[.:0-9][\w.+-]*|body_\d+|(\w+))");
  for (const std::string& line : declarations) {
    for (std::sregex_iterator match(line.begin(), line.end(), token); match != std::sregex_iterator();
         ++match) {
      names.insert(match->str(1));
    }
  }
  for (const char* other : {"", "bool", "false", "float", "std", "true"}) names.erase(other);
  std::string text;
  for (std::size_t index = 0; const std::string& name : names) {
    text += cat(index % 5 == 0 ? "using" : "", " ingot::", name);
    ++index;
    text += index % 5 == 0 || index == names.size() ? ";\n" : ",";
  }
  return text;
}

// NOLINTBEGIN(misc-no-recursion): loops nest no deeper than an importer allows
class Emitter {
 public:
  // A specialized graph reads the arrays of the `general` one, as far as that has them.
  Emitter(const Model& model, const HeaderOptions& options, const Emitter* general = nullptr)
      : model_(model), options_(options), general_(general) {
    for (const Port& input : model.inputs) {
      declare_source("Input", input.tensor);
      if (input.label != model.tensor(input.tensor).name) label_last(input.label);
    }
    for (const ModelNode& node : model.nodes) declare_node(node);
    for (const Port& output : model.outputs) {
      declare_constant(output.tensor);
      declarations_.push_back(cat("Output<", quoted(model.tensor(output.tensor).name), ">"));
      label_last(output.label);
    }
  }

  [[nodiscard]] std::string preamble(std::string_view source) const {
    std::string text = cat("// Written by `ingot compile` from ", plain_text(source, "-. "), ".\n//\n",
                           ports("input", model_.inputs), ports("output", model_.outputs),
                           "#pragma once\n\n#include <ingot/model.hpp>\n\n");
    for (const std::string& header : model_.headers) text += cat("#include ", quoted(header), "\n\n");
    return text;
  }

  // `members` go into the struct, and `before` precedes it.
  void append_definition(std::string& text, const std::string& name_space, const std::string& members = "",
                         const std::string& before = "") const {
    std::vector<std::string> own_words = declarations_;
    for (const auto& [line, standard] : without_custom_layers_) own_words[line] = standard;
    const std::pair<const char*, const std::vector<std::string>*> lists[] = {
        {"numbers", &numbers_}, {"shape_numbers", &shape_numbers_}};
    text += cat("namespace ", name_space, " {\n\n", bodies_, using_declarations(own_words, !labels_.empty()),
                before, "\nstruct Model : Graph<\n    ", join(labelled_declarations(), ",\n    "), "> {\n",
                members);
    for (const auto& [name, list] : lists) {
      if (!list->empty()) text += cat("  static const Numbers ", name, "[", list->size(), "];\n");
    }
    if (options_.numbers == NumbersAre::linked) text += "  static constexpr bool links_numbers = true;\n";
    text += cat("};\n\n", assertions_);
    if (!stored_.empty()) append_stored(text, stored_);
    for (const auto& [name, list] : lists) {
      if (!list->empty())
        text += cat("inline constexpr Numbers Model::", name, "[", list->size(), "] = {\n    ",
                    join(*list, ",\n    "), ",\n};\n\n");
    }
    text += cat("}  // namespace ", name_space, "\n");
  }

 private:
  [[nodiscard]] std::string ports(const char* kind, const std::vector<Port>& list) const {
    std::string text;
    for (int index = 0; const Port& port : list) {
      text += cat("// ", kind, "<", index++, ">: ", describe(model_.tensor(port.tensor).info),
                  port.label.empty() ? "" : " ", plain_text(port.label, "-.:;/"),
                  describe_lengths(kind, port.lengths, port.range), "\n");
    }
    return text;
  }

  void label_last(const std::string& label) {
    if (!label.empty()) labels_[declarations_.size() - 1] = label;
  }

  [[nodiscard]] std::vector<std::string> labelled_declarations() const {
    std::vector<std::string> lines = declarations_;
    for (const auto& [line, label] : labels_)
      lines[line] = cat("Labelled<", string_literal(label), ", ", lines[line], ">");
    return lines;
  }

  void declare_source(const char* kind, int id) {
    const ModelTensor& tensor = model_.tensor(id);
    declarations_.push_back(cat(kind, "<", quoted(tensor.name), ", ", spell(tensor.info), ">"));
    add_numbers(id);
  }

  void declare_constant(int id) {
    if (model_.tensor(id).is_constant() && constants_.insert(id).second) declare_source("Constant", id);
  }

  void declare_node(const ModelNode& node) {
    const std::string body = cat("body_", declarations_.size());
    if (const auto* loop = node.as<LoopLayer>()) {
      Emitter(*loop->body, {}).append_definition(bodies_, body);
      bodies_ += "\n";
    }
    std::vector<std::string> parts = {quoted(node.name), spell(node.layer, body)};
    for (const int input : node.inputs) {
      declare_constant(input);
      parts.push_back(quoted(model_.tensor(input).name));
    }
    const std::string own = cat("Node<", join(parts), ">");
    declarations_.push_back(
        node.length < 0 ? own : cat("Within<", quoted(model_.tensor(node.length).name), ", ", own, ">"));
    for (const int output : node.outputs) add_numbers(output);
    if (node.as<CustomLayer>() == nullptr) return;
    std::string& words = without_custom_layers_[declarations_.size() - 1] = "Node ";
    for (const int output : node.outputs) {
      const ModelTensor& tensor = model_.tensor(output);
      words += spell(tensor.info);
      assertions_ += cat("static_assert(ingot::tensor_info<Model, ", quoted(tensor.name),
                         "> == ", spell(tensor.info), "::info,\n              \"the custom layer must give ",
                         describe(tensor.info), ", as the model's file says\");\n\n");
    }
  }

  void add_numbers(int id) {
    if (options_.numbers == NumbersAre::left_out) return;
    const ModelTensor& tensor = model_.tensor(id);
    std::vector<std::string> parts = {quoted(tensor.name)};
    std::string place = "stored::";
    std::string stem = plain_text(tensor.name, "");
    if (general_ != nullptr && general_->stems_.contains(id)) {
      place = "general::";
      stem = general_->stems_.at(id);
    } else if (tensor.is_constant() || !tensor.channel_scales.empty()) {
      while (!variables_.insert(stem).second) stem += "_again";
      stored_.push_back({&tensor, stems_[id] = stem, linked_symbol(options_, model_, id)});
    }
    if (tensor.is_constant()) parts.push_back(cat(place, "values_of_", stem));
    if (!tensor.channel_scales.empty()) {
      parts.push_back(cat("{.channel_scales = ", place, "scales_of_", stem, "}"));
    } else if (is_quantized(tensor.info.type) && !tensor.inherits_quantization) {
      const std::string zero_point = tensor.zero_point == 0 ? "" : cat(", .zero_point = ", tensor.zero_point);
      parts.push_back(cat("{.scale = ", float_literal(tensor.scale), zero_point, "}"));
    }
    if (parts.size() > 1) numbers_.push_back(cat("{", join(parts), "}"));
    if (tensor.follows_shapes && options_.takes_weight_files && general_ == nullptr)
      shape_numbers_.push_back(numbers_.back());
  }

  const Model& model_;
  const HeaderOptions& options_;
  const Emitter* general_;
  std::map<int, std::string> stems_;  // by tensor
  std::vector<std::string> shape_numbers_;
  std::vector<std::string> declarations_;
  std::map<std::size_t, std::string> labels_;  // by declaration
  std::vector<std::string> numbers_;
  std::vector<Stored> stored_;
  std::string bodies_;  // of its loops
  std::string assertions_;
  std::map<std::size_t, std::string> without_custom_layers_;  // the words of ingot's that such a node needs
  std::set<int> constants_;
  std::set<std::string> variables_;
};
// NOLINTEND(misc-no-recursion)

// Returns what `packed_member` refers to.
std::string packed_arrays(const Model& model, const HeaderOptions& options) {
  if (options.packed.empty()) return "";
  std::string text = "\ninline constexpr ingot::Quantization port_scales[] = {";
  for (const auto* ports : {&model.inputs, &model.outputs}) {
    for (const Port& port : *ports) {
      const Scaling own = options.has_port_scales ? model.tensor(port.tensor).scaling() : Scaling{};
      text += cat("{", float_literal(own.scale), ", ", own.zero_point, "}, ");
    }
  }
  text += "};\n";
  for (const PackedBuild& build : options.packed) {
    text +=
        build.definition.empty() ? cat("extern \"C\" const char ", build.symbol, "[];\n") : build.definition;
    if (build.statistics.empty()) continue;
    text += cat("inline constexpr ingot::detail::Statistics statistics_", build.key, "[] = {");
    for (int index = 0; const detail::Statistics& own : build.statistics)
      text += cat(index++ % 8 == 0 ? "\n    {" : " {", own.computed_channels, ", ", own.rescale_form, "},");
    text += "\n};\n";
  }
  return text;
}

std::string packed_member(const HeaderOptions& options) {
  std::string text;
  for (const PackedBuild& build : options.packed) {
    text += cat("      {0x", std::hex, build.key, std::dec, ", ", build.symbol, ", ",
                build.statistics.empty() ? "{}" : cat("statistics_", build.key), ", port_scales},\n");
  }
  return text.empty() ? ""
                      : cat("  static constexpr ingot::detail::PackedWeights packed[] = {\n", text, "  };\n");
}

std::string optimized_symbols(const HeaderOptions& options) {
  std::string text;
  for (const OptimizedBuild& build : options.optimized)
    text += cat("extern \"C\" const ingot::detail::StepCode* const ", build.symbol, ";\n");
  return text;
}

std::string optimized_member(const HeaderOptions& options) {
  std::string text;
  for (const OptimizedBuild& build : options.optimized)
    text += cat("      {0x", std::hex, build.key, ", &", build.symbol,
                build.needs_fixed_weights ? ", true},\n" : "},\n");
  return text.empty()
             ? ""
             : cat("  static constexpr ingot::detail::OptimizedSteps optimized[] = {\n", text, "  };\n");
}

std::string weight_file_members(const Model& model) {
  return cat("  // For weight files. `ingot weights --level ", model.level,
             "` writes those that this model takes.\n", std::hex,
             "  static constexpr std::uint64_t architecture = 0x", architecture_of(model),
             ";\n  static constexpr std::uint64_t source = 0x", source_of(model), ";\n");
}

}  // namespace

std::string namespace_name(std::string_view wanted) {
  std::string name = plain_text(wanted, "");
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name.front())) == 0) name = cat("model_", name);
  return reserved_words.find(cat(" ", name, " ")) == std::string_view::npos ? name : name + "_model";
}

std::string linked_symbol(const HeaderOptions& options, const Model& model, int tensor) {
  const bool is_linked = options.numbers == NumbersAre::linked && model.tensor(tensor).values.size() > 256;
  return is_linked ? cat(options.numbers_symbol, "_", plain_text(model.tensor(tensor).name, ""), "_", tensor)
                   : "";
}

std::string emit_header(const Model& model, const std::string& name_space, std::string_view source,
                        const HeaderOptions& options) {
  const Emitter emitter(model, options);
  const std::string members =
      (options.takes_weight_files ? weight_file_members(model) : "") + optimized_member(options);
  std::string text = emitter.preamble(source);
  // Each instruction set's build has its own Graph, and so needs its own Model.
  const std::string scope = name_space + "::inline INGOT_ISA";
  if (options.specialized == nullptr) {
    emitter.append_definition(text, scope, members + packed_member(options),
                              optimized_symbols(options) + packed_arrays(model, options));
    return text;
  }
  emitter.append_definition(
      text, scope, members + "  using Specialized = specialized::Model;\n",
      optimized_symbols(options) +
          "\nnamespace specialized {\nstruct Model;\n}\nnamespace stored {}\nnamespace general = stored;\n");
  text += "\n// Embedded weights run this graph, which leaves out what their values make needless.\n";
  Emitter(*options.specialized, options, &emitter)
      .append_definition(text, scope + "::specialized", optimized_member(options) + packed_member(options),
                         packed_arrays(*options.specialized, options));
  return text;
}

}  // namespace ingot::tool

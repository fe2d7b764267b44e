#include "onnx/importer.hpp"

#include "model/boundary.hpp"
#include "model/translator_table.hpp"
#include "onnx/context.hpp"
#include "onnx/outline.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool::onnx {
namespace {

constexpr std::int64_t oldest_opset = 7;
// A later one may give an operator another meaning. tests/python/schemas.py checks this one.
constexpr std::int64_t newest_opset = 29;

const TranslatorTable<Translator>& translators() {
  static const TranslatorTable<Translator> table{
      elementwise_translators(), movement_translators(),         reduction_translators(),
      convolution_translators(), matrix_translators(),           resize_translators(),
      sequence_translators(),    quantization_translators(),     attention_translators(),
      fused_translators(),       integer_operator_translators(), sampling_translators(),
      signal_translators()};
  return table;
}

std::string label_of(const ValueInfo& value) { return printable(value.name, 4096); }

std::vector<std::string> dimension_names(const ValueInfo& value) {
  std::vector<std::string> names;
  names.reserve(value.dims.size());
  for (std::size_t axis = 0; axis < value.dims.size(); ++axis)
    names.push_back(value.dims[axis] < 0 ? Boundary::dimension_name(label_of(value), axis, value.names[axis])
                                         : "");
  return names;
}

// An open dimension that leads some input is taken for a batch, and becomes 1.
DeclaredInput declared_input(const ValueInfo& value, const std::vector<ValueInfo>& all) {
  DeclaredInput input{label_of(value), {}, {}, value.has_shape, dimension_names(value)};
  input.tensor.info = {element_type_of(value.element), to_shape(value.dims)};
  for (std::size_t axis = 0; axis < value.dims.size(); ++axis) {
    const std::string& name = value.names[axis];
    const auto leads = [&](const ValueInfo& other) {
      return !name.empty() && !other.names.empty() && other.names[0] == name;
    };
    input.is_open.push_back(value.dims[axis] < 0);
    if (value.dims[axis] < 0)
      input.tensor.info.shape.dims[axis] = axis == 0 || std::ranges::any_of(all, leads) ? 1 : 0;
  }
  return input;
}

// Older opsets differ in attributes, which the translators refuse, and in the meaning of these two operators.
void check_opset(const File& file) {
  const auto has_changed = [](const FileNode& node) {
    return node.type == "PRelu" || node.type == "Upsample";
  };
  if (file.opset < oldest_opset && std::ranges::any_of(file.graph.nodes, has_changed))
    throw Error(cat("the model has opset ", file.opset, "; convert it to ", oldest_opset, " or later"));
  std::int64_t newest = file.opset;
  for (const auto& [key, function] : file.functions) newest = std::max(newest, function.opset);
  if (newest > newest_opset)
    throw Error(cat("the model has opset ", newest, ", and this ingot knows those up to ", newest_opset,
                    "; export it with one of those"));
}

void check_declared_shapes(Scope& scope, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (const ValueInfo* declared = scope.declared(name);
        declared != nullptr && declared->has_shape && !scope.builder.varies(scope.find(name)))
      check_declared_shape(scope.builder.shape(scope.find(name)), declared->dims);
  }
}

}  // namespace

const Translator* find_translator(std::string_view operator_name) {
  return translators().find(operator_name);
}

std::vector<std::string> supported_operators() { return translators().sorted_names(); }

Model import_model(std::string_view bytes, const fs::path& folder, const ImportOptions& options) {
  if (options.subgraph != 0)
    throw Error(cat("there is no subgraph ", options.subgraph, ": an ONNX model has one graph"));
  Budget::start(bytes.size());
  File file = parse(bytes);
  check_opset(file);
  std::string source_text = outline(file);
  if (options.level >= attention_level) join_dynamic_products(file.graph);
  std::set<fs::path> data_files;
  const Source source{file, file.opset, folder, options, data_files};
  ModelBuilder b(options.level);
  Scope scope(source, file.graph, b);
  Report report;
  const auto attempt = [&](const std::string& subject, const std::string& place,
                           const std::vector<std::string>& results, auto action) {
    try {
      return action();
    } catch (const Refusal& refusal) {
      report.add(subject, refusal, place);
    } catch (const FollowsRefusal&) {  // NOLINT(bugprone-empty-catch): its cause is in the report
    }
    for (const std::string& name : results) scope.define(name, -1);
  };

  std::vector<ValueInfo> inputs = file.graph.inputs;
  std::set<std::string> initialized;
  for (const FileTensor& initializer : file.graph.initializers) initialized.insert(initializer.name);
  std::erase_if(inputs, [&](const ValueInfo& input) { return initialized.contains(input.name); });
  Budget::check_counts(file.graph.nodes.size(), inputs.size(), file.graph.outputs.size());
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), label_of);
  Boundary boundary(options, names);
  std::vector<std::vector<std::string>> dimensions(inputs.size());
  std::ranges::transform(inputs, dimensions.begin(), dimension_names);
  boundary.name_dimensions(b, options, dimensions);
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    attempt("an input", cat("'", names[place], "'"), {inputs[place].name}, [&] {
      const int input = boundary.add_input(b, declared_input(inputs[place], inputs), place);
      scope.define(inputs[place].name, is_floating(b.type(input)) ? dequantize(b, input) : input);
    });
  }
  const bool checks_shapes = boundary.is_as_declared() && options.corrects();
  for (const FileNode& node : file.graph.nodes) {
    attempt(node.domain.empty() ? node.type : cat(node.domain, ".", node.type),
            cat("node ", node.position, node.name.empty() ? "" : cat(" '", node.name, "'")), node.outputs,
            [&] {
              scope.translate(node, cat(node.position));
              if (checks_shapes) check_declared_shapes(scope, node.outputs);
              scope.note_origins(node.outputs);
            });
  }
  std::vector<Port> outputs;
  b.set_scope("output");
  for (const ValueInfo& output : file.graph.outputs) {
    attempt("an output", cat("'", label_of(output), "'"), {}, [&] {
      const int result = scope.find(output.name);
      const ElementType type = output.element == 0 ? b.type(result) : element_type_of(output.element);
      require(type == b.type(result) || (is_floating(type) && is_floating(b.type(result))),
              cat("it is ", name_of(b.type(result)), ", not ", name_of(type), " as the file says"));
      require(type != ElementType::bfloat16 || file.opset >= 19,
              "before opset 19 it is ambiguous whether bfloat16 is cut or rounded; convert the model to a "
              "later one");
      outputs.push_back({cast(b, result, type), label_of(output)});
    });
  }
  report.throw_if_any();
  boundary.set_outputs(b, std::move(outputs));
  simplify(b, true);
  attempt("a length", "that varies", {}, [&] { lower_lengths(b); });
  report.throw_if_any();
  Model model = std::move(b).finish();
  model.source = std::move(source_text);
  model.other_files.assign(data_files.begin(), data_files.end());
  return model;
}

}  // namespace ingot::tool::onnx

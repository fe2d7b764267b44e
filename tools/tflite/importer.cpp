#include "tflite/importer.hpp"

#include "model/boundary.hpp"
#include "model/streams.hpp"
#include "model/translator_table.hpp"
#include "rewrite/rules.hpp"
#include "tflite/operators.hpp"
#include "tflite/variables.hpp"

namespace ingot::tool::tflite {
namespace {

const TranslatorTable<Translator>& translators() {
  static const TranslatorTable<Translator> table{
      elementwise_translators(), movement_translators(), network_translators(), recurrent_translators(),
      control_translators(),     signal_translators(),   complex_translators()};
  return table;
}

// An open batch becomes 1. Any other open dimension keeps its stored size, unless that is the placeholder 1.
// Empty for a dimension that is not open.
std::vector<std::string> dimension_names(const FileTensor& stored) {
  std::vector<std::string> names(stored.dims.size());
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if (stored.dims[axis] == -1 || (axis < stored.open_dims.size() && stored.open_dims[axis] < 0))
      names[axis] = Boundary::dimension_name(stored.name, axis);
  }
  return names;
}

DeclaredInput declared_input(const FileTensor& stored) {
  require(stored.element != Element::complex64, "complex64 inputs are not supported");
  DeclaredInput input{stored.name, element_and_scale(stored), {}, true, dimension_names(stored)};
  Shape& shape = input.tensor.info.shape = to_shape(stored.dims);
  for (int axis = 0; axis < shape.rank; ++axis) {
    input.is_open.push_back(!input.dimension_names[axis].empty());
    if (input.is_open.back()) shape.dims[axis] = axis == 0 ? 1 : shape[axis] > 1 ? shape[axis] : 0;
  }
  return input;
}

class Importer {
 public:
  Importer(std::string_view bytes, const ImportOptions& options)
      : builder_(options.level), main_{File(bytes, options.subgraph), options, builder_, resources_} {}

  Model run() && {
    const wire::Graph& graph = main_.file.graph();
    const std::vector<int> indices = to_vector(graph.inputs());
    Budget::check_counts(graph.operators() == nullptr ? 0 : graph.operators()->size(), indices.size(),
                         to_vector(graph.outputs()).size());
    std::vector<std::string> names;
    names.reserve(indices.size());
    for (const int index : indices) names.push_back(main_.file.tensor(index).name);
    Boundary boundary(main_.options, names);
    if (!main_.options.bounds.empty())
      throw Error(
          "--bound needs an ONNX model: a .tflite file does not say how its open dimensions belong together");
    std::vector<std::vector<std::string>> dimensions;
    dimensions.reserve(indices.size());
    for (const int index : indices) dimensions.push_back(dimension_names(main_.file.tensor(index)));
    boundary.name_dimensions(builder_, main_.options, dimensions);
    for (std::size_t place = 0; place < indices.size(); ++place) {
      attempt("an input", cat("'", names[place], "'"), {indices[place]}, [&] {
        main_.define(indices[place],
                     boundary.add_input(builder_, declared_input(main_.file.tensor(indices[place])), place));
      });
    }
    // An open batch becomes 1, whatever size the file stores for it.
    const auto is_as_stored = [&](int index) {
      return main_.computed.contains(index) &&
             std::ranges::equal(dims_of(builder_.shape(main_.computed[index])),
                                main_.file.tensor(index).dims);
    };
    main_.checks_shapes =
        boundary.is_as_declared() && std::ranges::all_of(indices, is_as_stored) && main_.options.corrects();
    main_.has_open_input = std::ranges::any_of(indices, [&](int index) {
      return main_.computed.contains(index) && std::ranges::count(main_.file.tensor(index).open_dims, -1) > 0;
    });
    for (flatbuffers::uoffset_t i = 0; graph.operators() != nullptr && i < graph.operators()->size(); ++i) {
      const wire::Operator& op = *graph.operators()->Get(i);
      const std::string name = main_.file.operator_name(op);
      attempt(main_.file.is_custom(op) ? cat("CUSTOM '", name, "'") : name, cat("operator ", i),
              to_vector(op.outputs()), [&] {
                main_.translate(op, cat(i));
                note_origins(to_vector(op.outputs()));
              });
    }
    std::vector<Port> outputs;
    builder_.set_scope("output");
    for (const int index : to_vector(graph.outputs())) {
      const std::string label = main_.file.tensor(index).name;
      attempt("an output", cat("'", label, "'"), {}, [&] { outputs.push_back({output(index), label}); });
    }
    attempt("a variable", "at the end", {}, [&] { keep_resources(builder_, resources_); });
    report_.throw_if_any();
    boundary.set_outputs(builder_, std::move(outputs));
    simplify(builder_);
    return std::move(builder_).finish();
  }

 private:
  void note_origins(const std::vector<int>& indices) {
    for (const int index : indices) {
      if (main_.computed.contains(index) && !main_.imaginary.contains(index) &&
          !main_.conditions.contains(index))
        builder_.origins.try_emplace(main_.computed[index], Origin{main_.file.tensor(index).name, index});
    }
  }

  // A complex one gets a last axis of 2.
  int output(int index) {
    int x = main_.tensor(index, "constant");
    if (main_.imaginary.contains(index))
      x = stack(builder_, {x, main_.imaginary[index]}, builder_.shape(x).rank);
    return main_.conditions.contains(index) ? held(builder_, main_.conditions[index], x) : x;
  }

  void attempt(const std::string& subject, const std::string& place, const std::vector<int>& results,
               auto action) {
    try {
      action();
    } catch (const Refusal& refusal) {
      report_.add(subject, refusal, place);
      for (const int index : results) stand_in(index);
    }
  }

  // Goes on with what the file declares for a tensor that could not be inferred.
  void stand_in(int index) {
    const FileTensor declared = main_.file.tensor(index);
    try {
      ModelTensor tensor = element_and_scale(declared);
      tensor.info.shape = to_shape(declared.dims);
      require(tensor.info.shape.valid(), detail::invalid_shape);
      main_.computed[index] = builder_.add_placeholder(std::move(tensor));
    } catch (const Refusal& refusal) {
      main_.unusable[index] = refusal;
    }
  }

  ModelBuilder builder_;
  Resources resources_;
  Translation main_;
  Report report_;
};

}  // namespace

const Translator* find_translator(std::string_view operator_name) {
  return translators().find(operator_name);
}

std::vector<std::string> supported_operators() { return translators().sorted_names(); }

Model import_model(std::string_view bytes, const ImportOptions& options) {
  Budget::start(bytes.size());
  Model model = Importer(bytes, options).run();
  model.source = File(bytes, options.subgraph).outline();
  return model;
}

}  // namespace ingot::tool::tflite

#include "tflite/importer.hpp"

#include <algorithm>
#include <utility>

#include "format.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

// Refusals, with those of one kind on one line.
class Report {
 public:
  void add(const std::string& subject, const Refusal& refusal, const std::string& place) {
    const std::string heading = cat(subject, ": ", refusal.reason);
    auto found = std::ranges::find(lines_, heading, &Line::heading);
    if (found == lines_.end()) {
      found = lines_.insert(
          found, {heading, refusal.example.empty() ? place : cat(place, ", with ", refusal.example)});
    }
    ++found->count;
  }

  void throw_if_any() const {
    if (lines_.empty()) return;
    std::string message = "ingot cannot run this model:";
    for (const Line& line : lines_) {
      message += cat("\n  ", line.heading, " (", line.count > 1 ? cat(line.count, " times, first ") : "",
                     line.place, ")");
    }
    throw Error(message);
  }

 private:
  struct Line {
    std::string heading;
    std::string place;
    int count = 0;
  };
  std::vector<Line> lines_;
};

// An open batch becomes 1. Any other open dimension keeps its stored size, unless that is the placeholder 1.
Shape input_shape(FileTensor& input) {
  for (std::size_t axis = 0; axis < std::min(input.open_dims.size(), input.dims.size()); ++axis) {
    if (input.open_dims[axis] >= 0) continue;
    if (axis == 0)
      input.dims[0] = 1;
    else if (input.dims[axis] <= 1)
      throw Refusal{cat("dimension ", axis, " is open; convert the model with a fixed size")};
  }
  if (!input.dims.empty() && input.dims[0] == -1) input.dims[0] = 1;
  const Shape shape = to_shape(input.dims);
  if (!shape.valid()) throw Refusal{detail::invalid_shape};
  return shape;
}

// A shape from the command line may change only the dimensions that are open.
Shape given_shape(const FileTensor& input, const Shape& given) {
  std::vector<std::string> stored;
  bool fits = std::cmp_equal(given.rank, input.dims.size());
  for (std::size_t axis = 0; axis < input.dims.size(); ++axis) {
    const bool open = input.dims[axis] < 0 || (axis < input.open_dims.size() && input.open_dims[axis] < 0);
    stored.push_back(open ? "?" : std::to_string(input.dims[axis]));
    fits = fits && (open || given.dims[axis] == input.dims[axis]);
  }
  if (fits) return given;
  throw Error(cat("-s gives input '", input.name, "' the shape [", join(dims_of(given), ","),
                  "], but the model fixes it as [", join(stored, ","), "]"));
}

class Importer {
 public:
  Importer(std::string_view bytes, const ImportOptions& options)
      : options_(&options), file_(bytes, options.subgraph), translation_(file_) {}

  Model run() && {
    std::vector<Port> inputs;
    const std::vector<int> indices = to_vector(file_.graph().inputs());
    std::vector<std::string> names;
    names.reserve(indices.size());
    for (const int index : indices) names.push_back(file_.tensor(index).name);
    const std::vector<std::optional<Shape>> shapes = options_->shapes_for(names);
    inputs.reserve(indices.size());
    for (const int index : indices) inputs.push_back(add_input(index, shapes[inputs.size()]));
    if (const auto* operators = file_.graph().operators()) {
      for (int position = 0; const wire::Operator* op : *operators) add_operator(*op, position++);
    }
    std::vector<Port> outputs;
    for (const int index : to_vector(file_.graph().outputs())) outputs.push_back(find_output(index));
    report_.throw_if_any();
    if (outputs.empty()) throw Error("the model has no output");
    return std::move(translation_.builder).finish(std::move(inputs), std::move(outputs));
  }

 private:
  Port add_input(int index, const std::optional<Shape>& given) {
    FileTensor declared = file_.tensor(index);
    translation_.claim(index);
    try {
      ModelTensor input = element_and_scale(declared);
      input.info.shape = given ? given_shape(declared, *given) : input_shape(declared);
      input.name = translation_.builder.unique_name(declared.name.empty() ? "input" : declared.name);
      return {translation_.computed[index] = translation_.builder.add_tensor(std::move(input)),
              declared.name};
    } catch (const Refusal& refusal) {
      report_.add("an input", refusal, cat("'", declared.name, "'"));
      stand_in(index);
      return {};
    }
  }

  void add_operator(const wire::Operator& op, int position) {
    const std::string name = file_.operator_name(op);
    try {
      const Translator* translator = find_translator(name);
      if (translator == nullptr) throw Refusal{"this operator is not supported"};
      Context context(translation_, op, cat(translator->stem, position));
      translator->translate(context);
    } catch (const Refusal& refusal) {
      report_.add(name, refusal, cat("operator ", position));
      for (const int index : to_vector(op.outputs())) stand_in(index);
    }
  }

  Port find_output(int index) {
    const std::string label = file_.tensor(index).name;
    try {
      return {translation_.tensor(index, "output"), label};
    } catch (const Refusal& refusal) {
      report_.add("an output", refusal, cat("'", label, "'"));
      return {};
    }
  }

  // Goes on with what the file declares for a tensor that could not be inferred.
  void stand_in(int index) {
    const FileTensor declared = file_.tensor(index);
    try {
      ModelTensor tensor = element_and_scale(declared);
      tensor.info.shape = to_shape(declared.dims);
      if (!tensor.info.shape.valid()) throw Refusal{detail::invalid_shape};
      translation_.computed[index] = translation_.builder.add_placeholder(std::move(tensor));
    } catch (const Refusal& refusal) {
      translation_.unusable[index] = refusal;
    }
  }

  const ImportOptions* options_;
  File file_;
  Translation translation_;
  Report report_;
};

}  // namespace

Model import_model(std::string_view bytes, const ImportOptions& options) {
  return Importer(bytes, options).run();
}

}  // namespace ingot::tool::tflite

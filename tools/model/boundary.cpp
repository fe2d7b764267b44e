#include "model/boundary.hpp"

#include "io/npy.hpp"
#include "io/tensor_files.hpp"
#include "io/text_tensor.hpp"
#include "model/shorthand.hpp"
#include "model/symbolic.hpp"

namespace ingot::tool {
namespace {

// Nothing for a file that does not tell. Reading it as an input will say what is wrong with it.
std::optional<Shape> shape_in(const fs::path& path, const std::string& name, bool has_steps) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    std::vector<std::int64_t> dims = array_in(read_file(path), name).dims;
    if (has_steps && !dims.empty()) dims.erase(dims.begin());
    if (dims.size() <= max_rank && is_valid_or_empty(to_shape(dims))) return to_shape(dims);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return std::nullopt;
}

bool fits(const DeclaredInput& input, const Shape& shape) {
  const Shape& declared = input.tensor.info.shape;
  bool same = shape.rank == declared.rank;
  for (int axis = 0; same && axis < shape.rank; ++axis)
    same = input.is_open[axis] || shape[axis] == declared[axis];
  return same || !input.has_rank;
}

Shape shape_of(const DeclaredInput& input, const std::optional<Shape>& given,
               const std::optional<Shape>& of_file) {
  const Shape& declared = input.tensor.info.shape;
  if (given && !fits(input, *given)) {
    std::vector<std::string> stored(declared.rank);
    for (int axis = 0; axis < declared.rank; ++axis)
      stored[axis] = input.is_open[axis] ? "?" : cat(declared[axis]);
    throw Error(cat("-s gives input '", input.name, "' the shape [", join(dims_of(*given), ","),
                    "], but the model fixes it as [", join(stored, ","), "]"));
  }
  if (given) return *given;
  if (of_file && fits(input, *of_file)) return *of_file;
  constexpr const char* advice = " is open; give the input's shape with -s, or its .npy file with -d";
  require(input.has_rank, cat("its shape", advice));
  for (int axis = 0; axis < declared.rank; ++axis)
    require(
        !input.is_open[axis] || declared[axis] > 0,
        cat("dimension ", axis, advice,
            std::cmp_less(axis, input.dimension_names.size())
                ? cat("; -s and --bound also take its name, '", printable(input.dimension_names[axis]), "'")
                : ""));
  return declared;
}

std::string fixed_values(const std::string& text, const DeclaredInput& input) {
  const ModelTensor& tensor = input.tensor;
  const PortInfo port{"input", input.name, tensor.info, tensor.scale, tensor.zero_point};
  if (tensor.is_empty()) return {};
  std::error_code ignored;
  if (text.ends_with(".npy") || fs::exists(text, ignored)) return read_input(text, port, {}).data.bytes;
  return parse_text_tensor("--fix", text, port, {.type = tensor.info.type}).bytes;
}

// A cache of 16-bit floats is floats inside the graph.
int before_casts(ModelBuilder& b, int x) {
  while (is_floating(b.type(x)) && b.producer_of_kind<CastOptions>(x) != nullptr &&
         is_floating(b.type(b.producer(x)->inputs[0])))
    x = b.producer(x)->inputs[0];
  return x;
}

// An output that is its tied input with more entries becomes state that grows in place.
void tie_cache(ModelBuilder& b, int variable, const Port& output) {
  const auto kept = std::ranges::find_if(
      b[variable].lengths, [&](const auto& own) { return own.second != b.length(output.tensor, own.first); });
  ModelNode* join = b.producer_of_kind<ConcatOptions>(before_casts(b, output.tensor));
  const int axis = kept == b[variable].lengths.end() ? -1 : kept->first;
  const Formula position = axis < 0 ? Formula() : kept->second;
  if (join == nullptr || axis < 0 || join->inputs.size() != 2 ||
      before_casts(b, join->inputs[0]) != variable || b.uses(variable) > 1 || b.uses(join->inputs[0]) > 1 ||
      position != Formula::of_symbol(position.factors.begin()->first))
    throw Error(cat("--tie: the length of the input of '", output.label,
                    "' varies, so that output must be the input with more entries joined to it, and nothing "
                    "else may read the input"));
  Symbol& symbol = b.symbols.list[position.factors.begin()->first];
  const Formula next = b.length(output.tensor, axis);
  if (symbol.formula != 0 && symbol.formula != next)
    throw Error(cat("--tie: the caches of length '", symbol.name, "' grow by different amounts"));
  symbol.formula = next;
  join->layer = AppendOptions{axis, b.shape(output.tensor)[axis]};
  join->inputs = {join->inputs[1], of_formulas(b, {position}, detail::length_tensor)};
}

}  // namespace

Boundary::Boundary(const ImportOptions& options, const std::vector<std::string>& names)
    : inputs_(names.size()) {
  const auto wishes_of = [&](const std::string& name, const char* flag) -> Wishes& {
    Wishes& wishes = inputs_[places_of({name}, names, flag, "input").front()];
    if (wishes.fixed || wishes.tied_output)
      throw UsageError(cat("input '", name, "' is fixed or tied twice"));
    return wishes;
  };
  for (const std::string& word : options.fixed) {
    const auto [name, value] = split_at_equals(word, "--fix", "INPUT=VALUES");
    wishes_of(name, "--fix").fixed = value;
  }
  for (const std::string& word : options.ties) {
    const auto [output, name] = split_at_equals(word, "--tie", "OUTPUT=INPUT");
    wishes_of(name, "--tie").tied_output = output;
  }
  std::vector<std::string> free_names;
  std::vector<Wishes*> free;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const auto& fixed = inputs_[i].fixed) inputs_[i].file_shape = shape_in(*fixed, names[i], false);
    if (inputs_[i].fixed || inputs_[i].tied_output) continue;
    free_names.push_back(names[i]);
    free.push_back(&inputs_[i]);
  }
  const std::vector<std::size_t> order = options.input_order(free_names);
  std::vector<fs::path> samples = options.samples;
  if (is_shared_archive(samples, order.size())) samples.assign(order.size(), options.samples.front());
  for (std::size_t i = 0; i < std::min(order.size(), samples.size()); ++i)
    free[order[i]]->file_shape = shape_in(samples[i], free_names[order[i]], options.samples_have_steps);
  // -s may also size the inputs that are tied.
  const bool sizes_all = options.input_names.empty() && options.shapes.size() == names.size();
  for (std::size_t i = 0;
       const std::optional<Shape>& shape : options.shapes_for(sizes_all ? names : free_names)) {
    (sizes_all ? inputs_[i] : *free[i]).shape = shape;
    ++i;
  }
}

void Boundary::name_dimensions(ModelBuilder& b, const ImportOptions& options,
                               const std::vector<std::vector<std::string>>& names) {
  std::set<std::string> open;
  std::set<std::string> tied;
  for (std::size_t place = 0; place < names.size(); ++place) {
    open.insert(names[place].begin(), names[place].end());
    if (inputs_[place].tied_output) tied.insert(names[place].begin(), names[place].end());
  }
  open.erase("");
  dimensions_.emplace(b, options, open, tied);
}

int Boundary::add_input(ModelBuilder& b, DeclaredInput input, std::size_t place) {
  Wishes& wishes = inputs_[place];
  const Shape usual = input.tensor.info.shape;
  const std::vector<bool> was_open = input.is_open;
  for (int axis = 0; dimensions_ && std::cmp_less(axis, input.dimension_names.size()); ++axis) {
    const std::optional<Formula> length =
        was_open[axis] ? dimensions_->length_of(input.dimension_names[axis]) : std::nullopt;
    if (!length) continue;
    input.is_open[axis] = false;
    input.tensor.info.shape.dims[axis] = b.symbols.dimension(*length);
    if (length->is_fixed()) continue;
    require(!wishes.fixed, "--fix cannot take an input whose length varies");
    input.tensor.lengths[axis] = *length;
    if (wishes.file_shape && wishes.file_shape->rank == usual.rank)
      wishes.file_shape->dims[axis] = input.tensor.info.shape[axis];
  }
  const Shape shape = shape_of(input, wishes.shape, wishes.file_shape);
  is_as_declared_ = is_as_declared_ && shape == usual && input.has_rank && !wishes.fixed;
  input.tensor.info.shape = shape;
  require(is_valid_or_empty(input.tensor.info.shape), detail::invalid_shape);
  b.set_scope(input.name);
  if (!input.has_rank || std::ranges::count(was_open, true) > 0) b.track_shapes();
  if (wishes.tied_output) {
    wishes.variable = b.add(VariableOptions{input.tensor.info}, {}, input.tensor.scaling());
    if (!input.tensor.lengths.empty())
      wishes.variable = b.add(Narrowing{input.tensor.lengths}, {wishes.variable});
    return wishes.variable;
  }
  if (!wishes.fixed) return b.add_input(std::move(input.tensor), input.name);
  input.tensor.values = fixed_values(*wishes.fixed, input);
  Budget::note_read(input.tensor.values.size());
  return b.add_constant(std::move(input.tensor), "fixed");
}

void check_declared_shape(const Shape& inferred, std::vector<std::int64_t> declared) {
  const std::vector<std::int64_t> dims(inferred.dims, inferred.dims + inferred.rank);
  const auto is_open = [](std::int64_t dim) { return dim < 0; };
  // Converters are careless with dimensions of 1, which move no element.
  const bool fits =
      declared.size() == dims.size()
          ? std::ranges::equal(declared, dims, [&](auto own, auto dim) { return is_open(own) || own == dim; })
          : std::ranges::any_of(declared, is_open) || detail::same_layout(declared, dims);
  if (fits) return;
  std::string shown = join(declared, ",");
  for (std::size_t at = 0; (at = shown.find("-1")) != std::string::npos;) shown.replace(at, 2, "?");
  throw Refusal{"its output has another shape than the file declares",
                cat("[", join(dims, ","), "] for [", shown, "]")};
}

void Boundary::set_outputs(ModelBuilder& b, std::vector<Port> outputs) const {
  std::vector<std::string> names;
  names.reserve(outputs.size());
  for (const Port& output : outputs) names.push_back(output.label);
  for (const Wishes& wishes : inputs_) {
    if (!wishes.tied_output) continue;
    const Port& output = outputs[places_of({*wishes.tied_output}, names, "--tie", "output").front()];
    const ModelTensor& variable = b[wishes.variable];
    if (b.varies(wishes.variable)) {
      tie_cache(b, wishes.variable, output);
      continue;
    }
    if (b[output.tensor].info != variable.info || b.varies(output.tensor))
      throw Error(cat("--tie: output '", output.label, "' is ", describe(b[output.tensor].info),
                      ", but its input ", describe(variable.info), "; a cache that grows needs a --bound"));
    b.set_scope(variable.name + ".next");
    const bool rescales = b[output.tensor].scaling() != variable.scaling();
    b.add(Assign{}, {wishes.variable,
                     rescales ? b.add(ConvertOptions{variable.info.type}, {output.tensor}, variable.scaling())
                              : output.tensor});
  }
  std::erase_if(outputs, [&](const Port& output) {
    return std::ranges::count(inputs_, output.label, &Wishes::tied_output) > 0;
  });
  if (outputs.empty()) throw Error("the model has no output");
  b.set_outputs(std::move(outputs));
}

}  // namespace ingot::tool

// Branches and loops. The variables that their subgraphs use go in and out as further values.
#include "rewrite/control_flow.hpp"
#include "tflite/operators.hpp"
#include "tflite/sequence_loop.hpp"
#include "tflite/variables.hpp"

namespace ingot::tool::tflite {
namespace {

// An IF's or a WHILE's values: its inputs from `first` on that are tensors, and then its variables.
class Carried {
 public:
  Carried(Context& c, int first, std::initializer_list<int> subgraphs) : c_(&c) {
    std::vector<int> inputs;
    inputs.reserve(c.input_count());
    for (int position = 0; position < c.input_count(); ++position) inputs.push_back(c.input_index(position));
    passed_ = handles_among(inputs, c.translation.handles, first);
    for (int position = first; position < c.input_count(); ++position) {
      if (!passed_.contains(position - first)) values.push_back(c.input(position));
    }
    for (const int subgraph : subgraphs)
      find_variables(c.translation.file.at(subgraph), passed_, uses_, c.translation.depth + 1);
    require(uses_.empty() || !c.translation.initializes,
            "a variable's first value must not come from a branch or a loop");
    if (!uses_.empty() && !c.corrects()) uses_.clear();
    for (const auto& [name, use] : uses_)
      values.push_back(present_value(c.b, c.translation.resources[name], use.declared));
  }

  // Adds a subgraph to `b`. It gives its outputs, and then the variables' new values.
  Ids call(int subgraph, ModelBuilder& b, const Ids& given) const {
    const auto variables = given.end() - variable_count();
    Resources resources;
    for (auto next = variables; const auto& [name, use] : uses_) {
      resources[name] = {.variable = *next, .latest = *next};
      ++next;
    }
    Ids results = c_->translation.enter(subgraph, b, resources).call({given.begin(), variables}, passed_);
    require(resources.size() == uses_.size(), "it uses a variable that cannot be followed");
    for (const auto& [name, resource] : resources)
      results.push_back(cast(b, resource.latest, b.type(resource.variable), b[resource.variable].scaling()));
    return results;
  }

  // Gives the operator its outputs. A loop has a handle among them wherever it took one.
  void finish(const Ids& results, bool is_loop) const {
    const int handles = is_loop ? static_cast<int>(passed_.size()) : 0;
    require(std::ssize(results) - variable_count() + handles == c_->output_count(),
            "has a wrong number of outputs");
    auto next = results.begin();
    for (int position = 0; position < c_->output_count(); ++position) {
      if (is_loop && passed_.contains(position))
        c_->translation.handles[c_->output_index(position)] = passed_.at(position);
      else
        c_->give(*next++, position);
    }
    for (const auto& [name, use] : uses_) {
      if (use.is_assigned) c_->translation.resources[name].latest = *next;
      ++next;
    }
  }

  [[nodiscard]] std::ptrdiff_t variable_count() const { return std::ssize(uses_); }

  Ids values;

 private:
  Context* c_;
  Handles passed_;
  VariableUses uses_;
};

void branch(Context& c) {
  const auto& stored = c.options<wire::If>();
  const Carried carried(c, 1, {stored.then_graph(), stored.else_graph()});
  const auto add_side = [&](bool which) {
    return carried.call(which ? stored.then_graph() : stored.else_graph(), c.b, carried.values);
  };
  carried.finish(choose(c.b, c.input(0), add_side, c.translation.options.corrects()), false);
}

void loop(Context& c) {
  const auto& stored = c.options<wire::While>();
  const Carried carried(c, 0, {stored.condition_graph(), stored.body_graph()});
  require(c.output_count() == c.input_count(), "has a wrong number of outputs");
  const bool has_only_tensors =
      carried.variable_count() == 0 && std::ssize(carried.values) == c.input_count();
  if (has_only_tensors && c.b.level() >= sequence_level) {
    if (const std::optional<Ids> results = add_sequence_loop(c, carried.values)) return c.give_all(*results);
  }
  const auto with_condition = [&](ModelBuilder& b, Ids values) {
    require(values.size() == carried.values.size(), "its body has a wrong number of outputs");
    const Ids verdict = carried.call(stored.condition_graph(), b, values);
    require(std::ssize(verdict) == 1 + carried.variable_count(), "its condition must be one value");
    std::copy(verdict.begin() + 1, verdict.end(), values.end() - carried.variable_count());
    values.insert(values.begin(), verdict.front());
    return values;
  };
  const Ids results =
      repeat(c.b, with_condition(c.b, carried.values), [&](ModelBuilder& b, const Ids& values) {
        return with_condition(b, carried.call(stored.body_graph(), b, {values.begin() + 1, values.end()}));
      });
  carried.finish({results.begin() + 1, results.end()}, true);
}

void initialize(Context& c) {
  require(c.translation.depth == 0, "it must be in the main graph");
  Translation once = c.translation.enter(c.options<wire::CallOnce>().graph(), c.b, c.translation.resources);
  once.initializes = true;
  once.call({});
}

constexpr Translator control[] = {
    {"ASSIGN_VARIABLE", "assign", assign_variable},
    {"CALL_ONCE", "once", initialize},
    {"IF", "if", branch},
    {"READ_VARIABLE", "variable", read_variable},
    {"VAR_HANDLE", "handle", name_variable},
    {"WHILE", "while", loop},
};

}  // namespace

std::span<const Translator> control_translators() { return control; }

}  // namespace ingot::tool::tflite

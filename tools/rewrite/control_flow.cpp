#include "rewrite/control_flow.hpp"

#include "messages.hpp"
#include "model/shorthand.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool {
namespace {

constexpr std::size_t most_unrolled = 1024;  // nodes, or rounds

int as_condition(ModelBuilder& b, int condition) {
  require(b.shape(condition).elements() == 1, "its condition must be one value");
  return reshape(b, cast(b, condition, ElementType::boolean), {});
}

// A constant that the body passes on unchanged stays one in it.
Ids add_loop(ModelBuilder& b, Ids values, const std::function<Ids(ModelBuilder&, const Ids&)>& step) {
  require(std::ranges::none_of(values, [&](int x) { return b.varies(x) || !b[x].formulas.empty(); }),
          "a loop that data ends is not supported on lengths that vary");
  std::vector<bool> varies(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) varies[i] = i == 0 || !b[values[i]].is_constant();
  for (;;) {
    ModelBuilder body(b.level() >= attention_level ? b.level() : corrected_level);
    Ids before;
    for (std::size_t i = 0; i < values.size(); ++i) {
      ModelTensor value = b[values[i]];
      if (varies[i]) value.values.clear();
      value.inherits_quantization = false;
      before.push_back(varies[i] ? body.add_input(value, "value") : body.add_constant(value));
    }
    Ids after = step(body, before);
    after[0] = as_condition(body, after[0]);
    const std::vector<bool> assumed = varies;
    std::vector<Port> outputs;
    Ids inputs;
    for (std::size_t i = 0; i < values.size(); ++i) {
      require(body[after[i]].info == body[before[i]].info &&
                  body[after[i]].scaling() == body[before[i]].scaling(),
              "a value changes its shape or type from one round to the next, and data decides how many there "
              "are");
      varies[i] = varies[i] || after[i] != before[i];
      if (!varies[i]) continue;
      outputs.push_back({after[i], ""});
      inputs.push_back(values[i]);
    }
    if (varies != assumed) continue;
    body.set_outputs(outputs);
    require(body.symbols.list.empty(), "a length that depends on data is not supported in a loop");
    simplify(body);
    std::vector<Scaling> scalings;
    for (const int input : inputs) scalings.push_back(b[input].scaling());
    const LoopLayer loop{std::make_shared<Model>(std::move(body).finish()), static_cast<int>(inputs.size())};
    const Ids results = b.add_all(loop, inputs, scalings);
    for (std::size_t i = 0, next = 0; i < values.size(); ++i)
      values[i] = varies[i] ? results[next++] : values[i];
    return values;
  }
}

}  // namespace

Ids choose(ModelBuilder& b, int condition, const std::function<Ids(bool)>& branch, bool warns) {
  condition = as_condition(b, condition);
  if (const std::optional<float> known = scalar_value(b, condition)) return branch(*known != 0);
  const std::string scope = b.scope();
  Ids results[2];
  std::optional<Refusal> refusal;
  bool possible = true;
  for (const bool which : {true, false}) {
    try {
      results[which ? 0 : 1] = branch(which);
      possible = which;
    } catch (const Refusal& own) {
      if (refusal) throw Refusal(*refusal);
      refusal = own;
    }
  }
  b.set_scope(scope);
  // A model often has a branch for other input sizes.
  if (refusal) {
    if (warns)
      warn("'", printable(scope), "' will fail if its condition is ", possible ? "false" : "true", ": ",
           refusal->reason);
    const int holds = possible ? condition : unary(b, Function::logical_not, condition);
    for (int& result : results[possible ? 0 : 1]) result = b.add(Require{}, {result, holds});
    return results[possible ? 0 : 1];
  }
  require(results[0].size() == results[1].size(), "its branches have different numbers of outputs");
  for (std::size_t i = 0; i < results[0].size(); ++i) {
    require(b.shape(results[0][i]) == b.shape(results[1][i]),
            "an output's shape depends on data: the branches differ");
    results[0][i] = b.add(If{}, {condition, results[0][i], results[1][i]}, b[results[0][i]].scaling());
  }
  return results[0];
}

Ids repeat(ModelBuilder& b, Ids values, const std::function<Ids(ModelBuilder&, const Ids&)>& step) {
  const std::string scope = b.scope();
  const std::size_t limit = b.node_count() + most_unrolled;
  for (std::size_t round = 0;; ++round) {
    b.set_scope(scope);
    values[0] = as_condition(b, values[0]);
    const std::optional<float> known = scalar_value(b, values[0]);
    if (known == 0) return values;
    if (!known) return add_loop(b, values, step);
    if (round == most_unrolled || b.node_count() > limit) {
      try {
        return add_loop(b, values, step);
      } catch (const Refusal& refusal) {
        throw Refusal{cat("a loop is unrolled up to ", most_unrolled,
                          " layers or rounds, and this one passes that after ", round,
                          " rounds. It cannot stay a loop either: ", refusal.reason,
                          ". Export fewer steps, and carry the state from run to run with --tie"),
                      refusal.example};
      }
    }
    values = step(b, values);
  }
}

}  // namespace ingot::tool

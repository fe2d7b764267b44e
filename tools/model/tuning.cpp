#include "model/tuning.hpp"

#include "error.hpp"
#include "format.hpp"
#include "ingot/plans/vector_matrix.hpp"
#include "model/model.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {

std::optional<TunableLayer> TunableLayer::of(const Model& model, const ModelNode& node,
                                             const detail::Machine& machine) {
  std::vector<TensorInfo> inputs;
  inputs.reserve(node.inputs.size());
  for (const int id : node.inputs) inputs.push_back(model.tensor(id).info);
  const detail::StepView step{inputs.data(), static_cast<int>(inputs.size())};
  return std::visit(
      [&]<class Options>([[maybe_unused]] const Options& given) -> std::optional<TunableLayer> {
        if constexpr (detail::IsMatrixLayer<Options>) {
          Options options = given;
          options.tuning = {};
          detail::VectorPlanner planner;
          planner.machine = machine;
          return TunableLayer{
              cat(spell(Layer(options)), " of ", describe(inputs[0]), " and ", describe(inputs[1])),
              key_of(planner, detail::WeightedLayer{options, &step})};
        } else {
          return std::nullopt;
        }
      },
      node.layer);
}

void apply_tuning(Model& model) {
  const TunedLayers& tuned = model.tuned;
  if (tuned.instruction_set.empty()) return;
  const detail::Machine machine = detail::Machine::named(tuned.instruction_set);
  for (ModelNode& node : model.nodes) {
    const std::optional<TunableLayer> layer = TunableLayer::of(model, node, machine);
    if (!layer) continue;
    KernelTuning tuning;
    if (const auto found = tuned.choices.find(layer->description); found != tuned.choices.end()) {
      if (!detail::simd::is_possible(found->second, layer->key, machine))
        throw Error(cat("--tuned: ", machine.instruction_set, " has no such kernel for ", node.name,
                        "; run `ingot tune` again"));
      std::string_view(machine.instruction_set)
          .copy(tuning.instruction_set, sizeof tuning.instruction_set - 1);
      tuning.choice = found->second;
    }
    std::visit(
        [&](auto& options) {
          if constexpr (requires { options.tuning; }) options.tuning = tuning;
        },
        node.layer);
  }
}

void check_tuned_for(const Model& model, const std::vector<detail::Machine>& machines) {
  if (model.tuned.instruction_set.empty() || machines.empty()) return;
  const std::string_view tuned = detail::Machine::named(model.tuned.instruction_set).instruction_set;
  std::vector<std::string_view> names;
  names.reserve(machines.size());
  for (const detail::Machine& machine : machines) names.emplace_back(machine.instruction_set);
  if (std::ranges::count(names, tuned) == 0)
    throw Error(
        cat("--tuned: the file was measured on ", tuned, ", and this build is for ", join(names, " and ")));
}

}  // namespace ingot::tool

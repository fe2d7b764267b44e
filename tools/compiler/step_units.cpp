#include "compiler/step_units.hpp"

#include <map>

#include "format.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

// Returns about how many hundredths of a second the step takes to compile, or 0 if it stays with its graph.
int effort_of(const PlannedStep& step) {
  const Layer& layer = *step.candidate->layer;
  const std::string_view kernel = step.plan.kernel.data();
  // A copy has hardly any code.
  if (step.candidate->backend != "CpuAcc" || step.plan.is_view || step.plan.can_fail || kernel == "copy")
    return 0;
  if (kernel.starts_with("recurrent") || kernel == "attention") return 50;
  if (kernel.find("depthwise") != std::string_view::npos || kernel.find("winograd") != std::string_view::npos)
    return 35;
  return channel_axis_of(layer) >= 0 ? 20 : 6;
}

std::string spell_step(const ModelPlan& plan, int index) {
  const detail::StepView& step = plan.steps[index].view;
  const int outputs = plan.fused.records[index].output_count;
  const auto tensors = [](const TensorInfo* first, int count) {
    std::string text;
    for (const TensorInfo& tensor : std::span(first, count)) text += spell(tensor) + "::info, ";
    return text;
  };
  const Padding& border = step.border;
  std::string text =
      cat("CpuAcc, Step<Signature<", step.input_count, ", ", outputs, ", ", step.layer_count, ">{{",
          tensors(step.inputs, step.input_count), "}, {", tensors(step.outputs, outputs), "}, {",
          join(std::span(step.first_input, step.layer_count)), "}, {",
          join(std::span(step.chained_input, step.layer_count)), "}, {", border.top, ", ", border.bottom,
          ", ", border.left, ", ", border.right, "}}");
  for (int i = 0; i < step.layer_count; ++i)
    text += ", " + spell(*plan.records.layer(plan.fused.layers_of(index)[i]));
  return text + ">";
}

}  // namespace

StepUnits::StepUnits(const ModelPlan& plan, int most_units) : elsewhere(plan.steps.size(), '0') {
  std::map<std::string, int> efforts;  // by instantiation
  int total = 0;
  for (const detail::StepGroup& group : plan.groups) {
    for (int index = group.first_step; index <= group.last_step(); ++index) {
      const int effort = effort_of(plan.steps[index]);
      if (effort == 0) continue;
      const std::string step = spell_step(plan, index);
      const std::string line = cat("template void Apart<WorkOf<", step, ">>::run(const ArgumentsOf<", step,
                                   ">&", group.is_plain() ? "" : ", const detail::Part&", ");\n");
      if (efforts.emplace(line, effort).second) total += effort;
      elsewhere[index] = '1';
    }
  }
  // Each unit spends about this long on its headers.
  constexpr int least_effort = 80;
  sources.resize(std::min(most_units, total / least_effort),
                 "#include \"step_code.hpp\"\n\nnamespace ingot::runner {\n");
  if (sources.empty()) {
    elsewhere.assign(plan.steps.size(), '0');
    return;
  }

  std::vector<std::pair<std::string, int>> by_effort(efforts.begin(), efforts.end());
  std::ranges::sort(by_effort, std::greater{},
                    [](const auto& one) { return std::tie(one.second, one.first); });
  std::vector<int> loads(sources.size());
  for (const auto& [line, effort] : by_effort) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += effort;
    sources[lightest - loads.begin()] += line;
  }
  for (std::string& source : sources) source += "}\n";
}

}  // namespace ingot::tool

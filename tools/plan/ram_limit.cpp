#include "plan/ram_limit.hpp"

#include "compiler/machines.hpp"
#include "messages.hpp"
#include "plan/model_plan.hpp"

namespace ingot::tool {
namespace {

std::size_t ram_of(const ModelPlan& plan) { return plan.arena.bytes + plan.lives.state_bytes; }

std::string bytes_text(std::size_t count) { return grouped(static_cast<std::int64_t>(count)) + " bytes"; }

std::string describe_peak(const ModelPlan& plan) {
  const detail::GraphView& graph = plan.records.graph;
  const detail::Buffer* const buffers = plan.arena.subset.buffers;
  const detail::Pressure<detail::any_size> pressure(buffers, plan.lives.buffer_count,
                                                    static_cast<int>(plan.live_bytes.size()));
  const auto time = static_cast<int>(
      std::find(&pressure.at[0], &pressure.at[plan.program.count + 1], pressure.peak) - &pressure.at[0]);
  const int step = std::clamp(time - 1, 0, std::max(plan.program.count - 1, 0));
  std::string text = cat("These are alive at the peak, in step ", step, ":");
  std::map<int, int> holders;  // of each buffer, the latest tensor
  for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
    const auto& own = plan.lives.tensors[tensor];
    const bool exists = graph.producer(tensor).kind == detail::NodeKind::input || own.step < time;
    if (own.buffer >= 0 && exists && time <= buffers[own.buffer].last && buffers[own.buffer].bytes > 0)
      holders[own.buffer] = tensor;
  }
  for (const auto& [buffer, tensor] : holders)
    text += cat(
        "\n  ", graph.producer(tensor).name, ", ", describe(graph.tensors[tensor]), ": ",
        bytes_text(buffers[buffer].bytes),
        buffers[buffer].over >= 0 && buffers[buffer].first == time ? ", which overlap the step's input" : "");
  if (const std::size_t scratch = plan.program.count > 0 ? buffers[plan.lives.scratch[step]].bytes : 0;
      scratch > 0)
    text += "\n  the step's scratch: " + bytes_text(scratch);
  return text + (plan.lives.state_bytes > 0 ? "\n  the state: " + bytes_text(plan.lives.state_bytes) : "");
}

}  // namespace

Placement fitted_to_ram(const Model& model, Placement placement, const std::vector<detail::Machine>& machines,
                        std::size_t limit) {
  if (!ModelPlan::can_plan(model))
    throw Error("--ram-limit cannot plan a model with custom layers; `ingot inspect` shows its memory");
  const auto most_needed = [&](const Placement& tried) {
    std::pair<std::size_t, std::size_t> most;  // the bytes, and the machine
    for (std::size_t i = 0; i < machines.size(); ++i)
      most = std::max(most, {ram_of(ModelPlan(model, tried, machines[i])), i});
    return most;
  };
  const auto usual = most_needed(placement);
  if (usual.first <= limit) return placement;
  Placement lean = placement;
  lean.row_by_row = true;
  const auto [least, machine] = std::min(usual, most_needed(lean));
  if (least <= limit) {
    note("--ram-limit: the model runs row by row, in ", bytes_text(least), "; it would otherwise need ",
         bytes_text(usual.first));
    return lean;
  }
  const ModelPlan plan(model, least < usual.first ? lean : placement, machines[machine]);
  lean.reuse_inputs = placement.reuse_inputs = true;
  const std::size_t reused = std::min(most_needed(lean), most_needed(placement)).first;
  throw Error(cat("--ram-limit: the model needs ", bytes_text(least), " on ", name_of(plan.machine),
                  ", which is ", bytes_text(least - limit), " too many",
                  reused < least ? "; with --reuse-inputs it needs " + bytes_text(reused) : "", ". ",
                  describe_peak(plan)));
}

}  // namespace ingot::tool

// What the compiler will decide about a model, found with the compiler's own functions but without a
// compiler.
#pragma once

#include <deque>
#include <optional>

#include "ingot/host/heap_array.hpp"
#include "ingot/passes/device_memory.hpp"
#include "ingot/passes/program.hpp"
#include "plan/planners.hpp"
#include "plan/ports.hpp"
#include "plan/records.hpp"
#include "session/description.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

// A step after fusion, before neighbours are joined to pipelines.
struct PlannedStep {
  const Candidate* candidate = nullptr;
  detail::StepView view;  // which refers to the members below
  detail::Plan plan;

  std::vector<TensorInfo> inputs;
  int first_input[detail::max_fused_layers] = {};
  int chained_input[detail::max_fused_layers] = {};
  Traits traits[detail::max_fused_layers];
  UnaryOptions functions[detail::max_fused_layers];
};

// Some of a plan's buffers, and where they lie in one block of memory.
struct Region : detail::MemoryPlan<detail::any_size> {
  detail::BufferSubset<detail::any_size> subset;
};

class ModelPlan {
 public:
  // Only a compiler knows the user's own layers, and what their headers do to the others.
  static bool can_plan(const Model& model);

  // `model` must outlive this. Throws an Error that lists every layer that has no backend.
  ModelPlan(const Model& model, Placement placement, const detail::Machine& machine);
  ModelPlan(const ModelPlan&) = delete;
  ModelPlan& operator=(const ModelPlan&) = delete;

  const detail::Machine machine;
  const Placement placement;
  const Records records;

  std::vector<AssignedNode> assigned;
  std::vector<Diagnostic> diagnostics;

  detail::StepList fused;
  std::deque<PlannedStep> steps;
  std::vector<detail::Needs> needs;

  // What a Network runs: one step for each group.
  std::vector<detail::StepGroup> groups;
  detail::StepList program;
  std::vector<detail::Needs> group_needs;

  detail::Lifetimes<detail::any_graph> lives;
  std::vector<std::size_t> live_bytes;  // by time
  Region arena;
  Region fast_ram;
  std::optional<detail::Sides<detail::any_graph>> sides;  // if a step runs on a device
  Region device_arena;

  [[nodiscard]] bool is_fast(int buffer) const {
    return !sides && buffer >= 0 && arena.subset.buffers[buffer].bytes < lives.buffers[buffer].bytes;
  }
  [[nodiscard]] OperandNumbers numbers_of(int step) const {
    return records.numbers(fused.inputs_of(step), fused.records[step].first_output);
  }

 private:
  void list_candidates();
  std::vector<int> assign();
  void fuse(const std::vector<int>& backends);
  void plan_step(int index);
  void group();
  [[nodiscard]] Region place(const detail::BufferSubset<detail::any_size>& subset, int count,
                             unsigned alignment) const;
  void plan_memory();

  std::vector<detail::Preference> entries_;
  std::vector<Candidate> candidates_;  // by node, and then by entry
  std::vector<detail::Capability> capability_list_;
  std::vector<const detail::Capability*> capability_rows_;
  detail::Capabilities capabilities_;
  detail::Steps<detail::any_graph> fused_storage_;
  detail::Steps<detail::any_graph> program_storage_;
};

}  // namespace ingot::tool

// A schedule as a Network runs it: each pipeline is one step. The weights know only the schedule.
#pragma once

#include "ingot/passes/pipelines.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns one step for each group. A Pad that a later stage took over is listed among the pipeline's layers.
template <GraphSize Size>
constexpr Steps<Size> join_groups(const GraphView& graph, const StepList& fused, const StepGroup* groups,
                                  int count) {
  Steps<Size> result{count};
  make_room(graph.size.nodes, result.records, result.layers);
  make_room(graph.size.edges, result.inputs);
  for (int index = 0, layers = 0, inputs = 0; index < count; ++index) {
    const StepGroup& group = groups[index];
    StepRecord& record = result.records[index] = fused.records[group.last_step()];
    record.border = fused.records[group.first_step].border;
    record.first_layer = layers;
    record.first_input = inputs;
    for (int step = group.first_step; step <= group.last_step(); ++step) {
      const StepRecord& own = fused.records[step];
      if (step > group.first_step && own.border >= 0) result.layers[layers++] = own.border;
      for (int i = 0; i < own.layer_count; ++i) result.layers[layers++] = fused.layers[own.first_layer + i];
      for (int i = 0; i < own.input_count; ++i) result.inputs[inputs++] = fused.inputs[own.first_input + i];
    }
    record.layer_count = layers - record.first_layer;
    record.input_count = inputs - record.first_input;
  }
  return result;
}

// What the memory plan and the hooks see of a pipeline, or of a step that threads share.
template <class P, int Index>
struct DividedWork : Workload {
  static constexpr StepGroup group = P::groups.list[Index];
  using Last = typename P::Fused::template At<group.last_step()>;

  static constexpr KernelName kernel = group.kernel(kernel_name<typename Last::Work>());
  static constexpr Needs needs = group.needs(needs_of<typename Last::Work>,
                                             P::steps.records[Index].input_count - Last::record.input_count);
  static constexpr std::size_t scratch_bytes = needs.scratch_bytes;
  static constexpr std::uint64_t in_place = needs.in_place;

  struct Stages {
    Stage list[group.length];
  };
  static constexpr Stages stages = [] {
    Stages result{};
    for (int i = 0; i < group.length; ++i) result.list[i] = P::planner.stage(group, group.first_step + i);
    return result;
  }();
};

template <class S, Objective Goal, int Threads>
struct Program : S {
  using Fused = S;
  static constexpr GroupPlanner<S::size> planner{S::graph,       S::step_list, StepNeeds<S>::list.of_step,
                                                 native_machine, Goal,         Threads};
  static constexpr auto groups = planner.plan();

  static constexpr auto steps = join_groups<S::size>(S::graph, S::step_list, groups.list, groups.count);
  static constexpr StepList step_list = steps.list();
  using StepIndices = std::make_integer_sequence<int, steps.count>;

  static constexpr const int* inputs_of(int step) { return steps.inputs + steps.records[step].first_input; }
  static constexpr const int* layers_of(int step) { return steps.layers + steps.records[step].first_layer; }

  template <int Index>
  struct At {
    static constexpr StepRecord record = steps.records[Index];
    static constexpr int last_step = groups.list[Index].last_step();
    using Last = typename S::template At<last_step>;
    using StepType = typename Last::StepType;
    using Backend = typename Last::Backend;
    using Work =
        std::conditional_t<groups.list[Index].is_plain(), typename Last::Work, DividedWork<Program, Index>>;
  };
};

}  // namespace ingot::inline INGOT_ISA::detail

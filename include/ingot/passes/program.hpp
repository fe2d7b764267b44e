// A schedule as a Network runs it: each pipeline is one step. The weights know only the schedule.
#pragma once

#include "ingot/passes/pipelines.hpp"

namespace ingot::inline INGOT_ISA::detail {

// What the memory plan and the hooks see of a pipeline, or of a step that threads share.
template <class P, int Index>
struct DividedWork : Workload {
  static constexpr Course course = P::courses.list[Index];
  using Last = typename P::Fused::template At<course.last_step()>;

  static constexpr KernelName kernel = [] {
    KernelName name;
    if (course.length > 1)
      name << "pipeline of " << course.length;
    else
      name << kernel_name<typename Last::Work>();
    return course.parts > 1 ? name << ", " << course.parts << " threads" : name;
  }();
  static constexpr std::size_t scratch_bytes = course.parts * course.part_bytes;

  static constexpr int earlier_inputs = P::steps.records[Index].input_count - Last::record.input_count;
  static constexpr std::uint64_t in_place =
      earlier_inputs < 64 ? Last::Work::in_place << earlier_inputs % 64 : 0;

  struct Stages {
    Stage list[course.length];
  };
  static constexpr Stages stages = [] {
    Stages result{};
    for (int i = 0; i < course.length; ++i) result.list[i] = P::planner.stage(course, course.first_step + i);
    return result;
  }();
};

template <class S, Aim Goal, int Threads>
struct Program : S {
  using Fused = S;
  static constexpr CoursePlanner<S::size> planner{S::graph, S::steps, StepNeeds<S>::list.of_step, Goal,
                                                  Threads};
  static constexpr auto courses = planner.plan();

  // A Pad that a later stage took over is listed among the pipeline's layers.
  static constexpr auto steps = [] {
    Steps<S::size> result{};
    result.count = courses.count;
    for (int index = 0, layers = 0, inputs = 0; index < courses.count; ++index) {
      const Course& course = courses.list[index];
      StepRecord& record = result.records[index] = S::steps.records[course.last_step()];
      record.border = S::steps.records[course.first_step].border;
      record.first_layer = layers;
      record.first_input = inputs;
      for (int step = course.first_step; step <= course.last_step(); ++step) {
        const StepRecord& own = S::steps.records[step];
        if (step > course.first_step && own.border >= 0) result.layers[layers++] = own.border;
        for (int i = 0; i < own.layer_count; ++i) result.layers[layers++] = S::layers_of(step)[i];
        for (int i = 0; i < own.input_count; ++i) result.inputs[inputs++] = S::inputs_of(step)[i];
      }
      record.layer_count = layers - record.first_layer;
      record.input_count = inputs - record.first_input;
    }
    return result;
  }();
  using StepIndices = std::make_integer_sequence<int, steps.count>;

  static constexpr const int* inputs_of(int step) { return steps.inputs + steps.records[step].first_input; }
  static constexpr const int* layers_of(int step) { return steps.layers + steps.records[step].first_layer; }

  template <int Index>
  struct At {
    static constexpr StepRecord record = steps.records[Index];
    static constexpr int last_step = courses.list[Index].last_step();
    using Last = typename S::template At<last_step>;
    using StepType = typename Last::StepType;
    using Backend = typename Last::Backend;
    using Work =
        std::conditional_t<courses.list[Index].is_plain(), typename Last::Work, DividedWork<Program, Index>>;
  };
};

}  // namespace ingot::inline INGOT_ISA::detail

// Chooses the code that runs a step.
//
// In a debug build, ingot_add_model compiles a model's steps in a unit of their own, which is optimized. A
// Network whose steps are the same calls those.
#pragma once

#include "ingot/runtime/invoke.hpp"
#include "ingot/runtime/linked.hpp"

namespace ingot::inline INGOT_ISA::detail {

// With fixed weights, a workload that has measured them runs the code for what it found.
template <class Work, class Source, int Stage>
struct SpecializedFor {
  using Type = Work;
};
template <Measures Work, class Source, int Stage>
  requires Source::is_fixed
struct SpecializedFor<Work, Source, Stage> {
  using Type = typename Work::template Specialized<Source::template statistics<Stage>>;
};

// Small cores run in parts only with RowByRow, and have no flash to spare for it.
template <class Work>
inline constexpr bool has_optimized_parts = native_machine.family != Family::small && Divisible<Work>;

// What the optimized unit defines. `Source` is void for any weights.
template <class Model, class List, std::uint64_t Key, class Source,
          class Indices = typename Schedule<Model, List>::StepIndices>
struct CodeOfSteps;
template <class Model, class List, std::uint64_t Key, class Source, int... Stage>
struct CodeOfSteps<Model, List, Key, Source, std::integer_sequence<int, Stage...>> {
  using S = Schedule<Model, List>;
  static_assert(packed_key<S> == Key, "a model's steps must be compiled with the flags of its target");

  template <int Index>
  static constexpr StepCode of() {
    using Here = typename S::template At<Index>;
    using Work = typename SpecializedFor<typename Here::Work, Source, Index>::Type;
    using Args = Arguments<typename Here::StepType, typename Here::Work::Tables>;
    StepCode code;
    if constexpr (!Here::Work::is_view) {
      code.whole = [](const void* arguments) {
        Status failure;
        invoke<Work>(*static_cast<const Args*>(arguments), "", failure);
        return failure;
      };
      if constexpr (has_optimized_parts<typename Here::Work>)
        code.part = [](const void* arguments, const Part& part) {
          Work::run(*static_cast<const Args*>(arguments), part);
        };
    }
    return code;
  }
  static constexpr StepCode list[] = {of<Stage>()..., {}};
};

template <class Model, class S, class Source>
constexpr int optimized_entry() {
  if constexpr (requires { Model::optimized; }) {
    for (int entry = 0; const OptimizedSteps& own : Model::optimized) {
      if (!S::problem.found() && own.key == packed_key<S> && (Source::is_fixed || !own.needs_fixed_weights))
        return entry;
      ++entry;
    }
  }
  return -1;
}

template <class Model, int Entry, int Stage, class Work, bool HasParts>
struct OptimizedElsewhere {
  static constexpr const StepCode* const* steps = Model::optimized[Entry].steps;

  static Status run(const auto& arguments) { return (*steps)[Stage].whole(&arguments); }
  static void run(const auto& arguments, const Part& part) {
    if constexpr (HasParts)
      (*steps)[Stage].part(&arguments, part);
    else
      Work::run(arguments, part);
  }
};

template <class Model, class S, class Source, int Stage, int Entry = optimized_entry<Model, S, Source>()>
struct CodeFor {
  using Planned = typename S::template At<Stage>::Work;
  using Type = OptimizedElsewhere<Model, Entry, Stage, typename SpecializedFor<Planned, Source, Stage>::Type,
                                  has_optimized_parts<Planned>>;
};
template <class Model, class S, class Source, int Stage>
struct CodeFor<Model, S, Source, Stage, -1>
    : SpecializedFor<typename S::template At<Stage>::Work, Source, Stage> {};

}  // namespace ingot::inline INGOT_ISA::detail

// Makes a built-in backend's Implementations and workloads from its planner's functions.
#pragma once

#include <utility>

#include "ingot/plans/planner.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S>
struct ViewOf;
template <auto Tensors, class... Layers>
struct ViewOf<Step<Tensors, Layers...>> {
  using S = Step<Tensors, Layers...>;
  static constexpr UnaryOptions functions[] = {function_of(rules_of<Layers>())...};
  static constexpr StepView view{S::signature.inputs,
                                 S::input_count,
                                 S::signature.outputs,
                                 S::layer_count,
                                 S::signature.first_input,
                                 S::signature.chained_input,
                                 S::traits,
                                 functions,
                                 S::signature.border};
};

template <class S>
inline constexpr const StepView& view_of = ViewOf<S>::view;

template <class P>
inline constexpr P native_planner = [] {
  P planner;
  planner.machine = native_machine;
  return planner;
}();

template <class P, class S>
struct PlanOf {
  static constexpr auto options = rules_of<typename S::template Layer<0>>();

  [[gnu::cold]] static constexpr PlanWriter write(const Measurements& measured, const TableRequest& request) {
    PlanWriter plan;
    plan.measured = measured;
    plan.request = request;
    plan_step(native_planner<P>, options, view_of<S>, plan);
    return plan;
  }
  static constexpr Plan value = write({}, {});
};

// One of a plan's tables, or its notes, with the members of `Table`.
template <class Source, int Index>
struct PlannedTable {
  static constexpr TableSpec spec = Index < 0 ? Source::value.notes : Source::value.tables[max(Index, 0)];
  using Element = WordType<spec.word>;
  static constexpr const char* name = spec.name;
  static constexpr int part = spec.part;
  static constexpr int count = spec.count;
  static constexpr int cost = spec.cost;
  static constexpr int item_elements = spec.item_words;
  static constexpr int alignment = spec.alignment;

  static constexpr int used(const Statistics& statistics) {
    return statistics.computed_channels < 0 ? count
                                            : Source::write({statistics}, {}).tables[max(Index, 0)].count;
  }
  static constexpr void fill(const OperandNumbers& numbers, const Measurements& measured, int first,
                             int items, Element* elements) {
    TableRequest request{Index, &numbers, first, items};
    request.output<Element>() = elements;
    Source::write(measured, request);
  }
};

template <class Source, int... Index>
TableList<PlannedTable<Source, Index>...> planned_tables(std::integer_sequence<int, Index...>);

// A workload that declares what its plan says. It only lacks `run`.
template <class P, class S>
struct Planned : Workload {
  using Source = PlanOf<P, S>;
  static constexpr KernelName kernel = Source::value.kernel;
  static constexpr std::size_t scratch_bytes = Source::value.scratch_bytes;
  static constexpr std::size_t state_bytes = Source::value.state_bytes;
  static constexpr int quantized_states = Source::value.quantized_states;
  static constexpr bool borrows_state = Source::value.borrows_state;
  static constexpr bool output_is_state = Source::value.output_is_state;
  static constexpr std::uint64_t in_place = Source::value.in_place;
  static constexpr Overlap overlap = Source::value.overlap;
  static constexpr std::uint64_t packed = Source::value.packed;
  static constexpr bool is_view = Source::value.is_view;
  static constexpr bool can_fail = Source::value.can_fail;
  static constexpr Division division = Source::value.division;
  using Tables =
      decltype(planned_tables<Source>(std::make_integer_sequence<int, Source::value.table_count>{}));
  using Notes = PlannedTable<Source, TableRequest::notes>;

  static constexpr Statistics summarize(std::int32_t* notes) {  // NOLINT(readability-non-const-parameter)
    return Source::write({}, {.table = TableRequest::statistics, .int32s = notes}).measured.statistics;
  }
};

// Returns whether the plan names this kernel.
template <class P, class S>
constexpr bool plans_kernel(std::string_view name) {
  return name == PlanOf<P, S>::value.kernel.data();
}

// An Implementation that decides as its planner does. It only lacks `For`.
template <class P, class Layer>
struct Claims {
  static constexpr bool folds_border = [] {
    using detail::folds_border;
    return folds_border(native_planner<P>, rules_of<Layer>());
  }();
  static constexpr Status claim(const NodeView& node) {
    using detail::claim;
    return claim(native_planner<P>, rules_of<Layer>(), node);
  }
  static constexpr bool absorbs(const NodeView* run, int length, const NodeView& next) {
    using detail::absorbs;
    return absorbs(native_planner<P>, rules_of<Layer>(), run, length, next);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

// Turns a model and a preference list into the workloads that run, in order.
#pragma once

#include <utility>

#include "ingot/core/division.hpp"
#include "ingot/graph/lower.hpp"
#include "ingot/passes/assignment.hpp"
#include "ingot/passes/fuse.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class W>
constexpr Division division_of() {
  if constexpr (Divisible<W>)
    return W::division;
  else
    return {};
}

// What every workload declares, however it derives from `Workload`.
template <class W>
concept IsWorkload = std::is_base_of_v<Workload, W> && requires { W::kernel; };

template <IsWorkload W>
inline constexpr Needs needs_of{W::scratch_bytes,    W::state_bytes,    W::in_place,      W::packed,
                                W::is_view,          W::overlap,        W::borrows_state, division_of<W>(),
                                W::quantized_states, W::output_is_state};

template <class W>
constexpr const char* kernel_name() {
  if constexpr (requires { W::kernel.data(); })
    return W::kernel.data();
  else
    return W::kernel;
}

template <class Model, class List>
struct Schedule {
  using Records = Lowered<Model>;
  using Layers = typename Model::Layers;
  using Assigned = detail::Assigned<Model, List>;
  static constexpr GraphSize size = Records::size;
  static constexpr const GraphView& graph = Records::graph;
  static constexpr const Capabilities& capabilities = AssignPass<Model, List>::capabilities;
  static constexpr const auto& assigned = result_of<AssignPass<Model, List>>;

  struct FusePass {
    struct State {
      Problem problem;
      Placement placements[size.nodes + 1] = {};
    };
    static constexpr int count = size.nodes;
    static constexpr State start() {
      if (assigned.unassigned > 0)
        return {{why_unassigned(graph, capabilities, assigned.first_unassigned), assigned.first_unassigned}};
      State state{assigned.problem};
      for (int node = 0; node < count; ++node) state.placements[node].backend = assigned.backends[node];
      return state;
    }
    static constexpr void advance(State& state, int item) {
      place_node(graph, capabilities, graph.order[item], Preferences<List>::fuses, state.placements);
    }
  };

  static constexpr Problem problem = result_of<FusePass>.problem;

  static constexpr Message message() {
    Message text = describe(problem, graph);
    if (assigned.unassigned > 0) {
      choose_backend(graph, capabilities, problem.node, [&](const char* backend, const char* reason) {
        text << "; " << backend << ": " << reason;
      });
    }
    return text;
  }

  // A model with a mistake has no steps, so that its one error has no followers.
  static constexpr auto steps = [] {
    Steps<size> result{};
    if (!problem.found()) result.collect(graph, result_of<FusePass>.placements);
    return result;
  }();
  static constexpr StepList step_list = steps.list();
  using StepIndices = std::make_integer_sequence<int, steps.count>;

  static constexpr const int* inputs_of(int step) { return steps.inputs + steps.records[step].first_input; }
  static constexpr const int* layers_of(int step) { return steps.layers + steps.records[step].first_layer; }

  static constexpr OperandNumbers numbers_of(int step, const Numbers* entries, const int* entry_of_tensor) {
    return {entries, entry_of_tensor, inputs_of(step), steps.records[step].first_output};
  }

  template <int Index>
  struct At {
    static constexpr StepRecord record = steps.records[Index];

    template <int... Position>
    static auto step_type(std::integer_sequence<int, Position...>)
        -> Step<signature_of<record.input_count, record.output_count, record.layer_count>(graph, step_list,
                                                                                          Index),
                typename Records::template Layer<layers_of(Index)[Position]>...>;

    using StepType = decltype(step_type(std::make_integer_sequence<int, record.layer_count>{}));
    using Backend = typename Preferences<List>::template Backend<record.backend>;
    using Work =
        typename Implementation<Backend, typename StepType::template Layer<0>>::template For<StepType>;
  };
};

template <class S>
struct StepNeeds {
  struct List {
    Needs of_step[S::steps.count + 1];
  };
  template <int... Index>
  static constexpr List gather(std::integer_sequence<int, Index...> /*steps*/) {
    return {{needs_of<typename S::template At<Index>::Work>..., {}}};
  }
  static constexpr List list = gather(typename S::StepIndices{});
};

}  // namespace ingot::inline INGOT_ISA::detail

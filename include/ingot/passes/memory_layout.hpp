// Decides which tensors share a buffer, how long each buffer lives, and where everything lies.
#pragma once

#include "ingot/passes/fast_region.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns the tensor that decides between a step's branches, or -1.
constexpr int condition_of(const GraphView& graph, const StepList& steps, int step) {
  const int input = graph.declarations[*steps.layers_of(step)].layer->traits.choice.condition;
  return input < 0 ? -1 : steps.inputs_of(step)[input];
}

// The caller writes the inputs at time 0, step s runs at time s + 1, and the outputs are read after that.
template <GraphSize Size>
struct Lifetimes {
  static constexpr int capacity_for(const GraphSize& size) { return size.tensors + size.nodes + 2; }
  static constexpr int capacity = capacity_for(Size);

  struct TensorUse {
    int owner = 0;    // the tensor whose memory it is; itself unless it is a view
    int last = 0;     // the last time that an owner, or a view of it, is read
    int buffer = -1;  // of an owner; -1 for constants and for values inside a step
    int step = 0;     // that computes it
    int port = -1;    // of an owner that lies in the caller's memory: its place among the inputs and outputs
    bool is_state = false;  // of its step
  };
  const Machine* machine = &native_machine;
  Array<TensorUse, Size.tensors> tensors = {};
  Array<int, Size.nodes> scratch = {};          // each step's buffer
  Array<int, Size.outputs> output_copies = {};  // the buffer that an output is copied to, or 0 for none
  Array<std::size_t, Size.nodes> state_offsets = {};
  std::size_t state_bytes = 0;
  Array<int, Size.nodes> first_quantized_state = {};
  int quantized_states = 0;
  Array<Buffer, capacity> buffers = {};
  int buffer_count = 0;

  constexpr void trace_reads(const GraphView& graph, const StepList& steps, const Needs* needs,
                             bool keep_inputs) {
    make_room(capacity_for(graph.size), tensors, scratch, output_copies, state_offsets, first_quantized_state,
              buffers);
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) tensors[tensor].owner = tensor;
    for (int index = 0; index < steps.count; ++index) {
      const StepRecord& step = steps.records[index];
      const int* inputs = steps.inputs + step.first_input;
      for (int i = needs[index].borrows_state ? 1 : 0; i < step.input_count; ++i)
        tensors[tensors[inputs[i]].owner].last = index + 1;
      if (step.length >= 0) tensors[tensors[step.length].owner].last = index + 1;
      tensors[step.first_output].step = index;
      tensors[step.first_output].is_state = needs[index].output_is_state;
      if (needs[index].is_view) tensors[step.first_output].owner = tensors[inputs[0]].owner;
    }
    for (int node = 0; node < graph.size.nodes; ++node) {
      const NodeKind kind = graph.declarations[node].kind;
      if (kind == NodeKind::output) tensors[tensors[graph.source(node, 0)].owner].last = steps.count + 1;
      if (kind == NodeKind::input && keep_inputs)
        tensors[graph.nodes[node].first_output].last = steps.count + 1;
    }
  }

  // A device runs both sides of a branch. Only later does the host see whether a failure was on the taken
  // one.
  constexpr void keep_conditions(const GraphView& graph, const StepList& steps) {
    for (int step = 0; step < steps.count; ++step) {
      if (const int condition = condition_of(graph, steps, step); condition >= 0)
        tensors[tensors[condition].owner].last = steps.count + 1;
    }
  }

  // An output that is also an input, a constant, state or an earlier output gets no port: it must be copied.
  constexpr void leave_ports_to_caller(const GraphView& graph) {
    for (int node = 0, input = 0, output = graph.size.inputs; node < graph.size.nodes; ++node) {
      const NodeKind kind = graph.declarations[node].kind;
      if (kind == NodeKind::input) tensors[graph.nodes[node].first_output].port = input++;
      if (kind != NodeKind::output) continue;
      const int owner = tensors[graph.source(node, 0)].owner;
      if (graph.producer(owner).kind == NodeKind::layer && tensors[owner].port < 0 &&
          !tensors[owner].is_state)
        tensors[owner].port = output;
      ++output;
    }
  }

  constexpr void make_buffers(const GraphView& graph, const StepList& steps, const Needs* needs) {
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
      if (graph.producer(tensor).kind == NodeKind::input && port_of(tensor) < 0) add_tensor(graph, tensor, 0);
    }
    for (int index = 0; index < steps.count; ++index) {
      const StepRecord& step = steps.records[index];
      const Needs& own = needs[index];
      const int time = index + 1;
      const int* inputs = steps.inputs + step.first_input;
      const bool in_arena = port_of(step.first_output) < 0;
      const int reused = in_arena ? reusable_buffer(graph, step, inputs, own, time) : -1;
      const int over = in_arena && reused < 0 ? overlappable_buffer(step, inputs, own, time) : -1;
      if (reused >= 0) {
        tensors[step.first_output].buffer = reused;
        buffers[reused].last = max(time, tensors[step.first_output].last);
      }
      for (int i = own.is_view || own.output_is_state || reused >= 0 || over >= 0 ? 1 : 0;
           i < step.output_count; ++i) {
        if (port_of(step.first_output + i) < 0) add_tensor(graph, step.first_output + i, time);
      }
      scratch[index] = buffer_count;
      buffers[buffer_count++] = {machine->aligned(own.scratch_bytes), time, time};
      if (over >= 0) {
        Buffer& output = add_tensor(graph, step.first_output, time);
        output.over = over;
        output.overlap = {true, machine->aligned(own.overlap.below), machine->aligned(own.overlap.above)};
      }
      state_offsets[index] = own.borrows_state ? state_offsets[tensors[inputs[0]].step] : state_bytes;
      state_bytes += machine->aligned(own.state_bytes);
      first_quantized_state[index] = std::exchange(quantized_states, quantized_states + own.quantized_states);
    }
  }

  // An output that is an input's memory would change with that input, so each run ends by copying it.
  constexpr void copy_passed_inputs(const GraphView& graph, int end_time) {
    for (int node = 0, output = 0; node < graph.size.nodes; ++node) {
      if (graph.declarations[node].kind != NodeKind::output) continue;
      const int owner = tensors[graph.source(node, 0)].owner;
      if (graph.producer(owner).kind == NodeKind::input) {
        output_copies[output] = buffer_count;
        buffers[buffer_count++] = {machine->aligned(graph.tensors[owner].bytes()), end_time, end_time};
      }
      ++output;
    }
  }

  [[nodiscard]] constexpr int buffer_of(int tensor) const { return tensors[tensors[tensor].owner].buffer; }
  [[nodiscard]] constexpr int port_of(int tensor) const { return tensors[tensors[tensor].owner].port; }

 private:
  constexpr Buffer& add_tensor(const GraphView& graph, int tensor, int time) {
    tensors[tensor].buffer = buffer_count;
    return buffers[buffer_count++] = {machine->aligned(graph.tensors[tensor].bytes()), time,
                                      max(time, tensors[tensor].last)};
  }

  // Input 0's buffer, if it dies in this step and is no other input's.
  [[nodiscard]] constexpr int overlappable_buffer(const StepRecord& step, const int* inputs,
                                                  const Needs& needs, int time) const {
    const int buffer = needs.overlap.allowed ? buffer_of(inputs[0]) : -1;
    if (buffer < 0 || buffers[buffer].last != time) return -1;
    for (int other = 1; other < step.input_count; ++other) {
      if (buffer_of(inputs[other]) == buffer) return -1;
    }
    return buffer;
  }

  // An input's buffer that dies in this step, and that the step reads only where it allows overwriting.
  [[nodiscard]] constexpr int reusable_buffer(const GraphView& graph, const StepRecord& step,
                                              const int* inputs, const Needs& needs, int time) const {
    for (int i = 0; needs.in_place != 0 && i < step.input_count; ++i) {
      const int buffer = buffer_of(inputs[i]);
      if (!Needs::has(needs.in_place, i) || buffer < 0 || buffers[buffer].last != time) continue;
      bool safe = graph.tensors[inputs[i]].bytes() == graph.tensors[step.first_output].bytes();
      for (int other = 0; other < step.input_count; ++other) {
        safe = safe && (buffer_of(inputs[other]) != buffer || Needs::has(needs.in_place, other));
      }
      if (safe) return buffer;
    }
    return -1;
  }
};

struct BufferPlace {
  std::size_t offset = 0;
  bool is_fast = false;
};

template <class S, bool KeepInputs, bool CallerBuffers = false, std::size_t FastBytes = 0,
          bool UsesDevice = false>
struct MemoryLayout {
  using Lives = Lifetimes<S::size>;
  static constexpr const Needs* needs = StepNeeds<S>::list.of_step;

  static constexpr Lives traced = [] {
    Lives result{};
    if (!S::problem.found()) result.trace_reads(S::graph, S::step_list, needs, KeepInputs);
    if (UsesDevice) result.keep_conditions(S::graph, S::step_list);
    if (CallerBuffers && !S::problem.found()) result.leave_ports_to_caller(S::graph);
    return result;
  }();
  static constexpr Lives lives = [] {
    Lives result = traced;
    if (!S::problem.found()) result.make_buffers(S::graph, S::step_list, needs);
    if (KeepInputs && !CallerBuffers && !S::problem.found())
      result.copy_passed_inputs(S::graph, S::steps.count + 1);
    return result;
  }();

  static constexpr Pressure<Lives::capacity> pressure{lives.buffers, lives.buffer_count};

  using Search = PlanSearch<Lives::capacity>;
  template <class Set, int Round = Search::rounds>
  struct After {
    static constexpr Search search = [] {
      if constexpr (Round == 0)
        return Search::start(Set::buffers, Set::count,
                             Pressure<Lives::capacity>(Set::buffers, Set::count).peak);
      else
        return After<Set, Round - 1>::search.next(Set::buffers, Set::count, Set::alignment);
    }();
  };

  static constexpr bool has_fast_region = FastBytes > 0 && !S::problem.found();
  struct All {
    static constexpr const Buffer* buffers = lives.buffers;
    static constexpr int count = lives.buffer_count;
    static constexpr unsigned alignment = tensor_alignment;
  };
  struct Busiest : All {
    static constexpr auto subset = busiest_buffers<Lives::capacity>(S::graph, S::step_list, lives, FastBytes);
    static constexpr const Buffer* buffers = subset.buffers;
  };
  struct Slow : All {
    static constexpr auto subset =
        slow_buffers(lives, Busiest::subset, After<Busiest>::search.best, FastBytes);
    static constexpr const Buffer* buffers = subset.buffers;
  };
  static constexpr auto plan = After<std::conditional_t<has_fast_region, Slow, All>>::search.best;

  static constexpr MemoryPlan<0> device_plan{};

  static constexpr BufferPlace place_of(int buffer) {
    if constexpr (has_fast_region) {
      if (Slow::buffers[buffer].bytes < lives.buffers[buffer].bytes)
        return {After<Busiest>::search.best.offsets[buffer], true};
    }
    return {plan.offsets[buffer]};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

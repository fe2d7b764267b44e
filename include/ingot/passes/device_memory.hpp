// Plans two arenas for a network with steps on a device. Each side holds only the tensors that it touches.
#pragma once

#include "ingot/core/border_copy.hpp"
#include "ingot/passes/memory_layout.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr Machine device_machine{.alignment = device_alignment};

// Which side touches which tensor.
template <GraphSize Size>
struct Sides {
  static constexpr int capacity = max(Lifetimes<Size>::capacity, any_size);

  Array<bool, Size.nodes> on_device = {};       // by step
  Array<bool, Size.tensors> read_on_host = {};  // by owner
  // There the ports and the state are tensors like any other, and the host's steps take no room.
  Lifetimes<Size> device{&device_machine};

  constexpr Sides(const GraphView& graph, const StepList& steps, const Needs* needs, auto is_on_device) {
    Array<Needs, Size.nodes> there = {};
    make_room(graph.size.nodes, on_device, there);
    make_room(graph.size.tensors, read_on_host);
    for (int step = 0; step < steps.count; ++step) {
      on_device[step] = is_on_device(step);
      there[step] = on_device[step] ? needs[step] : Needs{.is_view = needs[step].is_view};
    }
    device.trace_reads(graph, steps, &there[0], false);
    device.keep_conditions(graph, steps);
    device.make_buffers(graph, steps, &there[0]);
    for (int step = 0; step < steps.count; ++step) {
      if (!on_device[step]) each_read(steps, needs, step, [&](int tensor) { read_on_host[tensor] = true; });
      if (const int condition = condition_of(graph, steps, step); condition >= 0)
        read_on_host[owner_of(condition)] = true;
    }
  }

  [[nodiscard]] constexpr int owner_of(int tensor) const { return device.tensors[tensor].owner; }

  // Calls `visit` with the owner of each tensor that a step reads, unless that is a constant.
  constexpr void each_read(const StepList& steps, const Needs* needs, int step, auto visit) const {
    const StepRecord& record = steps.records[step];
    for (int i = 0; i <= record.input_count && !needs[step].is_view; ++i) {
      const int tensor = i < record.input_count ? steps.inputs_of(step)[i] : record.length;
      if (tensor >= 0 && device.buffer_of(tensor) >= 0) visit(owner_of(tensor));
    }
  }

  [[nodiscard]] constexpr BufferSubset<capacity> device_buffers(const GraphView& graph, const StepList& steps,
                                                                const Needs* needs) const {
    return touched(graph, steps, needs, device, [&](int step) { return on_device[step]; }, false);
  }

  // A hook may want every step's outputs on the host.
  [[nodiscard]] constexpr BufferSubset<capacity> host_buffers(const GraphView& graph, const StepList& steps,
                                                              const Needs* needs, const Lifetimes<Size>& host,
                                                              bool shows_outputs) const {
    return touched(
        graph, steps, needs, host, [&](int step) { return !on_device[step]; }, true, shows_outputs);
  }

 private:
  [[nodiscard]] constexpr BufferSubset<capacity> touched(const GraphView& graph, const StepList& steps,
                                                         const Needs* needs, const Lifetimes<Size>& lives,
                                                         auto runs_here, bool is_host,
                                                         bool has_all_outputs = false) const {
    const int room = Lifetimes<Size>::capacity_for(graph.size);
    Array<bool, capacity> is_touched = {};
    make_room(room, is_touched);
    const auto touch = [&](int tensor) {
      if (lives.buffer_of(tensor) >= 0) is_touched[lives.buffer_of(tensor)] = true;
    };
    for (int step = 0; step < steps.count; ++step) {
      const StepRecord& record = steps.records[step];
      const bool writes = (runs_here(step) || has_all_outputs) && !needs[step].is_view;
      for (int i = 0; writes && i < record.output_count; ++i) touch(record.first_output + i);
      if (runs_here(step)) each_read(steps, needs, step, touch);
      is_touched[lives.scratch[step]] = runs_here(step);
    }
    for (int tensor = 0; is_host && tensor < graph.size.tensors; ++tensor) {
      if (read_on_host[tensor] || graph.producer(tensor).kind == NodeKind::input) touch(tensor);
    }
    for (int port = 0; is_host && port < graph.size.outputs; ++port) {
      touch(graph.output_tensor(port));
      if (lives.output_copies[port] > 0) is_touched[lives.output_copies[port]] = true;
    }
    return {&lives.buffers[0], lives.buffer_count, room, [&](int buffer) { return is_touched[buffer]; }};
  }
};

// Its `plan` is the host's.
template <class S, class Device, bool KeepInputs, bool CallerBuffers, bool ShowsOutputs>
struct LayoutWithDevice : MemoryLayout<S, KeepInputs, CallerBuffers, 0, true> {
  using Base = MemoryLayout<S, KeepInputs, CallerBuffers, 0, true>;
  static constexpr Sides<S::size> sides{S::graph, S::step_list, Base::needs,
                                        [](int step) { return Device::template runs<S>(step); }};

  struct OnHost : Base::All {
    static constexpr auto subset =
        sides.host_buffers(S::graph, S::step_list, Base::needs, Base::lives, ShowsOutputs);
    static constexpr const Buffer* buffers = subset.buffers;
  };
  struct OnDevice {
    static constexpr auto subset = sides.device_buffers(S::graph, S::step_list, Base::needs);
    static constexpr const Buffer* buffers = subset.buffers;
    static constexpr int count = sides.device.buffer_count;
    static constexpr unsigned alignment = device_alignment;
  };
  static constexpr auto plan = Base::template After<OnHost>::search.best;
  static constexpr auto device_plan = Base::template After<OnDevice>::search.best;

  static constexpr BufferPlace place_of(int buffer) { return {plan.offsets[buffer]}; }
};

}  // namespace ingot::inline INGOT_ISA::detail

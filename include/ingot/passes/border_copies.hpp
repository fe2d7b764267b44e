// Finds the tensors that must cross between the host and a device. They cross only before and after a
// run of the device's steps, so that the host waits once for each run.
#pragma once

#include "ingot/core/border_copy.hpp"
#include "ingot/passes/memory_layout.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class Backend>
concept HasDevice = requires { typename Backend::Session; };

struct NoSession {};

template <class... Listed>
struct FirstSession {
  using Type = NoSession;
};
template <class First, class... Rest>
struct FirstSession<First, Rest...> : FirstSession<Rest...> {};
template <HasDevice First, class... Rest>
struct FirstSession<First, Rest...> {
  using Type = typename First::Session;
};

template <class List>
struct DeviceOf;

template <class... Entries>
struct DeviceOf<Backends<Entries...>> {
  using Session = typename FirstSession<typename EntryOf<Entries>::Backend...>::Type;
  static constexpr bool entries[sizeof...(Entries) + 1] = {HasDevice<typename EntryOf<Entries>::Backend>...,
                                                           false};

  template <class S>
  static constexpr bool runs(int step) {
    return step >= 0 && step < S::steps.count && entries[S::steps.records[step].backend];
  }

  template <class S>
  static constexpr bool is_used() {
    bool used = false;
    if constexpr (!std::is_same_v<Session, NoSession>) {
      for (int step = 0; step < S::steps.count; ++step) used = used || runs<S>(step);
    }
    return used;
  }
};

template <GraphSize Size>
struct BorderCopies {
  Array<BorderCopy, Size.tensors + Size.outputs> copies = {};
  std::size_t size = 0;

  // `on_device(step)` says where a step runs, and `offsets` are those of the buffers.
  constexpr BorderCopies(const GraphView& graph, const StepList& steps, const Needs* needs,
                         const Lifetimes<Size>& lives, const std::size_t* offsets, auto on_device) {
    Array<bool, Size.tensors> read_on_host = {};
    Array<bool, Size.tensors> uploaded = {};
    make_room(graph.size.tensors + graph.size.outputs, copies, read_on_host, uploaded);

    const auto owner_of = [&](int tensor) { return lives.tensors[tensor].owner; };
    // Calls `visit` with the owner of each input of a step that lies in the arena.
    const auto each_read = [&](int step, auto visit) {
      for (int i = 0; i < steps.records[step].input_count && !needs[step].is_view; ++i) {
        if (lives.buffer_of(steps.inputs_of(step)[i]) >= 0) visit(owner_of(steps.inputs_of(step)[i]));
      }
    };
    const auto add = [&](bool to_device, int step, int tensor, int port) {
      copies[size++] = {to_device,
                        step,
                        graph.producer(tensor).name,
                        graph.tensors[tensor],
                        offsets[lives.buffer_of(tensor)],
                        port,
                        read_on_host[tensor]};
    };
    const auto download = [&](int step, int tensor) {
      const std::size_t before = size;
      for (int port = 0; port < graph.size.outputs; ++port) {
        if (owner_of(graph.output_tensor(port)) == tensor) add(false, step, tensor, port);
      }
      if (size == before && read_on_host[tensor]) add(false, step, tensor, -1);
    };

    for (int step = 0; step < steps.count; ++step) {
      if (!on_device(step)) each_read(step, [&](int tensor) { read_on_host[tensor] = true; });
    }
    for (int step = 0, first = 0; step < steps.count; ++step) {
      if (!on_device(step)) {
        first = step + 1;
        continue;
      }
      each_read(step, [&](int tensor) {
        if (!std::exchange(uploaded[tensor], true)) add(true, first, tensor, input_port(graph, tensor));
      });
      const StepRecord& record = steps.records[step];
      for (int i = 0; i < record.output_count; ++i) uploaded[record.first_output + i] = true;
      if (step + 1 < steps.count && on_device(step + 1)) continue;
      for (int each = first; each <= step; ++each) {
        for (int i = 0; i < steps.records[each].output_count && !needs[each].is_view; ++i)
          download(step, steps.records[each].first_output + i);
      }
    }
  }

 private:
  // Returns which of the graph's inputs the tensor is, or -1.
  static constexpr int input_port(const GraphView& graph, int tensor) {
    if (graph.producer(tensor).kind != NodeKind::input) return -1;
    int port = 0;
    for (int node = 0; node < graph.uses[tensor].producer; ++node)
      port += graph.declarations[node].kind == NodeKind::input ? 1 : 0;
    return port;
  }
};

template <class S, class Layout, class Device>
inline constexpr BorderCopies<S::size> border_copies_of{
    S::graph,      S::step_list,         Layout::needs,
    Layout::lives, Layout::plan.offsets, [](int step) { return Device::template runs<S>(step); }};

}  // namespace ingot::inline INGOT_ISA::detail

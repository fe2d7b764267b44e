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

template <class S, class Layout, class Device>
struct BorderCopies {
  static constexpr int owner_of(int tensor) { return Layout::lives.tensors[tensor].owner; }

  struct List {
    BorderCopy copies[S::size.tensors + S::size.outputs + 1];
    std::size_t size = 0;
    bool read_on_host[S::size.tensors + 1] = {};
    bool on_device[S::size.tensors + 1] = {};

    // Calls `visit` with the owner of each input of a step that lies in the arena.
    static constexpr void each_read(int step, auto visit) {
      for (int i = 0; i < S::steps.records[step].input_count && !Layout::needs[step].is_view; ++i) {
        if (Layout::lives.buffer_of(S::inputs_of(step)[i]) >= 0) visit(owner_of(S::inputs_of(step)[i]));
      }
    }

    constexpr void add(bool to_device, int step, int tensor, int port) {
      copies[size++] = {to_device,
                        step,
                        S::graph.producer(tensor).name,
                        S::graph.tensors[tensor],
                        Layout::plan.offsets[Layout::lives.buffer_of(tensor)],
                        port,
                        read_on_host[tensor]};
    }

    constexpr void upload(int step, int tensor) {
      if (std::exchange(on_device[tensor], true)) return;
      int port = S::size.inputs - 1;
      while (port >= 0 && S::Records::input_tensor(port) != tensor) --port;
      add(true, step, tensor, port);
    }

    constexpr void download(int step, int tensor) {
      const std::size_t before = size;
      for (int port = 0; port < S::size.outputs; ++port) {
        if (owner_of(S::Records::output_tensor(port)) == tensor) add(false, step, tensor, port);
      }
      if (size == before && read_on_host[tensor]) add(false, step, tensor, -1);
    }

    constexpr void add_run(int first, int last) {
      for (int step = first; step <= last; ++step) {
        each_read(step, [&](int tensor) { upload(first, tensor); });
        const StepRecord& record = S::steps.records[step];
        for (int i = 0; i < record.output_count; ++i) on_device[record.first_output + i] = true;
      }
      for (int step = first; step <= last; ++step) {
        const StepRecord& record = S::steps.records[step];
        for (int i = 0; i < record.output_count && !Layout::needs[step].is_view; ++i)
          download(last, record.first_output + i);
      }
    }
  };

  static constexpr List list = [] {
    List result{};
    for (int step = 0; step < S::steps.count; ++step) {
      if (!Device::template runs<S>(step))
        List::each_read(step, [&](int tensor) { result.read_on_host[tensor] = true; });
    }
    for (int step = 0, first = 0; step < S::steps.count; ++step) {
      if (!Device::template runs<S>(step))
        first = step + 1;
      else if (!Device::template runs<S>(step + 1))
        result.add_run(first, step);
    }
    return result;
  }();
};

}  // namespace ingot::inline INGOT_ISA::detail

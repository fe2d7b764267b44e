// Finds the tensors that must cross between the host and a device. They cross only before and after a
// run of the device's steps, so that the host waits once for each run.
#pragma once

#include "ingot/core/border_copy.hpp"
#include "ingot/passes/device_memory.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <GraphSize Size>
struct BorderCopies {
  Array<BorderCopy, Size.tensors + Size.outputs> copies = {};
  std::size_t size = 0;

  // `offsets` are those of the device's buffers.
  constexpr BorderCopies(const GraphView& graph, const StepList& steps, const Needs* needs,
                         const Sides<Size>& sides, const std::size_t* offsets) {
    Array<bool, Size.tensors> uploaded = {};
    make_room(graph.size.tensors + graph.size.outputs, copies, uploaded);

    const auto add = [&](bool to_device, int step, int tensor, int port) {
      copies[size++] = {to_device,
                        step,
                        graph.producer(tensor).name,
                        graph.tensors[tensor],
                        offsets[sides.device.buffer_of(tensor)],
                        port,
                        sides.read_on_host[tensor],
                        tensor};
    };
    const auto download = [&](int step, int tensor) {
      const std::size_t before = size;
      for (int port = 0; port < graph.size.outputs; ++port) {
        if (sides.owner_of(graph.output_tensor(port)) == tensor) add(false, step, tensor, port);
      }
      if (size == before && sides.read_on_host[tensor]) add(false, step, tensor, -1);
    };

    for (int step = 0, first = 0; step < steps.count; ++step) {
      if (!sides.on_device[step]) {
        first = step + 1;
        continue;
      }
      sides.each_read(steps, needs, step, [&](int tensor) {
        if (!std::exchange(uploaded[tensor], true)) add(true, first, tensor, input_port(graph, tensor));
      });
      const StepRecord& record = steps.records[step];
      for (int i = 0; i < record.output_count; ++i) uploaded[record.first_output + i] = true;
      if (sides.on_device[step + 1]) continue;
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

template <class S, class Layout>
inline constexpr BorderCopies<S::size> border_copies_of{S::graph, S::step_list, Layout::needs, Layout::sides,
                                                        Layout::device_plan.offsets};

}  // namespace ingot::inline INGOT_ISA::detail

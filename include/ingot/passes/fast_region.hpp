// Shares a plan's buffers between a fast region of a given size and the arena.
#pragma once

#include <algorithm>

#include "ingot/passes/plan_memory.hpp"
#include "ingot/passes/schedule.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <int Capacity>
struct BufferSubset {
  Array<Buffer, Capacity> buffers = {};  // those that are left out have no bytes

  BufferSubset() = default;
  constexpr BufferSubset(const Buffer* all, int count, int capacity, auto is_member) {
    make_room(capacity, buffers);
    for (int i = 0; i < count; ++i) {
      buffers[i] = is_member(i) ? all[i] : Buffer{0, all[i].first, all[i].last};
      if (buffers[i].over >= 0 && !is_member(all[i].over)) buffers[i].over = -1;
    }
  }
};

// Returns the buffers that are used most for each of their bytes, as far as they fit beside each other. A
// layer that multiplies reads its scratch for each product, or its input if it has none.
template <int Capacity>
constexpr BufferSubset<Capacity> busiest_buffers(const GraphView& graph, const StepList& steps,
                                                 const auto& lives, std::size_t room,
                                                 int capacity = Capacity) {
  Array<std::uint64_t, Capacity> uses = {};
  Array<std::size_t, Capacity> taken = {};  // by time
  Array<int, Capacity> order = {};
  Array<int, Capacity> is_chosen = {};
  make_room(capacity, uses, taken, order, is_chosen);
  const Buffer* const all = lives.buffers;
  for (int index = 0; index < steps.count; ++index) {
    const StepRecord& step = steps.records[index];
    const auto touch = [&](int tensor) {
      if (const int buffer = lives.buffer_of(tensor); buffer >= 0) uses[buffer] += all[buffer].bytes;
    };
    for (int i = 0; i < step.input_count; ++i) touch(steps.inputs_of(index)[i]);
    for (int i = 0; i < step.output_count; ++i) touch(step.first_output + i);
    const int scratch = lives.scratch[index];
    const int operands =
        all[scratch].bytes > 0 || step.input_count == 0 ? scratch : lives.buffer_of(*steps.inputs_of(index));
    uses[scratch] += 2 * all[scratch].bytes;
    for (int i = 0; operands >= 0 && i < step.layer_count; ++i)
      uses[operands] += graph.macs(steps.layers_of(index)[i]);
  }
  for (int i = 0; i < lives.buffer_count; ++i) {
    order[i] = i;
    uses[i] /= max<std::size_t>(all[i].bytes, 1);
  }
  std::sort(&order[0], &order[lives.buffer_count],
            [&](int a, int b) { return uses[a] != uses[b] ? uses[a] > uses[b] : a < b; });

  Array<int, Capacity> overlapped_by = {};  // a buffer + 1
  make_room(capacity, overlapped_by);
  for (int i = 0; i < lives.buffer_count; ++i) {
    if (all[i].over >= 0) overlapped_by[all[i].over] = i + 1;
  }
  for (int place = 0; place < lives.buffer_count; ++place) {
    const int index = order[place];
    const Buffer& own = all[index];
    const auto bytes_at = [&](int time) {
      const int next = overlapped_by[index] - 1;
      if (time == own.first && own.over >= 0 && is_chosen[own.over] != 0)
        return own.bytes - Pressure<Capacity>::most_shared(all[own.over].bytes, own);
      return own.bytes - (time == own.last && next >= 0 && is_chosen[next] != 0
                              ? Pressure<Capacity>::most_shared(own.bytes, all[next])
                              : 0);
    };
    bool fits = true;
    for (int time = own.first; fits && time <= own.last; ++time) fits = taken[time] + bytes_at(time) <= room;
    for (int time = own.first; fits && time <= own.last; ++time) taken[time] += bytes_at(time);
    is_chosen[index] = fits ? 1 : 0;
  }
  return {all, lives.buffer_count, capacity, [&](int i) { return is_chosen[i] != 0; }};
}

// Gaps may push a chosen buffer past the end of the region. It then joins those that were not chosen.
template <int Capacity>
constexpr BufferSubset<Capacity> slow_buffers(const auto& lives, const BufferSubset<Capacity>& chosen,
                                              const MemoryPlan<Capacity>& fast, std::size_t room,
                                              int capacity = Capacity) {
  return {lives.buffers, lives.buffer_count, capacity, [&](int i) {
            return lives.buffers[i].bytes > 0 &&
                   (chosen.buffers[i].bytes == 0 || fast.offsets[i] + lives.buffers[i].bytes > room);
          }};
}

}  // namespace ingot::inline INGOT_ISA::detail

// Places buffers with known lifetimes in one arena, in time linear in their number.
#pragma once

#include <climits>
#include <cstddef>

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Alive from time `first` to time `last`, both included.
struct Buffer {
  std::size_t bytes = 0;
  int first = 0;
  int last = 0;
};

template <int Capacity>
struct MemoryPlan {
  std::size_t bytes = 0;
  std::size_t offsets[Capacity + 2] = {};
};

// Sweeps through time. A buffer takes the tightest gap, at the side whose neighbour lives longer, so
// that the gaps which open later join up. The arena's ends live for ever, so the tensors of a chain
// alternate between them, which is optimal if `ceiling` is the peak. When no gap fits, the arena grows.
// Buffers come in order of `first`, and times are below Capacity.
template <int Capacity>
class Planner {
 public:
  static constexpr MemoryPlan<Capacity> plan(const Buffer* buffers, int count, std::size_t ceiling) {
    Planner planner(ceiling);
    int ending_at[Capacity + 1] = {};  // lists of buffer + 1, linked by `also_ending`
    int also_ending[Capacity + 1] = {};
    int time = 0;
    for (int buffer = 0; buffer < count; ++buffer) {
      for (; time < buffers[buffer].first; ++time) {
        for (int ended = ending_at[time]; ended != 0; ended = also_ending[ended - 1])
          planner.release(ended - 1);
      }
      if (buffers[buffer].bytes == 0) continue;
      planner.place(buffer, buffers[buffer]);
      also_ending[buffer] = ending_at[buffers[buffer].last];
      ending_at[buffers[buffer].last] = buffer + 1;
    }
    MemoryPlan<Capacity> result{planner.blocks_[roof].begin};
    for (int buffer = 0; buffer < count; ++buffer) result.offsets[buffer] = planner.blocks_[buffer].begin;
    return result;
  }

 private:
  // Live blocks are linked in order of address. A gap is known by the block below it.
  struct Block {
    std::size_t begin = 0;
    std::size_t end = 0;
    int last = 0;
    int below = 0;
    int above = 0;
    bool live = false;
    bool listed = false;
  };
  static constexpr int floor = Capacity;
  static constexpr int roof = Capacity + 1;
  static constexpr int gaps_tried = 24;

  constexpr explicit Planner(std::size_t ceiling) {
    blocks_[floor] = {0, 0, INT_MAX, floor, roof, true};
    blocks_[roof] = {ceiling, ceiling, INT_MAX, floor, roof, true};
    list(floor);
  }

  [[nodiscard]] constexpr std::size_t gap(int block) const {
    return blocks_[block].live ? blocks_[blocks_[block].above].begin - blocks_[block].end : 0;
  }

  constexpr void list(int block) {
    if (!blocks_[block].listed) gaps_[gap_count_++] = block;
    blocks_[block].listed = true;
  }

  // The block below the tightest of the newest gaps, or -1. Drops the gaps that have closed.
  constexpr int find_gap(std::size_t bytes) {
    int best = -1;
    std::size_t best_size = 0;
    for (int i = gap_count_ - 1, tried = 0; i >= 0 && tried < gaps_tried; --i) {
      const std::size_t size = gap(gaps_[i]);
      if (size == 0) {
        blocks_[gaps_[i]].listed = false;
        gaps_[i] = gaps_[--gap_count_];
      } else if (++tried; size >= bytes && (best < 0 || size < best_size)) {
        best = gaps_[i];
        best_size = size;
      }
    }
    return best;
  }

  constexpr void place(int block, const Buffer& buffer) {
    int below = find_gap(buffer.bytes);
    if (below < 0) {
      below = blocks_[roof].below;
      blocks_[roof].begin = max(blocks_[roof].begin, blocks_[below].end + buffer.bytes);
    }
    const int above = blocks_[below].above;
    const bool at_top = blocks_[above].last > blocks_[below].last;
    const std::size_t begin = at_top ? blocks_[above].begin - buffer.bytes : blocks_[below].end;
    blocks_[block] = {begin, begin + buffer.bytes, buffer.last, below, above, true};
    blocks_[below].above = blocks_[above].below = block;
    list(block);
  }

  constexpr void release(int block) {
    Block& released = blocks_[block];
    released.live = false;
    blocks_[released.below].above = released.above;
    blocks_[released.above].below = released.below;
    list(released.below);
  }

  Block blocks_[Capacity + 2] = {};
  int gaps_[Capacity + 2] = {};
  int gap_count_ = 0;
};

// The bytes that are alive at each time. No plan is smaller than their peak.
template <int Capacity>
struct Pressure {
  std::size_t at[Capacity + 1] = {};
  std::size_t peak = 0;

  constexpr Pressure(const Buffer* buffers, int count) {
    for (int buffer = 0; buffer < count; ++buffer) {
      at[buffers[buffer].first] += buffers[buffer].bytes;
      at[buffers[buffer].last + 1] -= buffers[buffer].bytes;
    }
    for (int time = 0; time < Capacity; ++time) {
      peak = max(peak, at[time]);
      at[time + 1] += at[time];
    }
  }
};

// Tries ceilings between the peak and the best plan so far. Each try is a constant expression of its own.
template <int Capacity>
constexpr MemoryPlan<Capacity> improve_plan(const MemoryPlan<Capacity>& best, const Buffer* buffers,
                                            int count, std::size_t ceiling) {
  if (best.bytes <= ceiling) return best;
  const auto other = Planner<Capacity>::plan(buffers, count, ceiling);
  return other.bytes < best.bytes ? other : best;
}

}  // namespace ingot::inline INGOT_ISA::detail

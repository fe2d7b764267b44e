// Places buffers with known lifetimes in one arena, in time linear in their number.
#pragma once

#include <climits>
#include <cstddef>

#include "ingot/core/overlap.hpp"
#include "ingot/graph/array.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Alive from time `first` to time `last`, both included.
struct Buffer {
  std::size_t bytes = 0;
  int first = 0;
  int last = 0;
  // A buffer that ends at `first`, and that this one may overlap. No buffer that starts then may follow.
  int over = -1;
  Overlap overlap{};
};

template <int Capacity>
struct MemoryPlan {
  std::size_t bytes = 0;
  Array<std::size_t, Capacity> offsets = {};
};

// Sweeps through time. A buffer takes the tightest gap, at the side whose neighbour lives longer, so
// that the gaps which open later join up. The arena's ends live for ever, so the tensors of a chain
// alternate between them, which is optimal if `ceiling` is the peak. When no gap fits, the arena grows.
// Buffers come in order of `first`. There are at most `capacity` of them, and times are below that too.
template <int Capacity>
class ArenaPlanner {
 public:
  static constexpr MemoryPlan<Capacity> plan(const Buffer* buffers, int count, std::size_t ceiling,
                                             int capacity = Capacity) {
    ArenaPlanner planner(ceiling, capacity);
    Array<int, Capacity> ending_at = {};  // lists of buffer + 1, linked by `also_ending`
    Array<int, Capacity> also_ending = {};
    MemoryPlan<Capacity> result;
    make_room(capacity, ending_at, also_ending, result.offsets);
    int time = 0;
    for (int buffer = 0; buffer < count; ++buffer) {
      for (; time < buffers[buffer].first; ++time) {
        for (int ended = ending_at[time]; ended != 0; ended = also_ending[ended - 1])
          planner.release(ended - 1);
      }
      if (buffers[buffer].bytes == 0) continue;
      if (!planner.place_over(buffer, buffers[buffer])) planner.place(buffer, buffers[buffer]);
      also_ending[buffer] = ending_at[buffers[buffer].last];
      ending_at[buffers[buffer].last] = buffer + 1;
    }
    result.bytes = planner.blocks_[planner.roof_].begin;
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
  static constexpr int gaps_tried = 24;

  constexpr ArenaPlanner(std::size_t ceiling, int capacity) : roof_(capacity + 1) {
    const int floor = capacity;
    make_room(capacity, blocks_, gaps_);
    blocks_[floor] = {0, 0, INT_MAX, floor, roof_, true};
    blocks_[roof_] = {ceiling, ceiling, INT_MAX, floor, roof_, true};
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
      below = blocks_[roof_].below;
      blocks_[roof_].begin = max(blocks_[roof_].begin, blocks_[below].end + buffer.bytes);
    }
    const int above = blocks_[below].above;
    const bool at_top = blocks_[above].last > blocks_[below].last;
    link(block, buffer, below, at_top);
  }

  // Takes one end of the space that the overlapped buffer leaves. The arena grows for that only if
  // no gap fits.
  constexpr bool place_over(int block, const Buffer& buffer) {
    if (buffer.over < 0) return false;
    const Block old = blocks_[buffer.over];
    const Block& below = blocks_[old.below];
    Block& above = blocks_[old.above];
    const std::size_t top_needed = min(old.begin + buffer.overlap.above, old.end) + buffer.bytes;
    const bool bottom_fits = below.end + min(buffer.overlap.below, buffer.bytes) <= old.begin &&
                             below.end + buffer.bytes <= above.begin;
    if (!bottom_fits && top_needed > above.begin) {
      if (old.above != roof_ || find_gap(buffer.bytes) >= 0) return false;
      above.begin = top_needed;
    }
    release(buffer.over);
    link(block, buffer, old.below, !bottom_fits || (top_needed <= above.begin && above.last > below.last));
    return true;
  }

  constexpr void link(int block, const Buffer& buffer, int below, bool at_top) {
    const int above = blocks_[below].above;
    const std::size_t begin = at_top ? blocks_[above].begin - buffer.bytes : blocks_[below].end;
    blocks_[block] = {begin, begin + buffer.bytes, buffer.last, below, above, true};
    blocks_[below].above = blocks_[above].below = block;
    list(block);
  }

  constexpr void release(int block) {
    Block& released = blocks_[block];
    if (!released.live) return;
    released.live = false;
    blocks_[released.below].above = released.above;
    blocks_[released.above].below = released.below;
    list(released.below);
  }

  int roof_;  // the block above all others
  Array<Block, Capacity> blocks_ = {};
  Array<int, Capacity> gaps_ = {};
  int gap_count_ = 0;
};

// The bytes that are alive at each time. No plan is smaller than their peak.
template <int Capacity>
struct Pressure {
  Array<std::size_t, Capacity> at = {};
  std::size_t peak = 0;

  constexpr Pressure(const Buffer* buffers, int count, int capacity = Capacity) {
    make_room(capacity, at);
    for (int buffer = 0; buffer < count; ++buffer) {
      at[buffers[buffer].first] += buffers[buffer].bytes;
      at[buffers[buffer].last + 1] -= buffers[buffer].bytes;
      if (buffers[buffer].over < 0) continue;
      const std::size_t shared = most_shared(buffers[buffers[buffer].over].bytes, buffers[buffer]);
      at[buffers[buffer].first] -= shared;
      at[buffers[buffer].first + 1] += shared;
    }
    for (int time = 0; time < capacity; ++time) {
      peak = max(peak, at[time]);
      at[time + 1] += at[time];
    }
  }

  static constexpr std::size_t most_shared(std::size_t input, const Buffer& output) {
    const std::size_t apart = input + output.bytes;
    const std::size_t forward = max(output.bytes, output.overlap.below + input);
    const std::size_t backward = max(input, output.overlap.above + output.bytes);
    return apart - min(apart, min(forward, backward));
  }
};

// The first plan aims at the peak. Where it needs more, each round halves the range of ceilings between
// the two. A round is a constant expression of its own.
template <int Capacity>
struct PlanSearch {
  static constexpr int rounds = 8;
  MemoryPlan<Capacity> best;
  std::size_t too_low = 0;
  int capacity = Capacity;

  static constexpr PlanSearch start(const Buffer* buffers, int count, std::size_t peak,
                                    int capacity = Capacity) {
    return {ArenaPlanner<Capacity>::plan(buffers, count, peak, capacity), peak, capacity};
  }

  [[nodiscard]] constexpr PlanSearch next(const Buffer* buffers, int count,
                                          std::size_t alignment = tensor_alignment) const {
    const auto ceiling = round_up<std::size_t>((too_low + best.bytes) / 2, alignment);
    if (ceiling >= best.bytes) return *this;
    const auto other = ArenaPlanner<Capacity>::plan(buffers, count, ceiling, capacity);
    return {other.bytes < best.bytes ? other : best, other.bytes > ceiling ? ceiling : too_low, capacity};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

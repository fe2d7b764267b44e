// Decides which neighbouring steps run as a pipeline, a few rows at a time, and how threads share a step.
#pragma once

#include <numeric>

#include "ingot/passes/schedule.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr int max_stages = 12;

enum class Objective : std::uint8_t { no_pipelines, speed, memory };

// Small cores have no cache that a pipeline would gain from.
constexpr Objective objective_for(const Machine& machine, bool fuses, bool row_by_row) {
  if (fuses && row_by_row) return Objective::memory;
  return fuses && machine.family != Family::small ? Objective::speed : Objective::no_pipelines;
}

// A step within a pipeline. All but the last write to a window in scratch, which slides down their output.
struct Stage {
  Division division;
  int element_bytes = 1;  // of its output
  int chunk = 1;          // the most row blocks that it computes at a time
  std::size_t window_at = 0;
};

// Neighbouring steps that run as one: a pipeline, or in the simplest case a single step.
struct StepGroup {
  int first_step = 0;
  int length = 1;
  int parts = 1;
  bool splits_panels = false;
  std::size_t part_bytes = 0;  // of scratch
  int entry = 0;  // for a step that is Within a length: the elements of its output that one of those counts

  [[nodiscard]] constexpr int last_step() const { return first_step + length - 1; }
  [[nodiscard]] constexpr bool is_plain() const { return length == 1 && parts == 1 && entry == 0; }

  // These return what the memory plan and the hooks see of a group that is not plain. `last` is of its last
  // step, whose inputs follow `earlier_inputs` others.
  [[nodiscard]] constexpr Needs needs(const Needs& last, int earlier_inputs) const {
    return {.scratch_bytes = parts * part_bytes,
            .in_place = earlier_inputs < 64 ? last.in_place << earlier_inputs : 0};
  }
  [[nodiscard]] constexpr KernelName kernel(const char* last) const {
    KernelName name;
    if (length > 1)
      name << "pipeline of " << length;
    else
      name << last;
    return parts > 1 ? name << ", " << parts << " threads" : name;
  }
};

template <GraphSize Size>
class GroupPlanner {
 public:
  struct StepGroups {
    Array<StepGroup, Size.nodes> list = {};
    int count = 0;
  };

  constexpr GroupPlanner(const GraphView& graph, const StepList& steps, const Needs* needs,
                         const Machine& machine, Objective objective, int threads)
      : graph_(&graph),
        steps_(&steps),
        needs_(needs),
        machine_(&machine),
        objective_(objective),
        threads_(threads) {}

  [[nodiscard]] constexpr StepGroups plan() const {
    Array<int, Size.nodes> lengths = {};  // of the best pipeline that ends with each step
    Array<std::size_t, Size.nodes> costs = {};
    StepGroups groups;
    make_room(steps_->count, lengths, costs, groups.list);
    for (int step = 0; step < steps_->count; ++step)
      lengths[step] =
          objective_ == Objective::memory ? leanest_length(step, costs + 1) : fastest_length(step, costs + 1);
    for (int last = steps_->count - 1; last >= 0; last -= lengths[last]) ++groups.count;
    for (int last = steps_->count - 1, index = groups.count; last >= 0; last -= lengths[last]) {
      StepGroup& group = groups.list[--index] = {last + 1 - lengths[last], lengths[last]};
      if (steps_->records[last].length >= 0 && needs_[last].division.elements > 0)
        group.entry = output(last).shape.entry_elements();
      if (threads_ > 1 && needs_[last].division.elements > 0) share(group);
      if (!group.is_plain()) group.part_bytes = window_at(group.first_step, last, last);
    }
    return groups;
  }

  [[nodiscard]] constexpr Stage stage(const StepGroup& group, int step) const {
    const Division& division = needs_[step].division;
    return {division, size_of(output(step).type), group.length == 1 ? division.row_blocks() : chunk(step),
            window_at(group.first_step, group.last_step(), step)};
  }

 private:
  static constexpr std::size_t lean_chunk_bytes = 1024;
  static constexpr std::int64_t least_part_cycles =
      10'000;  // less work does not pay for handing it to a thread

  // For speed, a few windows fit the second-level cache, and only tensors that strain it are avoided.
  [[nodiscard]] constexpr std::size_t large_tensor_bytes() const { return machine_->l2_bytes; }
  [[nodiscard]] constexpr std::size_t fast_chunk_bytes() const { return 3 * large_tensor_bytes() / 8; }

  [[nodiscard]] constexpr int input_tensor(int step, int index = 0) const {
    return steps_->inputs[steps_->records[step].first_input + index];
  }
  [[nodiscard]] constexpr const TensorInfo& input(int step) const {
    return graph_->tensors[input_tensor(step)];
  }
  [[nodiscard]] constexpr const TensorInfo& output(int step) const {
    return graph_->tensors[steps_->records[step].first_output];
  }

  // Whether the step can take its input in rows from the one before it.
  [[nodiscard]] constexpr bool follows(int step) const {
    if (objective_ == Objective::no_pipelines || step == 0 || needs_[step].division.input_row == 0)
      return false;
    const StepRecord& before = steps_->records[step - 1];
    return needs_[step - 1].division.elements > 0 && before.backend == steps_->records[step].backend &&
           input_tensor(step) == before.first_output && graph_->uses[before.first_output].use_count == 1;
  }

  [[nodiscard]] constexpr int chunk(int step) const {
    const Division& division = needs_[step].division;
    const std::size_t bytes = max(output(step).bytes(), division.input_row > 0 ? input(step).bytes() : 0);
    const std::size_t budget = objective_ == Objective::memory ? lean_chunk_bytes : fast_chunk_bytes();
    return static_cast<int>(clamp<std::uint64_t>(std::uint64_t{budget} * division.row_blocks() / bytes, 1,
                                                 division.row_blocks()));
  }

  // It holds the step's whole row blocks around what the next one reads, from an aligned address.
  [[nodiscard]] constexpr std::size_t window_bytes(int step) const {
    const Division& own = needs_[step].division;
    const Division& next = needs_[step + 1].division;
    const int covered =
        next.most_read(chunk(step + 1)) + own.row_block - std::gcd(own.row_block, next.input_row);
    return machine_->aligned(own.start_of(ceil_div(covered, own.row_block)) * size_of(output(step).type)) +
           machine_->alignment;
  }

  // The stages share one scratch, and their windows follow it.
  [[nodiscard]] constexpr std::size_t window_at(int first, int last, int step) const {
    std::size_t at = 0;
    for (int each = first; each <= last; ++each) at = max(at, machine_->aligned(needs_[each].scratch_bytes));
    for (int each = first; each < step; ++each) at += window_bytes(each);
    return at;
  }

  // Each thread computes again the rows that its part has in common with the next one.
  [[nodiscard]] constexpr bool repeats_too_much(int first, int last) const {
    std::int64_t thousandths = 0;
    for (int step = first + 1; step <= last; ++step) {
      const WindowAxis& rows = needs_[step].division.rows;
      thousandths += std::int64_t{1000} * max(rows.span() - rows.stride, 0) * (threads_ - 1) / rows.input;
    }
    return thousandths > 150;
  }

  // Each chunk reads the weights again, so they must be small beside the tensor that it saves.
  [[nodiscard]] constexpr bool pays_to_follow(int step) const {
    if (!follows(step)) return false;
    const std::size_t bytes = input(step).bytes();
    return bytes >= large_tensor_bytes() && 2 * window_bytes(step - 1) <= bytes &&
           4 * (input_bytes(step - 1, true) + input_bytes(step, true)) <= bytes;
  }

  // `written` gets the fewest bytes that the steps up to each must write whole. So a chain that is too long
  // for one pipeline is cut where it is narrow.
  [[nodiscard]] constexpr int fastest_length(int last, std::size_t* written) const {
    int best = 1;
    for (int length = 2; length <= max_stages && pays_to_follow(last + 2 - length) &&
                         !repeats_too_much(last + 1 - length, last);
         ++length) {
      if (written[last - length] <= written[last - best]) best = length;
    }
    written[last] = written[last - best] + output(last).bytes();
    return best;
  }

  // A step's inputs that are constants, or those that other steps or the caller give it.
  [[nodiscard]] constexpr std::size_t input_bytes(int step, bool constant) const {
    const StepRecord& record = steps_->records[step];
    std::size_t bytes = 0;
    for (int i = 0; i < record.input_count; ++i) {
      const int tensor = input_tensor(step, i);
      if (graph_->is_constant(tensor) == constant) bytes += graph_->tensors[tensor].bytes();
    }
    for (int layer = 0; !constant && layer + 1 < record.layer_count; ++layer)
      bytes -=
          graph_->tensors[graph_->nodes[steps_->layers[record.first_layer + layer]].first_output].bytes();
    return bytes;
  }

  // The RAM of some steps as a pipeline, or of one alone.
  [[nodiscard]] constexpr std::size_t footprint(int first, int last) const {
    const Needs& own = needs_[last];
    std::size_t bytes = threads_ * window_at(first, last, last) + output(last).bytes();
    for (int step = first; step <= last; ++step)
      bytes += input_bytes(step, false) - (step > first ? input(step).bytes() : 0);
    if (first < last || !(own.overlap.allowed || own.in_place != 0 || own.is_view)) return bytes;
    return bytes - min(input(last).bytes(), output(last).bytes()) + min(own.overlap.below, own.overlap.above);
  }

  // `peaks` gets the least RAM that the steps up to each need, since the last that follows none.
  [[nodiscard]] constexpr int leanest_length(int last, std::size_t* peaks) const {
    const auto peak = [&](int first) {
      return max(follows(first) ? peaks[first - 1] : 0, footprint(first, last));
    };
    peaks[last] = needs_[last].division.elements > 0 ? peak(last) : 0;
    int best = 1;
    for (int length = 2; length <= max_stages && follows(last + 2 - length); ++length) {
      if (const std::size_t own = peak(last + 1 - length); own < peaks[last]) {
        peaks[last] = own;
        best = length;
      }
    }
    return best;
  }

  // Parts by row blocks each read all the weights, and parts by panels all the input.
  constexpr void share(StepGroup& group) const {
    const int last = group.last_step();
    const Division& division = needs_[last].division;
    const auto cycles = [&](std::size_t bytes) {
      return static_cast<std::int64_t>(bytes) / machine_->bytes_per_cycle;
    };
    const std::int64_t weights = cycles(input_bytes(last, true));
    const std::int64_t operands = cycles(input_bytes(group.first_step, false));
    std::int64_t work = weights + operands + cycles(output(last).bytes());
    for (int step = group.first_step; step <= last; ++step)
      work += graph_->macs(*steps_->layers_of(step)) / machine_->macs_per_cycle;
    const auto wanted = static_cast<int>(clamp<std::int64_t>(work / least_part_cycles, 1, threads_));
    const auto slowest = [&](int pieces, std::int64_t repeated) {
      return (work - repeated) / pieces * ceil_div(pieces, wanted) + repeated;
    };
    group.splits_panels = group.length == 1 && division.panels > 1 &&
                          slowest(division.panels, operands) < slowest(division.row_blocks(), weights);
    group.parts = min(wanted, group.splits_panels ? division.panels : division.row_blocks());
  }

  const GraphView* graph_;
  const StepList* steps_;
  const Needs* needs_;
  const Machine* machine_;
  Objective objective_;
  int threads_;
};

}  // namespace ingot::inline INGOT_ISA::detail

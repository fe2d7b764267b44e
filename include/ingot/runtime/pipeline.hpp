// Runs one thread's part of a pipeline, or of a single step.
#pragma once

#include <cstdint>
#include <cstring>

#include "ingot/passes/pipelines.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A stage's workload with its arguments. A null input or output leaves that of the arguments.
struct StageCall {
  void (*run)(const void* arguments, const void* input, void* output, std::byte* scratch, const Part& part);
  const void* arguments;

  template <class Work, class Args>
  static StageCall of(const Args& arguments) {
    return {&run_as<Work, Args>, &arguments};
  }

 private:
  template <class Work, class Args>
  static void run_as(const void* erased, const void* input, void* output, std::byte* scratch,
                     const Part& part) {
    Args own = *static_cast<const Args*>(erased);
    if (input != nullptr) own.inputs[0] = input;
    if (output != nullptr) own.outputs[0] = output;
    own.scratch = scratch;
    Work::run(own, part);
  }
};

struct DividedStep {
  const StepGroup* group;
  const Stage* stages;
  const StageCall* calls;
  std::byte* scratch;
  int real_elements;  // of the last stage's output
};

class PartRun {
 public:
  [[gnu::noinline]] static void run(const DividedStep& step, int part) {
    const StepGroup& group = *step.group;
    const int last = group.length - 1;
    const Division& division = step.stages[last].division;
    std::byte* const scratch = step.scratch + static_cast<std::size_t>(part) * group.part_bytes;
    const int row_blocks = ceil_div(step.real_elements, division.row_block);
    if (group.splits_panels) {
      const Part own{{0, row_blocks}, Range::piece(division.panels, part, group.parts), step.real_elements};
      return step.calls->run(step.calls->arguments, nullptr, nullptr, scratch, own);
    }
    const Range own = Range::piece(row_blocks, part, group.parts);
    PartRun state(step, scratch);
    state.done_[last] = own.begin;
    state.compute(last, own.end);
  }

  static void run_erased(const void* step, int part) { run(*static_cast<const DividedStep*>(step), part); }

 private:
  PartRun(const DividedStep& step, std::byte* scratch) : step_(&step), scratch_(scratch) {}

  // Brings a stage up to row block `end`, in even chunks, and the stages before it as far as each chunk
  // needs. NOLINTNEXTLINE(misc-no-recursion): no deeper than max_stages
  void compute(int index, int end) {
    const Stage& stage = step_->stages[index];
    const StageCall& call = step_->calls[index];
    const bool is_last = index + 1 == step_->group->length;
    for (int& done = done_[index]; done < end;) {
      const Range own{done, done + ceil_div(end - done, ceil_div(end - done, stage.chunk))};
      if (index > 0) {
        const Range read = stage.division.reads(own);
        slide(index - 1, read.begin);
        if (read.begin < read.end)
          compute(index - 1, ceil_div(read.end, step_->stages[index - 1].division.row_block));
      }
      call.run(call.arguments, index > 0 ? origin(index - 1) : nullptr, is_last ? nullptr : origin(index),
               scratch_, {own, {0, stage.division.panels}, is_last ? step_->real_elements : INT32_MAX});
      done = own.end;
    }
  }

  // Drops what lies before element `kept` from a stage's window, and skips the row blocks that nothing will
  // read.
  void slide(int index, int kept) {
    const Stage& stage = step_->stages[index];
    const auto bytes = [&](int elements) { return static_cast<std::size_t>(elements) * stage.element_bytes; };
    const std::size_t end = bytes(stage.division.start_of(done_[index]));
    done_[index] = max(done_[index], kept / stage.division.row_block);
    const std::size_t start =
        bytes(min(kept, stage.division.start_of(done_[index]))) / tensor_alignment * tensor_alignment;
    std::byte* const window = scratch_ + stage.window_at;
    if (start > starts_[index] && start < end)
      __builtin_memmove(window, window + (start - starts_[index]), end - start);
    starts_[index] = start;
  }

  // Where a stage's output would begin if all of it were there. Kernels reach only into the window from it.
  [[nodiscard]] void* origin(int index) const {
    const auto window = reinterpret_cast<std::uintptr_t>(scratch_ + step_->stages[index].window_at);
    return reinterpret_cast<void*>(window - starts_[index]);  // NOLINT(performance-no-int-to-ptr)
  }

  const DividedStep* step_;
  std::byte* scratch_;
  int done_[max_stages] = {};            // row blocks
  std::size_t starts_[max_stages] = {};  // of each window within its tensor
};

}  // namespace ingot::inline INGOT_ISA::detail

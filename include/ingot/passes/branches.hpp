// Finds the steps that only one side of an If needs, and the conditions under which each must run.
#pragma once

#include "ingot/passes/memory_layout.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A bool tensor, and the value that it must have.
struct Condition {
  int tensor = -1;
  bool value = false;
  int place = 0;
};

// A set of places. The tensor that is computed Nth has the place 2N for false, and 2N + 1 for true.
template <int Places>
struct ConditionSet {
  std::uint64_t words[Places / 64 + 1] = {};

  [[nodiscard]] constexpr bool has(int place) const { return (words[place / 64] >> place % 64 & 1) != 0; }
  constexpr void add(int place) { words[place / 64] |= std::uint64_t{1} << place % 64; }
  constexpr void intersect(const ConditionSet& other) {
    for (int i = 0; i <= Places / 64; ++i) words[i] &= other.words[i];
  }
  constexpr void keep_below(int end) {
    words[end / 64] &= (std::uint64_t{1} << end % 64) - 1;
    for (int i = end / 64 + 1; i <= Places / 64; ++i) words[i] = 0;
  }
};

// A step runs under the conditions that all its readers share, as far as they are computed before it.
// A step with state always runs.
template <class S, class Layout>
class Branches {
  static constexpr Choice choice_of(int step) {
    return S::graph.declarations[*S::layers_of(step)].layer->traits.choice;
  }
  // A view of a condition may be made after the branch, so its owner stands for it.
  static constexpr int tensor_of(int step) {
    return Layout::lives.tensors[detail::condition_of(S::graph, S::step_list, step)].owner;
  }

  static constexpr int most_places = [] {
    int count = 0;
    for (int step = 0; step < S::steps.count; ++step) count += choice_of(step).condition >= 0 ? 2 : 0;
    return count;
  }();
  using Set = ConditionSet<most_places>;

  struct Found {
    int step_of[S::size.tensors + 1] = {};  // that gives a tensor, or -1
    int place_of[S::size.tensors + 1] = {};
    int tensors[most_places / 2 + 1] = {};
    int known_before[S::steps.count + 1] = {};  // the number of places
    Set of_step[S::steps.count + 1];
    bool is_read[S::steps.count + 1] = {};

    constexpr void number_conditions() {
      bool decides[S::size.tensors + 1] = {};
      for (int& step : step_of) step = -1;
      for (int step = 0; step < S::steps.count; ++step) {
        const StepRecord& record = S::steps.records[step];
        for (int i = 0; i < record.output_count; ++i) step_of[record.first_output + i] = step;
        if (choice_of(step).condition >= 0) decides[tensor_of(step)] = true;
      }
      int places = 0;
      const auto number = [&](int tensor) {
        if (!decides[tensor]) return;
        tensors[places / 2] = tensor;
        place_of[tensor] = std::exchange(places, places + 2);
      };
      for (int tensor = 0; tensor < S::size.tensors; ++tensor) {
        if (step_of[tensor] < 0) number(tensor);
      }
      for (int step = 0; step < S::steps.count; ++step) {
        known_before[step] = places;
        const StepRecord& record = S::steps.records[step];
        for (int i = 0; i < record.output_count; ++i) number(record.first_output + i);
      }
    }

    constexpr void read(int tensor, const Set& when) {
      const int step = step_of[tensor];
      if (step < 0) return;
      if (std::exchange(is_read[step], true))
        of_step[step].intersect(when);
      else
        of_step[step] = when;
    }

    constexpr void trace_back() {
      for (int i = 0; i < S::size.outputs; ++i) read(S::Records::output_tensor(i), {});
      for (int step = S::steps.count - 1; step >= 0; --step) {
        const bool has_state = Layout::needs[step].state_bytes > 0 || Layout::needs[step].borrows_state;
        of_step[step].keep_below(has_state ? 0 : known_before[step]);
        if (const int length = S::steps.records[step].length; length >= 0) read(length, of_step[step]);
        const Choice choice = choice_of(step);
        for (int i = 0; i < S::steps.records[step].input_count; ++i) {
          Set when = of_step[step];
          if (i == choice.if_true || i == choice.if_false)
            when.add(place_of[tensor_of(step)] + (i == choice.if_true ? 1 : 0));
          read(S::inputs_of(step)[i], when);
        }
      }
    }
  };

  template <class = void>
  static constexpr Found numbered = [] {
    Found result{};
    result.number_conditions();
    return result;
  }();
  template <class Later>
  static constexpr Found found = [] {
    Found result = numbered<Later>;
    result.trace_back();
    return result;
  }();

 public:
  // The step's first condition from the place `first` on. Past the last, it has no tensor.
  static constexpr Condition condition_of([[maybe_unused]] int step, [[maybe_unused]] int first) {
    if constexpr (most_places > 0) {
      const Found& all = found<void>;
      for (int place = first; place < most_places; ++place) {
        if (all.of_step[step].has(place)) return {all.tensors[place / 2], place % 2 == 1, place};
      }
    }
    return {};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

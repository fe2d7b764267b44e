// Resets a Network's state, and keeps it in line with weights that change.
#pragma once

#include "ingot/runtime/addresses.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class Config>
class StateKeeper : public Addresses<Config> {
  using S = typename Config::S;
  using Layout = typename Config::Layout;
  using Source = typename Config::Source;
  static constexpr bool resets_late = !Config::embedded && Layout::lives.state_bytes > 0;

 public:
  using Addresses<Config>::Addresses;

 protected:
  // If no weights are loaded yet, the first run after their load finishes the reset.
  void reset_state() {
    this->state_ = {};
    if constexpr (resets_late) {
      reset_is_due_.value = !this->weights_.loaded();
      if (reset_is_due_.value) return;
    }
    if constexpr (Source::usable) reset_steps(typename S::StepIndices{});
    follow_scales(typename S::StepIndices{});
  }

  // Brings the state in line with weights that were loaded since it was last used.
  void update_state() {
    if constexpr (resets_late) {
      if (reset_is_due_.value)
        reset_state();
      else
        follow_scales(typename S::StepIndices{});
    }
  }

 private:
  template <int Index>
  bool reset_step() {
    using Work = typename S::template At<Index>::Work;
    if constexpr (Work::state_bytes > 0) Work::reset(this->template arguments<Index>());
    return true;
  }

  template <int Index>
  bool follow_step_scales() {
    using Work = typename S::template At<Index>::Work;
    if constexpr (Work::quantized_states > 0) {
      constexpr int first = Layout::lives.first_quantized_state[Index];
      WrittenWith* next = this->state_.written_with + first;
      Work::each_quantized_state(this->template arguments<Index>(),
                                 [&](auto values, const Quantization& now) { next++->follow(values, now); });
    }
    return true;
  }

  template <int... Index>
  void follow_scales(std::integer_sequence<int, Index...> /*steps*/) {
    if constexpr (resets_late) {
      [[maybe_unused]] const bool done[] = {true, follow_step_scales<Index>()...};
    }
  }
  template <int... Index>
  void reset_steps(std::integer_sequence<int, Index...> /*steps*/) {
    [[maybe_unused]] const bool done[] = {true, reset_step<Index>()...};
  }

  [[no_unique_address]] Member<resets_late, bool> reset_is_due_;
};

}  // namespace ingot::inline INGOT_ISA::detail

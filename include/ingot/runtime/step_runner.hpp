// Runs a Network's steps in order: under their conditions, between their hooks, on threads or on a device.
#pragma once

#include "ingot/runtime/descriptions.hpp"
#include "ingot/runtime/device_link.hpp"
#include "ingot/runtime/pipeline.hpp"
#include "ingot/runtime/step_code.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class Config>
class StepRunner : public DeviceLink<Config> {
  using S = typename Config::S;
  using Layout = typename Config::Layout;
  using Source = typename Config::Source;
  using Hooks = typename Config::Hooks;
  using Device = typename Config::Device;

  template <int Stage>
  using Running = typename Config::Parts::template Running<
      Stage, typename CodeFor<typename Config::Graph, typename Config::Fused, Source, Stage>::Type>;

 public:
  using DeviceLink<Config>::DeviceLink;

 protected:
  template <int Index>
  static constexpr int copy_buffer = Layout::lives.output_copies[clamp(Index, 0, S::size.outputs)];
  template <int Index>
  static constexpr bool is_copied = copy_buffer<Index> > 0;

  INGOT_INLINE Status infer() {
    if (!this->weights_.loaded()) return "no weights are loaded";
    this->update_state();
    if constexpr (Config::uses_device) {
      if (const Status status = this->start_device(); !status.ok()) return status;
    }
    if constexpr (Hooks::sees_runs) hooks_.before_run();
    Status failure;
    if constexpr (Source::usable) {
      run_steps(typename S::StepIndices{}, failure);
      copy_outputs(std::make_integer_sequence<int, S::size.outputs>{});
    }
    if constexpr (Hooks::sees_runs) hooks_.after_run();
    if constexpr (Config::uses_device) {
      if (!this->device_.session.status().ok()) return this->device_.session.status();
    }
    return failure;
  }

  template <int Index>
  INGOT_INLINE bool copy_output() {
    if constexpr (is_copied<Index>)
      __builtin_memcpy(this->template buffer_at<copy_buffer<Index>>(),
                       this->template readable<S::Records::output_tensor(Index)>(),
                       S::graph.tensors[S::Records::output_tensor(Index)].bytes());
    return true;
  }

  template <int Index>
  [[nodiscard]] INGOT_INLINE int real_elements() const {
    using Work = typename S::template At<Index>::Work;
    constexpr Division division = Work::stages.list[Work::group.length - 1].division;
    if constexpr (constexpr int entry = Work::group.entry; entry == 0) {
      return division.elements;
    } else {
      const auto* length =
          static_cast<const std::int32_t*>(this->template readable<S::steps.records[Index].length>());
      return clamp<int>(*length, 0, division.elements / entry) * entry;
    }
  }

  // Its own frame keeps the stages' arguments off the stack of the other steps.
  template <int Index, int... Offset>
  [[gnu::noinline]] void run_divided(std::integer_sequence<int, Offset...> /*stages*/) {
    using Work = typename S::template At<Index>::Work;
    constexpr int first = Work::group.first_step;
    [this](const auto&... each) {
      const StageCall calls[] = {StageCall::of<Running<first + Offset>>(each)...};
      const DividedStep step{&Work::group, Work::stages.list, calls, this->template scratch<Index>(),
                             real_elements<Index>()};
      if (step.real_elements == 0) return;
      if constexpr (Work::group.parts == 1)
        PartRun::run(step, 0);
      else
        executor_(int{Work::group.parts}, Task{&PartRun::run_erased, &step});
    }(this->template arguments<Index, first + Offset>()...);
  }

  // Hooks see zeros as the results of a step that did not run.
  template <int Index, int... Out>
  void clear_outputs(std::integer_sequence<int, Out...> /*outputs*/) {
    constexpr int first = S::steps.records[Index].first_output;
    (__builtin_memset(this->template writable<first + Out>(), 0, S::graph.tensors[first + Out].bytes()), ...);
  }

  template <int Index>
  INGOT_INLINE bool run_step([[maybe_unused]] Status& failure) {
    using Work = typename S::template At<Index>::Work;
    using Description = StepDescription<S, Layout, Index>;
    using Outputs = std::make_integer_sequence<int, S::steps.records[Index].output_count>;
    if constexpr (Hooks::sees_steps) hooks_.before(Description::info);
    if constexpr (Device::template runs<S>(Index)) {
      [[maybe_unused]] const auto time =
          this->template run_on_device<Index>(hooks_.watch(), failure, Outputs{});
      if constexpr (Hooks::sees_device_time) {
        if (time) hooks_.device_time(Description::info, *time);
      }
    } else if constexpr (!Work::is_view) {
      [[maybe_unused]] constexpr const char* node = S::graph.declarations[*S::layers_of(Index)].name;
      // What follows a failure would compute on garbage, and could loop for ever or keep it as state.
      if (!failure.ok() || !this->template is_taken<Index>()) {
        if constexpr (Hooks::sees_outputs) clear_outputs<Index>(Outputs{});
      } else if constexpr (S::groups.list[Index].is_plain()) {
        // A network of a few steps may run for each sample of a sound, where the calls cost a fifth of its
        // time.
        constexpr bool is_direct = native_machine.family != Family::small && S::steps.count <= 4;
        invoke<Running<S::template At<Index>::last_step>, is_direct>(this->template arguments<Index>(), node,
                                                                     failure);
      } else {
        run_divided<Index>(std::make_integer_sequence<int, Work::group.length>{});
      }
    }
    if constexpr (Hooks::sees_outputs)
      show_outputs<Index>(Outputs{});
    else if constexpr (Hooks::sees_steps)
      hooks_.after(Description::info, {});
    return true;
  }

  template <int Index, int... Out>
  void show_outputs(std::integer_sequence<int, Out...> /*outputs*/) {
    const void* const outputs[] = {this->template readable<S::steps.records[Index].first_output + Out>()...};
    hooks_.after(StepDescription<S, Layout, Index>::info, outputs);
  }

  // Lists rather than folds: clang limits a fold to 256 terms.
  template <int... Index>
  INGOT_INLINE void run_steps(std::integer_sequence<int, Index...> /*steps*/,
                              [[maybe_unused]] Status& failure) {
    [[maybe_unused]] const bool done[] = {true, run_step<Index>(failure)...};
  }
  template <int... Index>
  INGOT_INLINE void copy_outputs(std::integer_sequence<int, Index...> /*outputs*/) {
    [[maybe_unused]] const bool done[] = {true, copy_output<Index>()...};
  }

  [[no_unique_address]] Hooks hooks_{};
  [[no_unique_address]] typename Config::Threading::Executor executor_{};
};

}  // namespace ingot::inline INGOT_ISA::detail

// Shows a Network's steps to a backend with memory of its own, and runs them there.
#pragma once

#include "ingot/runtime/state_keeper.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class Config>
struct DeviceState {
  static constexpr const auto& borders = border_copies_of<typename Config::S, typename Config::Layout>;

  typename Config::Session session;
  std::uint32_t weights_version = 0;     // which load of the weights it has
  void* on_host[borders.size + 1] = {};  // each border copy's tensor, during a run
};

template <class Config>
class DeviceLink : public StateKeeper<Config> {
  using S = typename Config::S;
  using Layout = typename Config::Layout;
  using Device = typename Config::Device;

 public:
  using StateKeeper<Config>::StateKeeper;

 protected:
  Status prepare_device(const DeviceLayout& layout, const auto&... options) {
    device_.weights_version = this->weights_.version();
    return device_.session.prepare(
        layout, [this](auto& planner) { this->plan_steps(planner, typename S::StepIndices{}); }, options...);
  }

  Status start_device() {
    if (!device_.session.status().ok()) return device_.session.status();
    if (device_.weights_version != this->weights_.version())
      return "the weights have changed: call prepare() again";
    find_borders(std::make_index_sequence<DeviceState<Config>::borders.size>{});
    return {};
  }

  // Returns the step's time on the device, if that is known. Failures show when a run of its steps has ended.
  template <int Index, int... Out>
  auto run_on_device(Watch watch, Status& failure, std::integer_sequence<int, Out...> /*outputs*/) {
    void* const outputs[] = {address_of<S::steps.records[Index].first_output + Out>()...};
    const auto time = device_.session.run(Index, device_.on_host, watch, outputs);
    if constexpr (!Device::template runs<S>(Index + 1))
      find_failure<first_in_run(Index)>(failure,
                                        std::make_integer_sequence<int, Index + 1 - first_in_run(Index)>{});
    return time;
  }

  [[no_unique_address]] std::conditional_t<Config::uses_device, DeviceState<Config>, NoSession> device_{};

 private:
  static constexpr int first_in_run(int step) {
    while (Device::template runs<S>(step - 1)) --step;
    return step;
  }

  template <int TensorId>
  void* address_of() {
    return const_cast<void*>(this->template readable<TensorId>());
  }

  template <std::size_t... Copy>
  void find_borders(std::index_sequence<Copy...> /*copies*/) {
    constexpr const auto& copies = DeviceState<Config>::borders.copies;
    [[maybe_unused]] const void* const found[] = {
        nullptr, (device_.on_host[Copy] = address_of<copies[Copy].tensor_id>())...};
  }

  template <int Index>
  bool note_failure([[maybe_unused]] Status& failure) {
    if constexpr (S::template At<Index>::Work::can_fail) {
      const char* reason = device_.session.failure_of(Index);
      if (reason != nullptr && failure.ok() && this->template is_taken<Index>())
        failure = {reason, S::graph.declarations[*S::layers_of(Index)].name};
    }
    return true;
  }

  template <int First, int... Offset>
  void find_failure(Status& failure, std::integer_sequence<int, Offset...> /*steps*/) {
    [[maybe_unused]] const bool done[] = {note_failure<First + Offset>(failure)...};
  }

  template <int TensorId, bool Packed = false>
  [[nodiscard]] DeviceOperand operand() const {
    if constexpr (constexpr int buffer = Layout::sides.device.buffer_of(TensorId); buffer >= 0) {
      constexpr std::size_t offset = Layout::device_plan.offsets[buffer];
      return {nullptr, offset};
    } else {
      return {this->template readable<TensorId, Packed>()};
    }
  }

  template <int Index, int... In, int... Out, int... Table>
  void plan_step(auto& planner, std::integer_sequence<int, In...> /*inputs*/,
                 std::integer_sequence<int, Out...> /*outputs*/,
                 std::integer_sequence<int, Table...> /*tables*/) {
    using Here = typename S::template At<Index>;
    constexpr std::size_t scratch = Layout::device_plan.offsets[Layout::sides.device.scratch[Index]];
    const DeviceOperand inputs[] = {operand<S::inputs_of(Index)[In], Needs::has(Here::Work::packed, In)>()...,
                                    {}};
    const DeviceOperand outputs[] = {operand<Here::record.first_output + Out>()...};
    const void* const tables[] = {this->weights_.template table<Here::last_step, Table>()..., nullptr};
    DeviceStep step{Index, inputs, outputs, tables, scratch};
    if constexpr (Here::record.length >= 0) step.length = operand<Here::record.length>();
    Here::Work::plan(step, planner);
  }

  template <int Index>
  bool plan_step([[maybe_unused]] auto& planner) {
    if constexpr (Device::template runs<S>(Index)) {
      using Here = typename S::template At<Index>;
      plan_step<Index>(planner, std::make_integer_sequence<int, Here::record.input_count>{},
                       std::make_integer_sequence<int, Here::record.output_count>{},
                       std::make_integer_sequence<int, std::tuple_size_v<typename Here::Work::Tables>>{});
    }
    return true;
  }

  template <int... Index>
  [[gnu::cold]] void plan_steps(auto& planner, std::integer_sequence<int, Index...> /*steps*/) {
    [[maybe_unused]] const bool done[] = {true, plan_step<Index>(planner)...};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail

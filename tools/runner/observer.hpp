// An observed inference, as protocol.hpp describes it. A Link has `receive(data, size)`, `send(data, size)`
// and `now()`.
#pragma once

#include <ingot/core/border_copy.hpp>
#include <ingot/graph/network_info.hpp>

#include "protocol.hpp"

namespace ingot::runner {

template <class Link>
struct Observer {
  using Times = std::uint64_t[2];

  Link link{};
  Wishes wishes{};
  std::span<Times> times;  // each step's, and then the whole's

  [[nodiscard]] Watch watch() const {
    return wishes.step_outputs != 0 ? Watch::outputs : wishes.step_times != 0 ? Watch::time : Watch::none;
  }
  void before_run() { times.back()[0] = link.now(); }
  [[gnu::noinline]] void before(const StepInfo& step) {
    times[step.index][1] = 0;
    times[step.index][0] = link.now();
  }
  void device_time(const StepInfo& step, std::uint64_t nanoseconds) {
    times[step.index][1] = times[step.index][0] + nanoseconds;
  }
  [[gnu::noinline]] void after(const StepInfo& step, std::span<const void* const> outputs) {
    if (times[step.index][1] == 0) times[step.index][1] = link.now();
    if (wishes.step_outputs == 0) return;
    for (std::size_t i = 0; i < outputs.size(); ++i) link.send(outputs[i], step.outputs[i].bytes());
  }
  void after_run() { times.back()[1] = link.now(); }

  // These come after the inputs, and before the outputs.
  void receive_wishes() { link.receive(&wishes, sizeof wishes); }
  void send_times() { link.send(times.data(), times.size_bytes()); }
};

}  // namespace ingot::runner

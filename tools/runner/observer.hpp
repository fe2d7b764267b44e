// An observed inference, as protocol.hpp describes it. A Link has `receive(data, size)`, `send(data, size)`
// and `now()`.
#pragma once

#include <ingot/ingot.hpp>

#include "ports.hpp"
#include "protocol.hpp"

namespace ingot::runner {

template <class Link>
struct Observer {
  template <const NetworkInfo& Info>
  struct For {
    Link link{};
    Wishes wishes{};
    std::uint64_t times[Info.step_count + 1][2] = {};

    [[nodiscard]] Watch watch() const {
      return wishes.step_outputs != 0 ? Watch::outputs : wishes.step_times != 0 ? Watch::time : Watch::none;
    }

    void before_run() { times[Info.step_count][0] = link.now(); }
    [[gnu::noinline]] void before(const StepInfo& step) {
      times[step.index][1] = 0;
      times[step.index][0] = link.now();
    }
    void device_time(const StepInfo& step, std::uint64_t nanoseconds) {
      times[step.index][1] = times[step.index][0] + nanoseconds;
    }
    [[gnu::noinline]] void after(const StepInfo& step, StepOutputs outputs) {
      if (times[step.index][1] == 0) times[step.index][1] = link.now();
      if (wishes.step_outputs == 0) return;
      for (std::size_t i = 0; i < outputs.size(); ++i) link.send(outputs[i], step.outputs[i].bytes());
    }
    void after_run() { times[Info.step_count][1] = link.now(); }
  };
};

template <class Net>
void receive_request(Net& net) {
  auto& observer = net.hook();
  each_input(net, [&](auto bytes) { observer.link.receive(bytes.data(), bytes.size()); });
  observer.link.receive(&observer.wishes, sizeof observer.wishes);
  if constexpr (Net::state_bytes > 0) {
    if (observer.wishes.fresh_state != 0) net.reset();
  }
}

template <class Net>
void send_reply(Net& net) {
  auto& observer = net.hook();
  observer.link.send(observer.times, sizeof observer.times);
  each_output(net, [&](auto bytes) { observer.link.send(bytes.data(), bytes.size()); });
}

}  // namespace ingot::runner

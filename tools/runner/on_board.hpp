// A model as firmware holds it: one static Network, with its weights in flash.
#pragma once

#include <ingot/ingot.hpp>

#include "describe.hpp"
#include "harness.hpp"
#include "marks.hpp"
#include "ports.hpp"
#include "semihosting.hpp"

namespace ingot::runner {

template <class Net>
struct Running {
  static inline Net net;

  static void receive_inputs() {
    each_input(net, [](auto bytes) { receive(bytes.data(), bytes.size()); });
  }
  static void infer() { net.run(); }
  static void send_outputs() {
    each_output(net, [](auto bytes) { send(bytes.data(), bytes.size()); });
  }
};

struct Empty {
  static void receive_inputs() {}
  static void infer() {}
  static void send_outputs() {}
};

// Its output is the model's description. It holds no kernel, weight or arena, so it always fits.
template <class Model, class BackendList>
struct Describing : Empty {
  static void send_outputs() {
    using Schedule = detail::Schedule<Model, BackendList>;
    if constexpr (Schedule::problem.found()) {
      static constexpr detail::Message message = Schedule::message();
      board::log(message.data());
      board::stop(false);
    } else {
      describe<Network<Model, BackendList>>(sizeof(Weights<Model, BackendList>),
                                            [](std::string_view text) { send(text.data(), text.size()); });
    }
  }
};

}  // namespace ingot::runner

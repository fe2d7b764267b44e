// A model as firmware holds it: one static Network, with its weights in flash.
#pragma once

#include <ingot/ingot.hpp>

#include "describe.hpp"
#include "harness.hpp"
#include "marks.hpp"
#include "observer.hpp"
#include "ports.hpp"
#include "semihosting.hpp"

namespace ingot::runner {

// Where no layer can fail, the test is compiled away.
INGOT_INLINE void infer_or_stop(auto& net) {
  if (const Status status = net.run(); !status.ok()) stop(status.subject(), status.reason());
}

template <class Net>
struct Running {
  static inline Net net;

  static void receive_inputs() {
    each_input(net, [](auto bytes) { receive(bytes.data(), bytes.size()); });
  }
  static void infer() { infer_or_stop(net); }
  static void send_outputs() {
    each_output(net, [](auto bytes) { send(bytes.data(), bytes.size()); });
  }
};

struct BoardLink : board::HostClock {
  static void receive(void* data, std::size_t size) { runner::receive(data, size); }
  static void send(const void* data, std::size_t size) { runner::send(data, size); }
};

template <class Model, class BackendList, class... Policies>
struct Observing {
  using Net = Network<Model, BackendList, Hooked<Observer<BoardLink>>, Policies...>;
  using Plain = Running<Net>;
  static inline Observer<BoardLink>::Times times[Net::step_count + 1];

  static void receive_inputs() {
    Plain::receive_inputs();
    Plain::net.hook().times = times;
    Plain::net.hook().receive_wishes();
    if (Plain::net.hook().wishes.fresh_state != 0) Plain::net.reset();
  }
  static void infer() { Plain::infer(); }
  static void send_outputs() {
    Plain::net.hook().send_times();
    Plain::send_outputs();
  }
};

struct Empty {
  static void receive_inputs() {}
  static void infer() {}
  static void send_outputs() {}
};

// Its output is the model's description. It holds no kernel, weight or arena, so it always fits.
template <class Model, class BackendList, class... Policies>
struct Describing : Empty {
  static void send_outputs() {
    char pending[1024];  // each semihosting call is slow
    std::size_t size = 0;
    describe<Model, BackendList, Policies...>([&](std::string_view text) {
      for (const char character : text) {
        if (size == sizeof pending) send(pending, std::exchange(size, 0));
        pending[size++] = character;
      }
    });
    send(pending, size);
  }
};

}  // namespace ingot::runner

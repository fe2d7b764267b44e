// A model under Linux. This is compiled with every model, so it stays small.
//
//   run COUNT             that many observed inferences
//   measure MICROSECONDS  reads raw inputs; timing.hpp or counting.hpp answers
//   profile MICROSECONDS  the same, for each step too
//   describe 0            the fields of describe.hpp
//
// The weights are Loadable: packing them at start-up takes milliseconds, and in the compiler seconds.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ingot/profiling/posix.hpp>
#include <memory>

#include "describe.hpp"
#include "device.hpp"
#include "observer.hpp"

namespace ingot::runner {

struct Streams {
  std::FILE* input = nullptr;
  std::FILE* output = nullptr;
  bool intact = true;

  void receive(void* data, std::size_t size) { intact = intact && std::fread(data, size, 1, input) == 1; }
  void send(const void* data, std::size_t size) {
    intact = intact && std::fwrite(data, size, 1, output) == 1;
  }
  static std::uint64_t now() { return SteadyClock::now(); }
};

template <class Model, class BackendList, class... Policies>
using Observed = Network<Model, BackendList, Loadable, Hooked<Observer<Streams>>, Policies...>;

// What the networks of one request are made from.
template <class Packed>
struct Setup {
  const Packed* weights;
  DeviceWords words;
  std::uint64_t start;  // before the weights were packed
};

// Makes a network on the heap, and gives it to `use`.
template <class Net>
Status with_network(const auto& setup, auto use) {
  const std::unique_ptr<Net> net(new (std::nothrow) Net(*setup.weights));
  if (!net) return "there is not enough memory for the arena";
  const Status prepared = prepare(*net, setup.words);
  return kept(prepared.ok() ? use(*net) : prepared);
}

template <class Net>
Status run_observed(Net& net, Streams streams, long long count) {
  Streams& link = net.hook().link = streams;
  for (; count > 0 && link.intact; --count) {
    receive_request(net);
    if (const Status status = net.run(); !status.ok()) return status;
    send_reply(net);
    link.intact = link.intact && std::fflush(link.output) == 0;  // the command takes silence for a hang
  }
  return link.intact ? "" : "cannot pass the tensors to the model and back";
}

// A Meter has `measure<Model, BackendList, Policies...>(setup, each_step, microseconds)`, or is void.
template <class Meter, class Model, class BackendList, class... Policies>
Status answer(std::string_view mode, [[maybe_unused]] long long amount, Streams streams,
              [[maybe_unused]] DeviceWords words = {}) {
  if (mode == "describe") {
    describe<Model, BackendList, Policies...>(
        [&](std::string_view text) { std::fwrite(text.data(), 1, text.size(), streams.output); });
    return {};
  }
  if constexpr (assignment<Model, BackendList>.ok()) {
    using Packed = Weights<Model, BackendList>;
    const std::uint64_t start = SteadyClock::now();
    const std::unique_ptr<Packed> weights(new (std::nothrow) Packed);
    if (!weights) return "there is not enough memory for the weights";
    if (const Status status = weights->load(detail::embedded_numbers<Model>()); !status.ok()) return status;
    const Setup<Packed> setup{weights.get(), words, start};
    if constexpr (!std::is_void_v<Meter>) {
      if (mode != "run")
        return Meter::template measure<Model, BackendList, Policies...>(setup, mode == "profile", amount);
    }
    return with_network<Observed<Model, BackendList, Policies...>>(
        setup, [&](auto& net) { return run_observed(net, streams, amount); });
  } else {
    return "the model was refused";
  }
}

template <class Meter, class Model, class BackendList, class... Policies>
int serve(int argc, char** argv) {
  const Status status =
      argc >= 3 ? answer<Meter, Model, BackendList, Policies...>(argv[1], std::strtoll(argv[2], nullptr, 10),
                                                                 {stdin, stdout}, {argv + 3, argv + argc})
                : "the ingot command runs this program";
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s%s%s\n", status.subject(), *status.subject() == '\0' ? "" : ": ", status.reason());
  return 1;
}

}  // namespace ingot::runner

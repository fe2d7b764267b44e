// The Linux program that the command builds around a model. It is compiled with every model, so it stays
// small.
//
//   program run STEPS             raw inputs on standard input, raw outputs on standard output
//   program measure MICROSECONDS  raw inputs on standard input; timing.hpp or counting.hpp answers
//   program profile MICROSECONDS  the same, for each step too
//   program describe 0            the steps as JSON
//
// The weights are Loadable: packing them at start-up takes milliseconds, and in the compiler seconds.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ingot/ingot.hpp>
#include <memory>

#include "describe.hpp"
#include "ports.hpp"

namespace ingot::runner {

inline int fail(const char* reason, const char* subject = "") {
  std::fprintf(stderr, "%s%s%s\n", subject, *subject == '\0' ? "" : ": ", reason);
  return 1;
}

template <class Net>
bool read_inputs(Net& net) {
  bool complete = true;
  each_input(
      net, [&](auto bytes) { complete = complete && std::fread(bytes.data(), bytes.size(), 1, stdin) == 1; });
  return complete;
}

template <class Net>
int run(Net& net, long long steps) {
  bool complete = true;
  for (long long step = 0; step < steps && complete; ++step) {
    complete = read_inputs(net);
    net.run();
    each_output(net, [&](auto bytes) {
      complete = complete && std::fwrite(bytes.data(), bytes.size(), 1, stdout) == 1;
    });
    complete = complete && std::fflush(stdout) == 0;  // the command takes silence for a hang
  }
  return complete ? 0 : fail("cannot pass the tensors through a temporary file");
}

template <class Model, class BackendList, class Meter>
int serve(int argc, char** argv) {
  using Schedule = detail::Schedule<Model, BackendList>;
  if constexpr (Schedule::problem.found()) {
    static constexpr detail::Message message = Schedule::message();
    return fail(message.data());
  } else {
    if (argc != 3) return fail("the ingot command runs this program");
    using Net = Network<Model, BackendList, Loadable>;
    using Profiled =
        Network<Model, BackendList, Loadable, Hooked<typename Meter::template Hook<Net::step_count>>>;
    using Packed = Weights<Model, BackendList>;
    const auto asks = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
    const long long amount = std::strtoll(argv[2], nullptr, 10);

    if (asks("describe")) {
      describe<Net>(sizeof(Packed),
                    [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); });
      return 0;
    }

    const std::unique_ptr<Packed> weights(new (std::nothrow) Packed);
    if (!weights) return fail("there is not enough memory for the weights");
    if (const Status status = weights->load(detail::embedded_numbers<Model>()); !status.ok()) {
      return fail(status.reason(), status.subject());
    }
    const std::unique_ptr<Net> net(new (std::nothrow) Net(*weights));
    const std::unique_ptr<Profiled> profiled(asks("profile") ? new (std::nothrow) Profiled(*weights)
                                                             : nullptr);
    if (!net || (asks("profile") && !profiled)) return fail("there is not enough memory for the arena");
    return asks("run") ? run(*net, amount) : Meter::measure(*net, profiled.get(), amount);
  }
}

}  // namespace ingot::runner

// Measures a model under QEMU's user mode, in instructions. count_plugin.cpp writes the marks.
#pragma once

#include <unistd.h>

#include "marks.hpp"
#include "runner.hpp"

namespace ingot::runner {

// NOLINTNEXTLINE(misc-definitions-in-headers): a program has one source
[[gnu::noinline]] void record_mark() { close(mark_descriptor); }

struct Counting {
  template <class Model, class BackendList, class... Policies>
  static Status measure(const auto& setup, bool each_step, long long /*microseconds*/) {
    using Plain = Network<Model, BackendList, Loadable, Policies...>;
    using Marked = Network<Model, BackendList, Loadable, Hooked<MarkSteps>, Policies...>;
    return each_step ? with_network<Marked>(setup, count<Marked>) : with_network<Plain>(setup, count<Plain>);
  }

 private:
  template <class Net>
  static Status count(Net& net) {
    Streams streams{stdin};
    each_input(net, [&](auto bytes) { streams.receive(bytes.data(), bytes.size()); });
    if (!streams.intact) return "cannot read the inputs";
    calibrate();
    mark();
    net.run();
    mark();
    return {};
  }
};

}  // namespace ingot::runner

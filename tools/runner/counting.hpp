// Measures a model under QEMU's user mode, in instructions. count_plugin.cpp writes the marks.
#pragma once

#include <unistd.h>

#include "marks.hpp"
#include "runner.hpp"

namespace ingot::runner {

// NOLINTNEXTLINE(misc-definitions-in-headers): a program has one source
[[gnu::noinline]] void record_mark() { close(mark_descriptor); }

struct Counting {
  template <int Steps>
  using Hook = MarkSteps;

  template <class Net, class Profiled>
  static int measure(Net& net, Profiled* profiled, long long /*microseconds*/) {
    return profiled == nullptr ? count(net) : count(*profiled);
  }

 private:
  template <class Net>
  static int count(Net& net) {
    if (!read_inputs(net)) return fail("cannot read the inputs");
    calibrate();
    mark();
    net.run();
    mark();
    return 0;
  }
};

}  // namespace ingot::runner

// A network's inputs and outputs as bytes.
#pragma once

#include <span>
#include <utility>

namespace ingot::runner {

template <class Net, class Visit>
void each_input(Net& net, Visit visit) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (visit(std::as_writable_bytes(net.template input<Index>())), ...);
  }(std::make_integer_sequence<int, Net::input_count>{});
}

template <class Net, class Visit>
void each_output(const Net& net, Visit visit) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (visit(std::as_bytes(net.template output<Index>())), ...);
  }(std::make_integer_sequence<int, Net::output_count>{});
}

}  // namespace ingot::runner

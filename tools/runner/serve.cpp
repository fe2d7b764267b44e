#include <ingot/profiling/posix.hpp>

#include "runnable.hpp"

namespace ingot::runner {

std::uint64_t Streams::now() { return SteadyClock::now(); }

Status run_observed(Runnable& model, Streams streams, long long count) {
  Observer<Streams>& observer = *model.observer;
  Streams& link = observer.link = streams;
  for (; count > 0 && link.intact; --count) {
    for (const std::span<std::byte> input : model.inputs) link.receive(input.data(), input.size());
    observer.receive_wishes();
    if (observer.wishes.fresh_state != 0) model.reset();
    if (const Status status = model.run(); !status.ok()) return status;
    observer.send_times();
    for (const std::span<const std::byte> output : model.outputs) link.send(output.data(), output.size());
    link.intact = link.intact && std::fflush(link.output) == 0;  // the command takes silence for a hang
  }
  return link.intact ? "" : "cannot pass the tensors to the model and back";
}

}  // namespace ingot::runner

#include "session/engine.hpp"

#include <utility>

#include "error.hpp"
#include "ingot/profiling/posix.hpp"
#include "protocol.hpp"

namespace ingot::tool {
namespace {

std::string_view take(std::string_view& reply, std::size_t size) {
  if (size > reply.size()) throw Error("the compiled model's output is incomplete");
  return std::exchange(reply, reply.substr(size)).substr(0, size);
}

TensorData take_tensor(std::string_view& reply, const TensorInfo& info) {
  return {info.type, std::string(take(reply, info.bytes()))};
}

}  // namespace

const Description& Engine::description() {
  return description_ ? *description_
                      : *about(path_, [&] { return &description_.emplace(ask_description()); });
}

std::vector<Outcome> Engine::run(const Job& job) {
  const std::vector<StepResult>& steps = description().results;
  const bool needs_resets = !job.is_sequence && job.inputs.size() > 1;
  const bool observed = !can_run_unobserved() || job.wants_times || job.wants_step_outputs || needs_resets;
  const runner::Wishes wishes{static_cast<std::uint16_t>(needs_resets),
                              static_cast<std::uint16_t>(job.wants_step_outputs),
                              static_cast<std::uint16_t>(job.wants_times)};
  std::string request;
  for (const std::string_view inputs : job.inputs) {
    request += inputs;
    if (observed) request.append(reinterpret_cast<const char*>(&wishes), sizeof wishes);
  }

  const std::string bytes = about(path_, [&] { return ask_run(job.inputs.size(), request, observed); });
  std::string_view reply = bytes;
  std::vector<Outcome> outcomes(job.inputs.size());
  for (Outcome& outcome : outcomes) {
    outcome.thread_id = this_thread_id();
    outcome.step_outputs.resize(job.wants_step_outputs ? steps.size() : 0);
    for (std::size_t step = 0; step < outcome.step_outputs.size(); ++step) {
      for (const TensorInfo& tensor : steps[step].tensors)
        outcome.step_outputs[step].push_back(take_tensor(reply, tensor));
    }
    outcome.times.resize(observed ? steps.size() + 1 : 0);
    for (TimeSpan& time : outcome.times) std::memcpy(&time, take(reply, sizeof time).data(), sizeof time);
    for (const PortInfo& port : ports_.outputs) outcome.outputs.push_back(take_tensor(reply, port.info));
  }
  return outcomes;
}

std::size_t Engine::bytes_per_inference(const Job& job) {
  std::size_t bytes = sizeof(Outcome);
  for (const auto* ports : {&ports_.inputs, &ports_.outputs}) {
    for (const PortInfo& port : *ports) bytes += port.info.bytes();
  }
  for (const StepResult& step : description().results) {
    bytes += sizeof(TimeSpan);
    for (const TensorInfo& tensor : step.tensors) bytes += job.wants_step_outputs ? tensor.bytes() : 0;
  }
  return bytes;
}

}  // namespace ingot::tool

// Measures a model: on this machine in microseconds, and under QEMU in instructions.
#include <unistd.h>
#include <algorithm>
#include <cstring>
#include <ingot/text/json_writer.hpp>
#include <utility>
#include <vector>

#include "marks.hpp"
#include "runnable.hpp"

namespace ingot::runner {
namespace {

double now_us() { return static_cast<double>(Streams::now()) / 1e3; }

bool read_inputs(const Runnable& model) {
  Streams streams{stdin};
  for (const std::span<std::byte> input : model.inputs) streams.receive(input.data(), input.size());
  return streams.intact;
}

// Times `run` alone. An inference may use up its inputs, so they are copied in again before each.
Status sample(Runnable& model, double duration_us, std::vector<double>& samples,
              std::vector<std::uint64_t>& fastest_steps) {
  std::vector<std::vector<std::byte>> inputs;
  inputs.reserve(model.inputs.size());
  for (const std::span<std::byte> input : model.inputs) inputs.emplace_back(input.begin(), input.end());
  constexpr std::size_t fewest = 5;
  constexpr std::size_t most = 1 << 21;
  samples.reserve(most);
  const double warm = now_us() + duration_us / 10;
  bool has_run = false;
  for (double end = 0; samples.size() < most && (samples.size() < fewest || end < warm + duration_us);) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      std::memcpy(model.inputs[i].data(), inputs[i].data(), inputs[i].size());
    const double start = now_us();
    const Status status = model.run();
    end = now_us();
    // A cache that grows is full at some point, and then starts again.
    if (!std::exchange(has_run, status.ok()) && !status.ok()) return status;
    if (!status.ok()) {
      model.reset();
      continue;
    }
    if (start >= warm) samples.push_back(end - start);
    for (std::size_t i = 0; i < fastest_steps.size(); ++i)
      fastest_steps[i] =
          std::min(fastest_steps[i], model.observer->times[i][1] - model.observer->times[i][0]);
  }
  std::ranges::sort(samples);
  return {};
}

}  // namespace

Status print_times(Runnable& model, long long microseconds, std::uint64_t loading_start) {
  const double load_ms = static_cast<double>(Streams::now() - loading_start) / 1e6;
  if (!read_inputs(model)) return "cannot read the inputs";
  std::vector<double> samples;
  std::vector<std::uint64_t> fastest_steps(model.observer == nullptr ? 0 : model.step_count, UINT64_MAX);
  if (model.observer != nullptr) model.observer->wishes.step_times = 1;
  if (const Status status = sample(model, static_cast<double>(microseconds), samples, fastest_steps);
      !status.ok())
    return status;

  std::printf(R"({"load_ms": %.1f, )", load_ms);
  if (model.device != nullptr) {
    const auto print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
    detail::JsonWriter{print}.key("device").text(model.device);
    print(", ");
  }
  std::printf(R"("min_us": %.3f, "median_us": %.3f, "runs": %zu, "arena_bytes": %zu)", samples.front(),
              samples[samples.size() / 2], samples.size(), model.arena_bytes);
  if (model.observer != nullptr) {
    std::printf(R"(, "step_min_us": [)");
    for (std::size_t i = 0; i < fastest_steps.size(); ++i)
      std::printf("%s%.3f", i == 0 ? "" : ", ", static_cast<double>(fastest_steps[i]) / 1e3);
    std::printf("]");
  }
  std::printf("}\n");
  return {};
}

// count_plugin.cpp answers it.
[[gnu::noinline]] void record_mark() { close(mark_descriptor); }

Status count_instructions(Runnable& model) {
  if (!read_inputs(model)) return "cannot read the inputs";
  calibrate();
  mark();
  model.run();
  mark();
  return {};
}

}  // namespace ingot::runner

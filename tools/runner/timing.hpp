// Measures a model on this machine, in microseconds, and prints the times as JSON.
#pragma once

#include <time.h>  // NOLINT(modernize-deprecated-headers): clock_gettime is POSIX

#include "runner.hpp"

namespace ingot::runner {

inline double now_us() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

// Times `run` alone. An inference uses up its inputs, so they are copied in again before each.
template <class Net>
bool sample(Net& net, double duration_us, std::span<double>& samples) {
  std::size_t size = 0;
  each_input(net, [&](auto bytes) { size += bytes.size(); });
  const auto inputs = std::make_unique<char[]>(size);
  if (std::fseek(stdin, 0, SEEK_SET) != 0 || std::fread(inputs.get(), 1, size, stdin) != size) return false;

  constexpr std::size_t fewest = 5;
  const double warm = now_us() + duration_us / 10;
  std::size_t count = 0;
  for (double end = 0; count < samples.size() && (count < fewest || end < warm + duration_us);) {
    const char* next = inputs.get();
    each_input(net, [&](auto bytes) {
      std::memcpy(bytes.data(), std::exchange(next, next + bytes.size()), bytes.size());
    });
    const double start = now_us();
    net.run();
    end = now_us();
    if (start >= warm) samples[count++] = end - start;
  }
  samples = samples.first(count);
  std::qsort(samples.data(), count, sizeof(double), [](const void* a, const void* b) {
    const double difference = *static_cast<const double*>(a) - *static_cast<const double*>(b);
    return difference < 0 ? -1 : difference > 0 ? 1 : 0;
  });
  return true;
}

template <int Steps>
struct FastestSteps {
  double start = 0;
  double fastest[Steps + 1] = {};

  void before(const StepInfo& /*step*/) { start = now_us(); }
  void after(const StepInfo& step) {
    const double elapsed = now_us() - start;
    if (fastest[step.index] == 0 || elapsed < fastest[step.index]) fastest[step.index] = elapsed;
  }
};

struct Timing {
  template <int Steps>
  using Hook = FastestSteps<Steps>;

  template <class Net, class Profiled>
  static int measure(Net& net, Profiled* profiled, long long microseconds) {
    const auto duration_us = static_cast<double>(microseconds);
    constexpr std::size_t capacity = 1 << 21;
    const auto storage = std::make_unique<double[]>(capacity);
    std::span samples(storage.get(), capacity);
    if (!sample(net, duration_us, samples)) return fail("cannot read the inputs");
    std::printf(R"({"min_us": %.3f, "median_us": %.3f, "runs": %zu, "arena_bytes": %zu)", samples.front(),
                samples[samples.size() / 2], samples.size(), Net::arena_bytes);
    if (profiled != nullptr) {
      if (!sample(*profiled, duration_us, samples)) return fail("cannot read the inputs");
      std::printf(R"(, "step_min_us": [)");
      for (int i = 0; i < Net::step_count; ++i)
        std::printf("%s%.3f", i == 0 ? "" : ", ", profiled->hook().fastest[i]);
      std::printf("]");
    }
    std::printf("}\n");
    return 0;
  }
};

}  // namespace ingot::runner

// Measures a model on this machine, in microseconds, and prints the times as JSON.
#pragma once

#include "runner.hpp"

namespace ingot::runner {

inline double now_us() { return static_cast<double>(SteadyClock::now()) / 1e3; }

// Times `run` alone. An inference may use up its inputs, so they are copied in again before each.
template <class Net>
Status sample(Net& net, double duration_us, std::span<double>& samples, auto after_each) {
  std::size_t size = 0;
  each_input(net, [&](auto bytes) { size += bytes.size(); });
  const auto inputs = std::make_unique<char[]>(size);
  if (std::fseek(stdin, 0, SEEK_SET) != 0 || std::fread(inputs.get(), 1, size, stdin) != size)
    return "cannot read the inputs";

  constexpr std::size_t fewest = 5;
  const double warm = now_us() + duration_us / 10;
  std::size_t count = 0;
  for (double end = 0; count < samples.size() && (count < fewest || end < warm + duration_us);) {
    const char* next = inputs.get();
    each_input(net, [&](auto bytes) {
      std::memcpy(bytes.data(), std::exchange(next, next + bytes.size()), bytes.size());
    });
    const double start = now_us();
    const Status status = net.run();
    end = now_us();
    if (!status.ok()) return status;
    if (start >= warm) samples[count++] = end - start;
    after_each();
  }
  samples = samples.first(count);
  std::qsort(samples.data(), count, sizeof(double), [](const void* a, const void* b) {
    const double difference = *static_cast<const double*>(a) - *static_cast<const double*>(b);
    return difference < 0 ? -1 : difference > 0 ? 1 : 0;
  });
  return {};
}

template <class Net>
Status print_fastest_steps(Net& net, double duration_us, std::span<double> samples) {
  std::uint64_t fastest[Net::step_count + 1];
  for (std::uint64_t& time : fastest) time = UINT64_MAX;
  net.hook().wishes.step_times = 1;
  const Status status = sample(net, duration_us, samples, [&] {
    for (int i = 0; i < Net::step_count; ++i)
      fastest[i] = detail::min(fastest[i], net.hook().times[i][1] - net.hook().times[i][0]);
  });
  std::printf(R"(, "step_min_us": [)");
  for (int i = 0; i < Net::step_count; ++i)
    std::printf("%s%.3f", i == 0 ? "" : ", ", static_cast<double>(fastest[i]) / 1e3);
  std::printf("]");
  return status;
}

inline void print_device(std::string_view identity) {
  const auto print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  detail::JsonWriter{print}.key("device").text(identity);
  print(", ");
}

struct Timing {
  template <class Model, class BackendList, class... Policies>
  static Status measure(const auto& setup, bool each_step, long long microseconds) {
    using Net = Network<Model, BackendList, Loadable, Policies...>;
    const auto duration_us = static_cast<double>(microseconds);
    constexpr std::size_t capacity = 1 << 21;
    const auto storage = std::make_unique<double[]>(capacity);
    std::span samples(storage.get(), capacity);
    Status status = with_network<Net>(setup, [&](Net& net) {
      std::printf(R"({"load_ms": %.1f, )", static_cast<double>(SteadyClock::now() - setup.start) / 1e6);
      if constexpr (Net::uses_device) print_device(net.session().device()->identity());
      return sample(net, duration_us, samples, [] {});
    });
    if (!status.ok()) return status;
    std::printf(R"("min_us": %.3f, "median_us": %.3f, "runs": %zu, "arena_bytes": %zu)", samples.front(),
                samples[samples.size() / 2], samples.size(), Net::arena_bytes);
    if (each_step) {
      status = with_network<Observed<Model, BackendList, Policies...>>(
          setup, [&](auto& net) { return print_fastest_steps(net, duration_us, samples); });
    }
    std::printf("}\n");
    return status;
  }
};

}  // namespace ingot::runner

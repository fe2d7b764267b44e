// What the profiling hooks add to one model's inference. The networks take turns, and each turn is
// compared with the turn without a hook just before it, so that the machine's drift cancels.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>
#include <ingot/profiling/file_sink.hpp>
#include <ingot/profiling/posix.hpp>
#include <memory>
#include <random>
#include <vector>

#include "bench_model.hpp"

namespace {

using namespace ingot;
using List = Backends<CpuAcc, CpuRef>;
using Packed = Weights<bench_model::Model, List>;
using Service = Profiler<SteadyClock>;

constexpr int turns = 200;
constexpr int runs_per_turn = 100;  // enough to fill a sink's buffer several times

// Starts again when it is full, as a buffer does that something else drains.
struct DrainedBuffer : BufferSink<1 << 16> {
  bool write(std::span<const std::byte> packet) {
    if (BufferSink::write(packet)) return true;
    clear();
    return BufferSink::write(packet);
  }
};

template <class Hook>
using Net = Network<bench_model::Model, List, Loadable, Hooked<Hook>>;

// Every network lies in the same memory, because its place in the caches alone is worth a percent or two.
struct alignas(4096) Place {
  std::byte bytes[std::max(sizeof(Net<LayerTimer<SteadyClock>>), sizeof(Net<Timeline<Service>>))];
};

struct Bench {
  Packed weights;
  Place place;

  // Microseconds per inference. A mean, so that the file's occasional writes count.
  template <class Hook>
  double turn([[maybe_unused]] Service* profiler = nullptr) {
    auto& net = *new (place.bytes) Net<Hook>(weights);
    if constexpr (std::is_same_v<Hook, Timeline<Service>>) net.hook().attach(*profiler);
    std::minstd_rand random;  // every run times the same values
    for (auto& value : net.template input<0>())
      value = static_cast<std::remove_reference_t<decltype(value)>>(static_cast<int>(random() % 255) - 127);
    net.run();
    const std::uint64_t start = SteadyClock::now();
    for (int run = 0; run < runs_per_turn; ++run) net.run();
    return static_cast<double>(SteadyClock::now() - start) / 1e3 / runs_per_turn;
  }
};

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

template <class Hook>
void compare(const char* name, Bench& bench, Service* profiler = nullptr) {
  std::vector<double> times;
  std::vector<double> percents;
  for (int round = 0; round < turns; ++round) {
    times.push_back(bench.turn<NoProfiling>());
    percents.push_back(100 * (bench.turn<Hook>(profiler) / times.back() - 1));
  }
  std::printf("%-22s %+6.2f%% (quartiles %+.2f and %+.2f) of %.1f us\n", name, quantile(percents, 0.5),
              quantile(percents, 0.25), quantile(percents, 0.75), quantile(times, 0.5));
}

bool compare_timeline(const char* name, Bench& bench, ByteSink sink) {
  Service profiler;
  if (!profiler.open({.outgoing = sink}).ok()) return false;
  compare<Timeline<Service>>(name, bench, &profiler);
  return profiler.close().ok() && profiler.dropped_packets() == 0;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a benchmark may end so
  const auto bench = std::make_unique<Bench>();
  if (!bench->weights.load(bench_model::Model::numbers).ok()) return 1;
  compare<NoProfiling>("no hook, again", *bench);
  compare<LayerTimer<SteadyClock>>("layer timer", *bench);

  const auto buffer = std::make_unique<DrainedBuffer>();
  std::string path = std::filesystem::temp_directory_path() / "ingot-bench-XXXXXX";
  close(mkstemp(path.data()));
  const auto file = std::make_unique<FileSink>(path.c_str());
  unlink(path.c_str());
  if (compare_timeline("timeline, to a buffer", *bench, *buffer) &&
      compare_timeline("timeline, to a file", *bench, *file))
    return 0;
  std::fputs("the capture could not be written\n", stderr);
  return 1;
}

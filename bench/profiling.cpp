// What the profiling hooks add to one model's inference. The networks take turns, and each turn is
// compared with the turn without a hook just before it, so that the machine's drift cancels.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>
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

constexpr int turns = 400;
constexpr int runs_per_turn = 50;

// Starts again when it is full, as a buffer does that something else drains.
struct DrainedBuffer : BufferSink<1 << 16> {
  bool write(std::span<const std::byte> packet) {
    if (BufferSink::write(packet)) return true;
    clear();
    return BufferSink::write(packet);
  }
};

template <class Hook>
auto network(const Packed& weights) {
  auto net = std::make_unique<Network<bench_model::Model, List, Loadable, KeepInputs, Hooked<Hook>>>(weights);
  std::minstd_rand random;  // every run times the same values
  for (auto& value : net->template input<0>())
    value = static_cast<std::remove_reference_t<decltype(value)>>(static_cast<int>(random() % 255) - 127);
  return net;
}

// Microseconds per inference. A mean, so that the file's occasional writes count.
double turn(auto& net) {
  net.run();
  const std::uint64_t start = SteadyClock::now();
  for (int run = 0; run < runs_per_turn; ++run) net.run();
  return static_cast<double>(SteadyClock::now() - start) / 1e3 / runs_per_turn;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

void compare(const char* name, auto& plain, auto& hooked) {
  std::vector<double> times;
  std::vector<double> percents;
  for (int round = 0; round < turns; ++round) {
    times.push_back(turn(plain));
    percents.push_back(100 * (turn(hooked) / times.back() - 1));
  }
  std::printf("%-22s %+6.2f%% (quartiles %+.2f and %+.2f) of %.1f us\n", name, quantile(percents, 0.5),
              quantile(percents, 0.25), quantile(percents, 0.75), quantile(times, 0.5));
}

bool compare_timeline(const char* name, auto& plain, const Packed& weights, ByteSink sink) {
  Service profiler;
  if (!profiler.open({.outgoing = sink}).ok()) return false;
  const auto traced = network<Timeline<Service>>(weights);
  traced->hook().attach(profiler);
  compare(name, plain, *traced);
  return profiler.close().ok() && profiler.dropped_packets() == 0;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a benchmark may end so
  const auto weights = std::make_unique<Packed>();
  if (!weights->load(bench_model::Model::numbers).ok()) return 1;
  const auto plain = network<NoProfiling>(*weights);
  compare("no hook, again", *plain, *network<NoProfiling>(*weights));
  compare("layer timer", *plain, *network<LayerTimer<SteadyClock>>(*weights));

  const auto buffer = std::make_unique<DrainedBuffer>();
  std::string path = std::filesystem::temp_directory_path() / "ingot-bench-XXXXXX";
  close(mkstemp(path.data()));
  const auto file = std::make_unique<FileSink>(path.c_str());
  unlink(path.c_str());
  if (compare_timeline("timeline, to a buffer", *plain, *weights, *buffer) &&
      compare_timeline("timeline, to a file", *plain, *weights, *file))
    return 0;
  std::fputs("the capture could not be written\n", stderr);
  return 1;
}

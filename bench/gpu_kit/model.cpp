// Checks one model's goldens on GpuAcc, before and after tuning and in half precision, and prints its times
// as a row of a table. run.sh compiles it with that model's model.hpp.
//
//   model FOLDER BOUND DEVICE TUNING_LEVEL
#define INGOT_LOAD_OPENCL
#include <ingot/backends/gpu_acc.hpp>

#include <cmath>
#include <cstdio>
#include <ingot/host/npy.hpp>
#include <ingot/profiling/posix.hpp>
#include <ingot/runtime/network.hpp>

#include "model.hpp"

namespace {

using namespace ingot;
namespace opencl = detail::opencl;
using opencl::cat;
using List = Backends<GpuAcc>;
using Net = Network<model::Model, List, Loadable>;

[[noreturn]] void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

void check(Status status) {
  if (!status.ok()) fail(cat(status.subject(), " ", status.reason()));
}

double microseconds_of(auto action) {
  const std::uint64_t start = SteadyClock::now();
  action();
  return static_cast<double>(SteadyClock::now() - start) / 1e3;
}

// The fastest within half a second.
double fastest(auto action) {
  double best = HUGE_VAL;
  for (double spent = 0; spent < 5e5;) {
    const double own = microseconds_of(action);
    best = std::min(best, own);
    spent += own;
  }
  return best;
}

// Returns the float multiply-adds in a microsecond of a kernel that does nothing else.
double peak_of(const GpuDevice& device) {
  constexpr int chains = 8;
  constexpr int rounds = 2048;
  const opencl::Compiler compiler{cl::Context(device.handle), device};
  const opencl::Profile profile = compiler.profile(device.is_cpu);
  const opencl::Tile tile{.lanes = device.is_cpu ? 16 : 4, .group = std::min(64, compiler.most_in_group())};
  const int items = profile.compute_units * (device.is_cpu ? 256 : 8192);
  opencl::Kernel kernel(tile, items);
  kernel("CHAINS", chains)("ROUNDS", rounds).writes("output", cat("float", tile.lanes), {}).add(R"(
  const float$ factor = output[item];
  float$ sums[CHAINS];
  UNROLL for (int i = 0; i < CHAINS; ++i) sums[i] = factor + (float)i;
  for (int round = 0; round < ROUNDS; ++round) UNROLL for (int i = 0; i < CHAINS; ++i) sums[i] = sums[i] * factor + factor;
  UNROLL for (int i = 1; i < CHAINS; ++i) sums[0] += sums[i];
  output[item] = sums[0];
)");
  opencl::Failure failure;
  opencl::Program program({kernel});
  const cl::Buffer zeros = detail::gpu::make_buffer(
      compiler, CL_MEM_READ_WRITE, std::vector<std::byte>(sizeof(float) * tile.lanes * items), "the sums",
      failure);
  opencl::Buffers buffers{zeros, zeros, zeros};
  if (!program.build(compiler, failure)) fail(failure.message());
  const opencl::BoundKernel bound = program.bind(0, compiler, buffers, failure);
  const cl::CommandQueue queue(compiler.context, device.handle);
  const double time = fastest([&] {
    if (!failure.check(bound.enqueue(queue), "run a kernel")) fail(failure.message());
    queue.finish();
  });
  return 1.0 * items * tile.lanes * chains * rounds / time;
}

std::string data_of(const std::string& path, std::size_t bytes) {
  detail::FileArray array;
  const std::string failure = detail::npy::read(detail::read_whole(path).value_or(""), array);
  if (!failure.empty() || array.data.size() != bytes) fail(cat(path, " does not fit the model. ", failure));
  return array.data;
}

// Returns the largest difference, as a share of the golden's largest magnitude.
template <class T>
double error_of(std::span<const T> actual, const std::string& path) {
  const std::string bytes = data_of(path, actual.size_bytes());
  double error = 0;
  double magnitude = 1e-30;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    T golden;
    __builtin_memcpy(&golden, &bytes[i * sizeof golden], sizeof golden);
    const double difference = golden == actual[i] ? 0 : std::abs(1.0 * golden - 1.0 * actual[i]);
    error = std::isnan(difference) ? HUGE_VAL : std::max(error, difference);
    magnitude = std::max(magnitude, std::abs(1.0 * golden));
  }
  return std::is_integral_v<T> && error > 0 ? HUGE_VAL : error / magnitude;
}

template <int... In, int... Out>
double worst_error(Net& net, const std::string& folder, std::integer_sequence<int, In...> /*inputs*/,
                   std::integer_sequence<int, Out...> /*outputs*/) {
  double worst = 0;
  int cases = 0;
  for (std::string own; std::filesystem::exists(own = cat(folder, "/case", cases, "/")); ++cases) {
    (data_of(cat(own, "input", In, ".npy"), Net::input_info<In>.bytes())
         .copy(reinterpret_cast<char*>(net.input<In>().data()), Net::input_info<In>.bytes()),
     ...);
    check(net.run());
    worst = std::max({worst, error_of<Storage<Net::output_info<Out>.type>>(
                                 net.output<Out>(), cat(own, "output", Out, ".npy"))...});
  }
  if (cases == 0) fail(cat(folder, " has no case0"));
  return worst;
}

struct Result {
  double load_us;
  double error;
  double run_us;
};

Result measure(Net& net, const GpuOptions& options, const std::string& folder) {
  return {microseconds_of([&] { check(net.prepare(options)); }),
          worst_error(net, folder, std::make_integer_sequence<int, Net::input_count>{},
                      std::make_integer_sequence<int, Net::output_count>{}),
          fastest([&] { check(net.run()); })};
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a benchmark may end so
  if (argc != 5) fail("usage: model FOLDER BOUND DEVICE TUNING_LEVEL");
  const std::string folder = argv[1];
  const double bound = std::strtod(argv[2], nullptr);
  const std::size_t device = std::strtoul(argv[3], nullptr, 10);
  const auto level = static_cast<int>(std::strtol(argv[4], nullptr, 10));
  const auto weights = std::make_unique<Weights<model::Model, List>>();
  check(weights->load(model::Model::numbers));
  const auto net = std::make_unique<Net>(*weights);

  const Result plain = measure(*net, {.device = device}, folder);
  const Result tuned =
      level == 0 ? plain
                 : measure(*net, {.device = device, .tuning_path = folder + "/tuning", .tuning_level = level},
                           folder);
  const Result half = measure(*net, {.device = device, .half = true}, folder);
  double macs = 0;
  for (const StepInfo& step : Net::steps()) macs += static_cast<double>(step.macs);
  const double peak = peak_of(*net->session().device());
  const bool matches = plain.error <= bound && tuned.error <= bound;
  std::printf("%-28s %-8s %8.0f %10.0f %10.0f %7.1f%% %10.0f %9.2g %10.0f  %s\n",
              std::filesystem::path(folder).filename().c_str(), matches ? "match" : "DIFFER",
              plain.load_us / 1e3, plain.run_us, tuned.run_us, 100 * macs / tuned.run_us / peak, half.run_us,
              half.error, peak / 1e3, net->session().device()->identity().c_str());
  return matches ? 0 : 1;
}

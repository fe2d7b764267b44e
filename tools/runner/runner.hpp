// The program that the command builds around a model. It is compiled with every model, so it stays small.
//
//   program run STEPS             raw inputs on standard input, raw outputs on standard output
//   program time MICROSECONDS     raw inputs on standard input, times as JSON
//   program profile MICROSECONDS  the same, with each step's time
//   program describe 0            the steps as JSON
//
// The weights are Loadable: packing them at start-up takes milliseconds, and in the compiler seconds.
#pragma once

#include <time.h>  // NOLINT(modernize-deprecated-headers): clock_gettime is POSIX

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ingot/ingot.hpp>
#include <memory>

namespace ingot::runner {

inline double now_us() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

inline int fail(const char* reason, const char* subject = "") {
  std::fprintf(stderr, "%s%s%s\n", subject, *subject == '\0' ? "" : ": ", reason);
  return 1;
}

template <class Net, class Visit>
void each_input(Net& net, Visit visit) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (visit(std::as_writable_bytes(net.template input<Index>())), ...);
  }(std::make_integer_sequence<int, Net::input_count>{});
}

template <class Net>
int run(Net& net, long long steps) {
  bool complete = true;
  const auto write = [&](auto bytes) {
    complete = complete && std::fwrite(bytes.data(), bytes.size(), 1, stdout) == 1;
  };
  for (long long step = 0; step < steps && complete; ++step) {
    each_input(net, [&](auto bytes) {
      complete = complete && std::fread(bytes.data(), bytes.size(), 1, stdin) == 1;
    });
    net.run();
    [&]<int... Index>(std::integer_sequence<int, Index...>) {
      (write(std::as_bytes(net.template output<Index>())), ...);
    }(std::make_integer_sequence<int, Net::output_count>{});
  }
  return complete && std::fflush(stdout) == 0 ? 0 : fail("cannot pass the tensors through a temporary file");
}

// Times `run` alone. An inference uses up its inputs, so they are copied in again before each.
template <class Net>
bool measure(Net& net, double duration_us, std::span<double>& samples) {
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

template <class Net, class Profiled>
int time(Net& net, Profiled* profiled, double duration_us) {
  constexpr std::size_t capacity = 1 << 21;
  const auto storage = std::make_unique<double[]>(capacity);
  std::span samples(storage.get(), capacity);
  if (!measure(net, duration_us, samples)) return fail("cannot read the inputs");
  std::printf(R"({"min_us": %.3f, "median_us": %.3f, "runs": %zu, "arena_bytes": %zu)", samples.front(),
              samples[samples.size() / 2], samples.size(), Net::arena_bytes);
  if (profiled != nullptr) {
    if (!measure(*profiled, duration_us, samples)) return fail("cannot read the inputs");
    std::printf(R"(, "step_min_us": [)");
    for (int i = 0; i < Net::step_count; ++i)
      std::printf("%s%.3f", i == 0 ? "" : ", ", profiled->hook().fastest[i]);
    std::printf("]");
  }
  std::printf("}\n");
  return 0;
}

inline void print_tensors(const char* key, std::span<const TensorInfo> tensors) {
  std::printf(R"("%s": [)", key);
  for (const TensorInfo& tensor : tensors) {
    std::printf(R"(%s"%s")", &tensor == tensors.data() ? "" : ", ", (Text<128>{} << tensor).data());
  }
  std::printf("], ");
}

// Generated names need no escaping.
inline int describe(std::span<const StepInfo> steps, std::size_t arena_bytes, std::size_t weight_bytes) {
  std::printf(R"({"instruction_set": "%s", "arena_bytes": %zu, "weight_bytes": %zu, "steps": [)",
              instruction_set, arena_bytes, weight_bytes);
  for (const StepInfo& step : steps) {
    std::printf(R"(%s{"layers": [)", step.index == 0 ? "" : ", ");
    for (const LayerInfo& layer : step.layers) {
      std::printf(R"(%s{"name": "%s", "type": "%s"})", &layer == step.layers.data() ? "" : ", ", layer.node,
                  layer.type);
    }
    std::printf(R"(], "backend": "%s", "kernel": "%s", )", step.backend, step.kernel);
    print_tensors("inputs", step.inputs);
    print_tensors("outputs", step.outputs);
    std::printf(R"("macs": %lld, "scratch_bytes": %zu, "live_bytes": %zu})",
                static_cast<long long>(step.macs), step.scratch_bytes, step.live_bytes);
  }
  std::printf("]}\n");
  return 0;
}

template <class Model, class BackendList>
int serve(int argc, char** argv) {
  using Schedule = detail::Schedule<Model, BackendList>;
  if constexpr (Schedule::problem.found()) {
    static constexpr detail::Message message = Schedule::message();
    return fail(message.data());
  } else {
    if (argc != 3) return fail("the ingot command runs this program");
    using Net = Network<Model, BackendList, Loadable>;
    using Profiled = Network<Model, BackendList, Loadable, Hooked<FastestSteps<Net::step_count>>>;
    using Packed = Weights<Model, BackendList>;
    const auto asks = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
    const long long amount = std::strtoll(argv[2], nullptr, 10);

    static constexpr auto steps = Net::steps();
    if (asks("describe")) return describe(steps, Net::arena_bytes, sizeof(Packed));

    const std::unique_ptr<Packed> weights(new (std::nothrow) Packed);
    if (!weights) return fail("there is not enough memory for the weights");
    if (const Status status = weights->load(detail::embedded_numbers<Model>()); !status.ok()) {
      return fail(status.reason(), status.subject());
    }
    const std::unique_ptr<Net> net(new (std::nothrow) Net(*weights));
    const std::unique_ptr<Profiled> profiled(asks("profile") ? new (std::nothrow) Profiled(*weights)
                                                             : nullptr);
    if (!net || (asks("profile") && !profiled)) return fail("there is not enough memory for the arena");
    return asks("run") ? run(*net, amount) : time(*net, profiled.get(), static_cast<double>(amount));
  }
}

}  // namespace ingot::runner

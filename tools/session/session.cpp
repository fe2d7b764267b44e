#include "session/session.hpp"

#include <future>
#include <iomanip>
#include <set>

#include "io/signals.hpp"
#include "messages.hpp"
#include "session/inputs.hpp"
#include "session/layer_outputs.hpp"
#include "session/outputs.hpp"
#include "session/path_lists.hpp"
#include "session/printing.hpp"
#include "session/profile_replay.hpp"

namespace ingot::tool {
namespace {

constexpr std::size_t batch_bytes = 64 << 20;

fs::path dot_path(const RunOptions& options) { return fs::path(options.model).replace_extension(".dot"); }

void check_written_paths(const RunOptions& options, const Runnable& model) {
  std::vector<fs::path> read = options.sources(model.other_files);
  options.gpu.check(model.placement.names_gpu() || Placement{options.other_backends}.names_gpu(), read);
  read.insert(read.end(), {options.gpu.cache_file, options.gpu.tuning_path});
  std::vector<fs::path> written = options.output_files;
  if (options.write_dot) written.push_back(dot_path(options));
  // The command line does not name this one.
  if (std::error_code ignored; options.write_dot && fs::is_regular_file(dot_path(options), ignored) &&
                               !read_file(dot_path(options)).starts_with("digraph Optimized {"))
    throw Error(cat("-v: ", dot_path(options).string(), " exists, and ingot did not write it; move it away"));
  for (const fs::path& capture : {options.profiling.outgoing, options.profiling.incoming}) {
    if (!capture.empty()) written.push_back(capture);
  }
  std::set<fs::path> targets;
  for (const fs::path& path : written) {
    check_writable(path, read);
    if (!is_special(path) && !targets.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw Error(cat(path.string(), ": the command line names it twice"));
  }
}

std::string milliseconds(double time) { return cat(std::fixed, std::setprecision(2), time, " ms"); }

class Session {
 public:
  Session(const RunOptions& options, const Runnable& model)
      : options_(&options),
        model_(&model),
        inputs_(read_inputs(model.ports.inputs, options)),
        count_(options.reading.sequence ? inputs_.size() : options.iterations),
        outputs_(model.ports.outputs, options, count_),
        layers_(options) {
    Placement placement = model.placement;
    placement.unfused = options.print_layers || options.save_layers;
    engine_ = model.make_engine(placement);
    if (!options.other_backends.empty()) other_ = model.make_engine({options.other_backends});
  }

  void run() {
    const Description& description = engine_->description();
    description.warn_of_fallbacks();
    ProfileReplay profile(options_->profiling, description);
    std::optional<LayerComparison> comparison;
    const bool has_lengths = std::ranges::any_of(description.network.steps(), [](const Vertex& step) {
      return step.type == std::string_view("Length") || step.type == std::string_view("NonMaxSuppression");
    });
    if (other_ && has_lengths)
      note("-B compares only the outputs: the layers' entries past a length are undefined");
    if (other_ && !has_lengths) comparison.emplace(description, other_->description());
    if (other_) other_->description();
    print_network_info(model_->ports, std::cerr);

    const std::size_t threads = std::max<std::size_t>(options_->concurrent, 1);
    const std::size_t fitting =
        std::max<std::size_t>(batch_bytes / threads / engine_->bytes_per_inference(job(0, 0)), 1);
    const std::size_t batch =
        options_->reading.sequence ? count_ : std::min(fitting, (count_ + threads - 1) / threads);
    for (std::size_t first = 0; first < count_; first += batch * threads) {
      const std::vector<Outcome> own = run_batches(*engine_, first, batch, threads);
      const std::vector<Outcome> other =
          other_ ? run_batches(*other_, first, batch, threads) : std::vector<Outcome>{};
      for (std::size_t i = 0; i < own.size(); ++i) {
        layers_.add(description, own[i], std::cout);
        report_time(own[i]);
        outputs_.add(own[i], std::cout);
        profile.add(own[i]);
        if (other_) outputs_.compare(own[i], other[i]);
        if (comparison) comparison->add(own[i], other[i]);
      }
    }

    std::vector<FileContent> files;
    if (options_->write_dot) files.push_back({dot_path(*options_), std::string(description.dot)});
    const std::vector<std::string> excesses = outputs_.finish(std::cout, files);
    if (comparison) comparison->print(std::cout);
    layers_.finish(files);
    profile.finish(std::cout, files);
    std::cout.flush();
    write_files(files);
    if (!excesses.empty()) throw Error(cat("the tolerance was exceeded:\n  ", join(excesses, "\n  ")));
    if (options_->threshold_ms > 0 && slowest_ms_ > options_->threshold_ms)
      throw Error(cat("the threshold time of ", options_->threshold_ms,
                      " ms was exceeded: an inference took ", slowest_ms_, " ms"));
  }

 private:
  [[nodiscard]] Job job(std::size_t first, std::size_t count) const {
    Job result{{},
               options_->reading.sequence,
               options_->profiling.events || options_->profiling.external,
               options_->print_layers || options_->save_layers || other_};
    for (std::size_t i = first; i < std::min(first + count, count_); ++i)
      result.inputs.emplace_back(inputs_[i % inputs_.size()]);
    return result;
  }

  // Each thread takes one batch, on a network of its own.
  std::vector<Outcome> run_batches(Engine& engine, std::size_t first, std::size_t batch,
                                   std::size_t threads) const {
    std::vector<std::future<std::vector<Outcome>>> running;
    for (; running.size() < threads && first < count_; first += batch) {
      running.push_back(std::async(threads > 1 ? std::launch::async : std::launch::deferred,
                                   [&engine, own = job(first, batch)] { return engine.run(own); }));
    }
    std::vector<Outcome> outcomes;
    for (auto& one : running) {
      for (Outcome& outcome : one.get()) outcomes.push_back(std::move(outcome));
    }
    return outcomes;
  }

  void report_time(const Outcome& outcome) {
    if (model_->is_emulated) return;
    const double time = static_cast<double>(outcome.times.back().stop - outcome.times.back().start) / 1e6;
    const double threshold = options_->threshold_ms;
    slowest_ms_ = std::max(slowest_ms_, time);
    if (options_->reading.sequence && threshold == 0) return;  // a line per step would bury everything else
    std::cerr << cat("Info: Inference time: ", milliseconds(time), '\n');
    if (threshold > 0) {
      std::cerr << cat("Info: Threshold time: ", milliseconds(threshold),
                       "\nInfo: Threshold time - Inference time: ", milliseconds(threshold - time), '\n');
    }
  }

  const RunOptions* options_;
  const Runnable* model_;
  std::vector<std::string> inputs_;
  std::size_t count_;
  Outputs outputs_;
  LayerOutputs layers_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> other_;
  double slowest_ms_ = 0;
};

}  // namespace

void run_session(const RunOptions& options, const Runnable& model) {
  RunOptions checked = options;
  if (!options.other_backends.empty())
    checked.other_backends = usable_backends(options.other_backends, "-B", model.gpu_obstacle);
  if (model.is_emulated && options.threshold_ms > 0)
    throw UsageError("--threshold-time (-r) is for the host: under QEMU, `ingot bench` counts instructions");
  if (model.is_emulated && (options.profiling.events || options.profiling.external))
    note("the profile's times are QEMU's, not the target's");
  const std::size_t outputs = options.output_names.empty() ? without_lengths(model.ports.outputs).size()
                                                           : options.output_names.size();
  checked.output_files = paths_to_write(options.output_words, outputs, options.iterations);
  check_written_paths(checked, model);
  // A reader that stops early, such as `head`, must not end the run before its files are written.
  const bool writes =
      !checked.output_files.empty() || options.write_dot || options.save_layers || options.profiling.external;
  const HeldSignals held(writes ? std::vector{SIGPIPE} : std::vector<int>{});
  Session(checked, model).run();
}

}  // namespace ingot::tool

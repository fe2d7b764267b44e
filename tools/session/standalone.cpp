// The main function of a runner that `ingot build` writes.
#include "session/standalone.hpp"

#include "messages.hpp"
#include "session/flags.hpp"
#include "session/session.hpp"

namespace ingot::tool {
namespace {

class LinkedEngine final : public Engine {
 public:
  LinkedEngine(const BuiltModel& model, const BuiltVariant& variant, const GpuFlags& gpu)
      : Engine(model.name, model.ports), variant_(&variant), device_words_(gpu.words({})) {}

 private:
  std::string ask_description() override {
    std::string fields;
    variant_->describe(fields);
    return fields;
  }

  std::string ask_run(std::size_t count, std::string_view request, bool /*observed*/) override {
    const std::unique_ptr<runner::Runnable> model(variant_->make());
    std::vector<char*> words(device_words_.size());
    std::ranges::transform(device_words_, words.begin(), [](std::string& word) { return word.data(); });
    char* data = nullptr;
    std::size_t size = 0;
    std::FILE* input = fmemopen(const_cast<char*>(request.data()), request.size(), "r");
    std::FILE* output = open_memstream(&data, &size);
    Status status = !model || input == nullptr || output == nullptr ? "there is not enough memory"
                                                                    : model->prepare({}, words);
    if (status.ok()) status = runner::run_observed(*model, {input, output}, static_cast<long long>(count));
    for (std::FILE* stream : {input, output}) {
      if (stream != nullptr) std::fclose(stream);
    }
    const std::unique_ptr<char, void (*)(void*)> reply(data, std::free);
    if (!status.ok())
      throw Error(cat(status.subject(), *status.subject() == '\0' ? "" : ": ", status.reason()));
    return {reply.get(), size};
  }

  const BuiltVariant* variant_;
  std::vector<std::string> device_words_;
};

// Two lists give the same result if every layer is taken before they part.
bool serves(Engine& engine, const Placement& built, const Placement& wanted) {
  const auto shared_end = std::ranges::mismatch(built.backends, wanted.backends).in1;
  if (shared_end == built.backends.begin()) return false;
  return std::ranges::none_of(engine.description().fallbacks, [&](const Fallback& refusal) {
    return refusal.backend == *std::prev(shared_end);
  });
}

std::unique_ptr<Engine> engine_for(const BuiltModel& model, const Placement& wanted, const GpuFlags& gpu) {
  std::vector<std::string> choices;
  for (const BuiltVariant& variant : model.variants) {
    const Placement& built = variant.placement;
    if (built.unfused != wanted.unfused) continue;
    auto engine = std::make_unique<LinkedEngine>(model, variant, gpu);
    if (built.pins == wanted.pins && serves(*engine, built, wanted)) return engine;
    choices.push_back(built.flags());
  }
  throw Error(
      cat("this runner cannot run ", wanted.flags(), ": `ingot build` made it for ", join(choices, ", ")));
}

// A script may name the model, its subgraph and its shapes. They must be those that are built in.
void check_same_model(const BuiltModel& model, const RunOptions& options, bool names_subgraph) {
  if (!options.model.empty() && file_checksum(read_file(options.model)) != model.checksum)
    throw Error(cat(options.model.string(), ": this runner was built from another file, ", model.name));
  if (names_subgraph && options.import.subgraph != model.subgraph)
    throw Error(cat("-x: this runner was built for subgraph ", model.subgraph));
  if (!options.import.sizes.empty())
    throw Error("-s: the sizes of this runner are built in; NAME=N is for `ingot build`");
  const std::vector<PortInfo> inputs = without_lengths(model.ports.inputs);
  const auto shapes = options.import.shapes_for(names_of(inputs));
  for (std::size_t i = 0; const PortInfo& port : inputs) {
    if (shapes[i++].value_or(port.info.shape) != port.info.shape)
      throw Error(cat("-s: this runner was built with ", port.subject(), " as ", describe(port.info)));
  }
}

// What the flags leave out stays as it was built.
Placement placement_within(const BuiltModel& model, const PlacementFlags& flags) {
  Placement built = model.variants.front().placement;
  Placement asked = placement_of(flags, model.gpu_obstacle);
  if (const std::string obstacle = built.names_gpu() ? model.gpu_obstacle() : ""; !obstacle.empty()) {
    built = built.without_gpu();
    if (flags.backends.empty())
      warn("GpuAcc cannot run (", obstacle, "), so the model runs with ", built.flags());
  }
  if ((flags.threads > 0 && asked.threads != built.threads) || (asked.row_by_row && !built.row_by_row) ||
      (asked.reuse_inputs && !built.reuse_inputs))
    throw Error(
        cat("--threads, --row-by-row and --reuse-inputs are built in: `ingot build` made this runner for ",
            built.flags()));
  if (!flags.backends.empty() && asked.backends != built.backends) return asked;
  if (!flags.pins.empty()) built.pins = asked.pins;
  return built;
}

void run(int argc, char** argv) {
  const BuiltModel model = built_model();
  CLI::App app(
      cat("Runs ", model.name, ", which is built in. MODEL is optional, and is checked against it."));
  RunOptions options;
  add_run_flags(app, options);
  if (!parse_command_line(app, argc, argv)) return;
  check_run_flags(app, options);
  check_same_model(model, options, app.count("-x") > 0);
  if (options.model.empty()) options.model = model.name;  // for -v

  const Placement placement = placement_within(model, options.placement);
  run_session(options, {model.ports, placement,
                        [&](const Placement& wanted) { return engine_for(model, wanted, options.gpu); },
                        model.gpu_obstacle});
}

}  // namespace
}  // namespace ingot::tool

int main(int argc, char** argv) {
  return ingot::tool::exit_status_of([&] { ingot::tool::run(argc, argv); });
}

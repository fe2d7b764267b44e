// Times other kernels for each layer than the cost model's, and writes down those that are faster.
#include <iomanip>
#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/machines.hpp"
#include "emit/tuning_file.hpp"
#include "emit/weight_file.hpp"
#include "messages.hpp"
#include "plan/alternatives.hpp"
#include "rewrite/specialize.hpp"
#include "session/inputs.hpp"

namespace ingot::tool {
namespace {

// Smaller gains are mostly noise.
constexpr double least_layer_gain = 1.03;
constexpr double least_model_gain = 1.01;
constexpr int turns = 6;

// The steps that hold one kind of layer. The layers of a pipeline have one time together.
struct Timed {
  double microseconds = 0;
  std::string nodes;
  std::string kernel;
};
using TimesByLayer = std::map<std::string, Timed>;

class Tuner {
 public:
  Tuner(const Model& model, const Request& request, const detail::Machine& machine)
      : model_(&model),
        request_(&request),
        placement_(placement_of(request.placement, [] { return "only CpuAcc's kernels are tuned"; })),
        inputs_(given_or_seeded_inputs(ports_of(model).inputs, request)),
        instruction_set_(name_of(machine)),
        usual_(model, request.model, placement_, target_named("host")) {
    for (const ModelNode& node : model.nodes) {
      const std::optional<TunableLayer> layer = TunableLayer::of(model, node, machine);
      if (!layer) continue;
      layer_of_node_[node.name] = layer->description;
      alternatives_[layer->description] = alternatives_for(layer->key, machine);
    }
  }

  TunedLayers run() {
    TunedLayers best = search();
    if (!best.choices.empty() && !is_faster_whole(best)) best.choices.clear();
    if (best.choices.empty()) std::cout << "The usual kernels are the fastest here.\n";
    return best;
  }

 private:
  struct Gain {
    double factor = least_layer_gain;
    std::string text;
  };

  // In round n, every layer tries its nth alternative.
  TunedLayers search() {
    TunedLayers best{instruction_set_, {}};
    std::map<std::string, Gain> gains;
    for (std::size_t round = 0; round < request_->candidates; ++round) {
      TunedLayers trial{instruction_set_, {}};
      for (const auto& [layer, list] : alternatives_) {
        if (round < list.size()) trial.choices[layer] = list[round];
      }
      if (trial.choices.empty()) break;
      const auto [before, after] = beside_usual(trial, [&](CompiledModel& own) { return time_layers(own); });
      for (const auto& [layer, now] : after) {
        const Timed& then = before.at(layer);
        // Another tile may cut the pipelines elsewhere, and such times cannot be compared.
        if (!trial.choices.contains(layer) || now.nodes != then.nodes ||
            then.microseconds <= now.microseconds * gains[layer].factor)
          continue;
        best.choices[layer] = trial.choices[layer];
        gains[layer] = {then.microseconds / now.microseconds,
                        cat(std::fixed, std::setprecision(2), layer, "\n  ", then.microseconds, " us as ",
                            then.kernel, ", ", now.microseconds, " us as ", now.kernel, "\n")};
      }
    }
    for (const auto& [layer, gain] : gains) std::cout << gain.text;
    return best;
  }

  bool is_faster_whole(const TunedLayers& tuned) {
    const auto [before, after] = beside_usual(tuned, [&](CompiledModel& own) {
      return TimesByLayer{{"", {own.time(inputs_, 2 * seconds())["min_us"], "", ""}}};
    });
    std::cout << std::fixed << std::setprecision(2) << "The whole model takes " << before.at("").microseconds
              << " us as usual, and " << after.at("").microseconds << " us with these.\n";
    return before.at("").microseconds > after.at("").microseconds * least_model_gain;
  }

  // Returns the fastest times without and with `tuned`. The two builds take turns, so that a slow spell of
  // the machine hits both.
  std::array<TimesByLayer, 2> beside_usual(const TunedLayers& tuned,
                                           const std::function<TimesByLayer(CompiledModel&)>& time) {
    Model model = *model_;
    model.tuned = tuned;
    apply_tuning(model);
    CompiledModel other(model, request_->model, placement_, target_named("host"));
    std::array<TimesByLayer, 2> fastest;
    for (int turn = 0; turn < 2 * turns; ++turn) {
      for (const auto& [layer, now] : time(turn % 2 == 0 ? usual_ : other)) {
        Timed& best = fastest[turn % 2].try_emplace(layer, now).first->second;
        best.microseconds = std::min(best.microseconds, now.microseconds);
      }
    }
    return fastest;
  }

  [[nodiscard]] double seconds() const { return request_->seconds.value_or(0.1); }

  TimesByLayer time_layers(CompiledModel& compiled) const {
    TimesByLayer times;
    for (const auto& step : compiled.time_steps(inputs_, seconds())) {
      for (const auto& node : step["layers"]) {
        const auto found = layer_of_node_.find(node["name"].get<std::string>());
        if (found == layer_of_node_.end() || step["backend"] != "CpuAcc") continue;
        Timed& own = times[found->second];
        own = {own.microseconds + step["min_us"].get<double>(), own.nodes + step["layers"].dump(),
               step["kernel"]};
      }
    }
    return times;
  }

  const Model* model_;
  const Request* request_;
  Placement placement_;
  std::string inputs_;
  std::string instruction_set_;
  CompiledModel usual_;
  std::map<std::string, std::string> layer_of_node_;
  std::map<std::string, std::vector<KernelChoice>> alternatives_;  // by layer
};

}  // namespace

void tune_command(const Request& request) {
  const detail::Machine machine = machine_of(target_named("host"));
  if (machine.family == detail::Family::small)
    throw Error(cat("only the kernels for x86 and NEON have choices, and this build is for ",
                    machine.instruction_set));
  Model model = load_model(request);
  check_writable(request.product, request.sources(model.other_files));
  const std::uint64_t architecture = architecture_of(model);
  specialize(model);
  write_files({{request.product, format_tuning_file(Tuner(model, request, machine).run(), architecture)}});
}

}  // namespace ingot::tool

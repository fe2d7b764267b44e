// The subcommands. Each throws an Error when it fails.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "ingot/core/machine.hpp"
#include "model/model.hpp"
#include "session/options.hpp"

namespace ingot::tool {

// The other subcommands share some of run's options.
struct Request : RunOptions {
  std::string target = "host";
  std::vector<std::string> packed_for;  // the --target of compile, export and inspect
  bool json = false;
  bool dot = false;
  bool html = false;
  bool measures = false;
  bool layers = false;
  std::optional<double> seconds;
  std::size_t candidates = 6;
  fs::path weights;
  fs::path tuned;
  fs::path second_model;  // of --then
  int period = 1;         // of its runs
  int streamed_samples = 0;
  fs::path product;  // what -o names
  std::string name_space;
  std::optional<std::size_t> ram_limit;
  bool loadable = false;
  bool in_place = false;
  bool shares_arena = false;
  bool has_hook = false;
  bool prebuilt = false;
  std::string processor_flags;
  bool no_self_test = false;
  bool clear = false;
  fs::path capture;
  std::string format = "text";

  // Returns `packed_for`, taken apart at its commas.
  [[nodiscard]] std::vector<std::string> listed_targets() const;
  // That of --namespace or --name, or else one close to `otherwise`.
  [[nodiscard]] std::string chosen_name(const char* flag, const std::string& otherwise) const;
  // Returns those of `packed_for`, or else those with these names.
  [[nodiscard]] std::vector<detail::Machine> machines(const std::vector<std::string>& otherwise = {}) const;
};

// The paths of --include become absolute, unless they are for the user's own build.
Model load_model(const Request& request, bool keeps_header_paths = false);
// The same, as it runs with the weights that it has now.
Model load_specialized_model(const Request& request);
// Returns the placement that meets --ram-limit on the request's target.
Placement within_ram_limit(const Request& request, const Model& model, const Placement& placement);

// Returns what `bench --json` prints.
nlohmann::ordered_json measure(const Request& request, const Model& model, const Placement& placement);

void run_command(const Request& request);
void bench_command(const Request& request);
void build_command(const Request& request);
void cache_command(const Request& request);
void compile_command(const Request& request);
void export_command(const Request& request);
void inspect_command(const Request& request);
void operators_command();
void python_load_command(const Request& request);
void python_layers_command(const Request& request);
void timeline_command(const Request& request);
void tune_command(const Request& request);
void weights_command(const Request& request, bool packs);

}  // namespace ingot::tool

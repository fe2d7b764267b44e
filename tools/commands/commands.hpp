// The subcommands. Each throws an Error when it fails.
#pragma once

#include <optional>
#include <string>

#include "model/model.hpp"
#include "run/options.hpp"
#include "run/placement.hpp"

namespace ingot::tool {

// The other subcommands share some of run's options.
struct Request : RunOptions {
  std::string target = "host";
  bool json = false;
  bool dot = false;
  bool layers = false;
  std::optional<double> seconds;
  fs::path product;  // of compile and build
  std::string name_space;
  fs::path capture;
  std::string format = "text";
};

// The paths of --include become absolute, unless they are for the user's own build.
Model load_model(const Request& request, bool keeps_header_paths = false);

void run_command(const Request& request);
void bench_command(const Request& request);
void build_command(const Request& request);
void compile_command(const Request& request);
void inspect_command(const Request& request);
void operators_command();
void timeline_command(const Request& request);

}  // namespace ingot::tool

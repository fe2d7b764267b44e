// The subcommands. Each throws an Error when it fails.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "model/model.hpp"

namespace ingot::tool {

struct Request {
  fs::path model;
  std::vector<std::string> backends = {"CpuAcc", "CpuRef"};
  std::string target = "host";
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  bool sequence = false;
  bool json = false;
  bool layers = false;
  std::optional<double> seconds;
  fs::path header;
  std::string name_space;
};

Model load_model(const fs::path& path);

void run_command(const Request& request);
void bench_command(const Request& request);
void compile_command(const Request& request);
void inspect_command(const Request& request);

}  // namespace ingot::tool

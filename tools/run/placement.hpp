// Where the command line wants a model's layers to run.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ingot::tool {

struct Placement {
  std::vector<std::string> backends;
  std::map<std::string, std::string> pins{};  // a node's backend
  bool unfused = false;

  [[nodiscard]] bool names(std::string_view backend) const;
  [[nodiscard]] bool names_gpu() const { return names("GpuAcc"); }
  // The lines that bring in its opt-in backends.
  [[nodiscard]] std::string includes() const;
  // As C++ spells it.
  [[nodiscard]] std::string spelled() const;
  // As the command line does.
  [[nodiscard]] std::string flags() const;
};

// Says why GpuAcc cannot run, or nothing. It is asked only if GpuAcc is named.
using GpuObstacle = std::function<std::string()>;

inline std::string no_gpu_in_a_runner() { return "a static program cannot load OpenCL"; }

// The backends among `names` that can run, each once. Warns of the others, and throws if none is left.
std::vector<std::string> usable_backends(const std::vector<std::string>& names, const char* flag,
                                         const GpuObstacle& obstacle);

// From -c and --pin, either of which may be empty.
Placement placement_of(const std::vector<std::string>& backends, const std::vector<std::string>& pins,
                       const GpuObstacle& obstacle);

}  // namespace ingot::tool

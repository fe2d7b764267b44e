// Where and how the command line wants a model's layers to run.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ingot::tool {

// As given. Any of them may be left out.
struct PlacementFlags {
  std::vector<std::string> backends;
  std::vector<std::string> pins;
  int threads = 0;
  bool row_by_row = false;
  bool reuse_inputs = false;
  std::size_t fast_bytes = 0;
};

struct Placement {
  std::vector<std::string> backends;
  std::map<std::string, std::string> pins{};  // a node's backend
  bool unfused = false;
  int threads = 1;
  bool row_by_row = false;
  bool reuse_inputs = false;
  std::size_t fast_bytes = 0;  // `policies` leaves it out, because it needs an object

  [[nodiscard]] bool names(std::string_view backend) const;
  [[nodiscard]] bool names_gpu() const { return names("GpuAcc"); }
  // What runs where there is no device.
  [[nodiscard]] Placement without_gpu() const;
  // The lines that bring in its opt-in backends and policies.
  [[nodiscard]] std::string includes() const;
  // As C++ spells the backends, and a Network's policies, each of which comes after a comma.
  [[nodiscard]] std::string spelled() const;
  [[nodiscard]] std::string policies() const;
  // As the command line does.
  [[nodiscard]] std::string flags() const;
};

// Says why GpuAcc cannot run, or nothing. It is asked only if GpuAcc is named.
using GpuObstacle = std::function<std::string()>;

// The backends among `names` that can run, each once. Warns of the others, and throws if none is left.
std::vector<std::string> usable_backends(const std::vector<std::string>& names, const char* flag,
                                         const GpuObstacle& obstacle);

Placement placement_of(const PlacementFlags& flags, const GpuObstacle& obstacle);

}  // namespace ingot::tool

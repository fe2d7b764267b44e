// Where the command line wants a model's layers to run.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ingot::tool {

struct Placement {
  std::vector<std::string> backends;
  std::map<std::string, std::string> pins{};  // a node's backend
  bool unfused = false;

  // As C++ spells it.
  [[nodiscard]] std::string spelled() const;
  // As the command line does.
  [[nodiscard]] std::string flags() const;
};

// The backends among `names` that exist, each once. Warns of the others, and throws if none is left.
std::vector<std::string> usable_backends(const std::vector<std::string>& names, const char* flag);

// From -c and --pin, either of which may be empty.
Placement placement_of(const std::vector<std::string>& backends, const std::vector<std::string>& pins);

}  // namespace ingot::tool

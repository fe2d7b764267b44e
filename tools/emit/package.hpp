// The files that make an export's folder a library for CMake, Zephyr, Arduino, PlatformIO and ESP-IDF.
#pragma once

#include <map>
#include <set>

#include "io/files.hpp"

namespace ingot::tool {

struct Package {
  std::string name;
  bool is_prebuilt = false;
  // Each model in the folder, and whether it has a self-test.
  std::map<std::string, bool> models;
  std::set<std::string> on_opencl{};

  // Finds the models that earlier exports left there. Throws an Error if they are of the other kind.
  static Package in(const fs::path& folder, bool is_prebuilt);

  [[nodiscard]] std::vector<FileContent> files() const;
};

// Returns the folder under src/ in which Arduino looks for a library that was built with these flags, or
// nothing.
std::string arduino_core(const std::vector<std::string>& flags);

}  // namespace ingot::tool

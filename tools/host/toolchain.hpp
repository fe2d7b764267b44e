// The host's C++ compiler, and the headers that a model is compiled with.
#pragma once

#include <string>
#include <vector>

#include "io/files.hpp"

namespace ingot::tool {

class Toolchain {
 public:
  // From $CXX and $CXXFLAGS. Throws an Error that says what to install if something is missing.
  static Toolchain find();

  [[nodiscard]] std::vector<std::string> command(const fs::path& source, const fs::path& program) const;
  [[nodiscard]] std::string name() const { return fs::path(compiler_.back()).filename().string(); }

  // Changes with everything but the source that a built program depends on.
  [[nodiscard]] std::string fingerprint() const;

 private:
  std::vector<std::string> compiler_;
  std::vector<std::string> flags_;
  std::vector<fs::path> header_folders_;
};

}  // namespace ingot::tool

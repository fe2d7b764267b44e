// Files of the test corpus, which is not part of the repository.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

namespace ingot::test {

inline std::string arm_nn_path(const std::string& name) {
  const char* chosen = std::getenv("INGOT_SHARED");
  return std::string(chosen == nullptr ? INGOT_DEFAULT_SHARED : chosen) + "/armnn/captures/" + name;
}

inline doctest::skip needs_corpus() {
  return {std::getenv("INGOT_REQUIRE_SHARED") == nullptr && !std::ifstream(arm_nn_path("README.md"))};
}

inline std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE_MESSAGE(file.is_open(), path);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::string arm_nn_file(const std::string& name) { return contents_of(arm_nn_path(name)); }

}  // namespace ingot::test

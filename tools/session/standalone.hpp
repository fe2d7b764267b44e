// Between a runner that `ingot build` writes and its model, which are compiled apart.
#pragma once

#include <cstdio>
#include <string_view>

#include "ingot/core/status.hpp"
#include "io/tensor_data.hpp"
#include "runnable.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

struct BuiltVariant {
  Placement placement;
  void (*describe)(std::string& fields);
  runner::Runnable* (*make)();
};

struct BuiltModel {
  std::string name;
  std::string checksum;  // of its file
  std::uint32_t subgraph = 0;
  Ports ports;
  std::vector<BuiltVariant> variants;  // the default first
  GpuObstacle gpu_obstacle = [] { return "this runner was built without it"; };
};

// The generated source defines it.
BuiltModel built_model();

inline std::string file_checksum(std::string_view bytes) {
  return std::to_string(detail::fingerprint(bytes));
}

}  // namespace ingot::tool

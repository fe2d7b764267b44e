// One run from its options to its last file, the same in the command and in a runner that it built.
#pragma once

#include <functional>
#include <memory>

#include "session/engine.hpp"
#include "session/options.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

struct Runnable {
  Ports ports;
  Placement placement;
  std::function<std::unique_ptr<Engine>(const Placement&)> make_engine;
  GpuObstacle gpu_obstacle;
  bool is_emulated = false;
  std::vector<fs::path> other_files{};  // that the model was made from
};

// Every file is checked before an engine is asked for anything, and none is written unless all went well.
// A result beyond the tolerance or the threshold time is an Error, after the files are written.
void run_session(const RunOptions& options, const Runnable& model);

}  // namespace ingot::tool

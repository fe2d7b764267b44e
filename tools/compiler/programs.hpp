// The sources of the programs that the command builds around a model. runner/ is their other half.
#pragma once

#include "compiler/build.hpp"
#include "plan/packing.hpp"

namespace ingot::tool {

// Each is a program of its own, so that the one that is measured holds nothing but the model.
enum class Purpose : std::uint8_t {
  run,
  library,  // a shared one, which Python loads
  observe,
  mark_steps,
  describe,  // these two only for a model that the command cannot plan
  pack,
  empty,  // a board's image without a model
};

struct ProgramSources {
  const Model* model;
  const Placement* placement;
  // Both are null for a model that the command cannot plan.
  const ModelPlan* plan;
  const Packing* packing;

  // The program reads its weights when it starts: packed ones, or else a weight file.
  [[nodiscard]] std::vector<Unit> for_linux(Purpose purpose) const;
  // The image holds its weights, as firmware does.
  [[nodiscard]] std::vector<Unit> for_board(Purpose purpose) const;
};

}  // namespace ingot::tool

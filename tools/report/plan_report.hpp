// What `inspect` finds out about a model on one target.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "emulation/target.hpp"
#include "plan/model_plan.hpp"

namespace ingot::tool {

class PlanReport {
 public:
  using Json = nlohmann::ordered_json;

  // `model` must outlive this. `path` is for messages.
  PlanReport(const Model& model, const fs::path& path, const Placement& placement, const Target& target);

  [[nodiscard]] const Description& description() const { return description_; }
  // What `inspect --json` prints.
  [[nodiscard]] Json summary() const;
  // The same, with what only the page shows: the graph's edges, each step's flash, and the places of buffers.
  [[nodiscard]] Json in_detail() const;

 private:
  std::string make_plan(const fs::path& path, const Placement& placement);

  const Model* model_;
  const Target* target_;
  std::optional<ModelPlan> plan_;  // unless the model has custom layers
  Description description_;
};

}  // namespace ingot::tool

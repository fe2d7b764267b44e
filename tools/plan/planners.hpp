// Calls the built-in backends' planners for a layer that is known only at run time.
#pragma once

#include <string_view>

#include "ingot/passes/assign_backends.hpp"
#include "ingot/plans/planner.hpp"
#include "model/layer.hpp"

namespace ingot::tool {

// A backend that may be asked to run a layer.
struct Candidate {
  std::string_view backend;
  const detail::Machine* machine = nullptr;
  const Layer* layer = nullptr;

  // The result refers to this object.
  [[nodiscard]] detail::Capability capability() const;
  // The backend must have claimed the layer, and the layer must not be a loop.
  [[nodiscard]] detail::PlanWriter plan(const detail::StepView& step,
                                        const detail::Measurements& measured = {},
                                        const detail::TableRequest& request = {}) const;
  [[nodiscard]] int packing_version() const;
};

}  // namespace ingot::tool

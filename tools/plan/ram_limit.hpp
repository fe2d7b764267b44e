// Chooses the schedule for --ram-limit.
#pragma once

#include "ingot/core/machine.hpp"
#include "model/model.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

// Returns the fastest placement whose arena and state fit `limit` on each machine. If there is none, it
// throws an Error that says what is alive at the peak.
Placement fitted_to_ram(const Model& model, Placement placement, const std::vector<detail::Machine>& machines,
                        std::size_t limit);

}  // namespace ingot::tool

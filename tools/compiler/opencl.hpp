// Whether GpuAcc can run, found out by a small program that the command builds.
#pragma once

#include <string>

#include "emulation/target.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

// One line per device. Throws an Error that says what to install if there is none.
std::string list_gpu_devices();

GpuObstacle gpu_obstacle_on(const Target& target);

// The same for a runner or an export, which looks for a device only where it runs.
GpuObstacle gpu_obstacle_in_product(bool is_for_board);

}  // namespace ingot::tool

// A model's names, as the command line and its messages use them.
#pragma once

#include "io/tensor_data.hpp"
#include "model/model.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

Ports ports_of(const Model& model);

// Throws an Error for a pin that names no layer of the model.
void check_pins(const Placement& placement, const Model& model);

}  // namespace ingot::tool

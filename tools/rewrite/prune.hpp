// Removes channels that cannot change a model's results, from the layer that makes them to the one that reads
// them. It depends on the weights' values, so it is a part of `specialize`.
#pragma once

#include "model/model.hpp"

namespace ingot::tool {

bool has_idle_channels(const Model& model);
void remove_idle_channels(Model& model);

}  // namespace ingot::tool

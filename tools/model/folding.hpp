// Layers of constants, computed at import by CpuRef's loops.
#pragma once

#include <span>

#include "model/model.hpp"

namespace ingot::tool {

// Fills in `output`'s values, or leaves them empty for a layer that has to run. Throws a Refusal.
void fold(const Layer& layer, std::span<const ModelTensor* const> inputs, ModelTensor& output);

}  // namespace ingot::tool

// The kernels that might beat the cost model's choice for a layer.
#pragma once

#include <vector>

#include "ingot/common/matrix_key.hpp"
#include "ingot/core/machine.hpp"

namespace ingot::tool {

// The likeliest come first. None of them is the usual choice.
std::vector<KernelChoice> alternatives_for(const detail::MatrixKey& key, const detail::Machine& machine);

}  // namespace ingot::tool

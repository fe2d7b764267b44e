#pragma once

#include <string>

#include "plan/model_plan.hpp"

namespace ingot::tool {

// Returns the fields of runner/fields.hpp, as a program that was compiled for the model would write them.
std::string describe(const ModelPlan& plan);

}  // namespace ingot::tool

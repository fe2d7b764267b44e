// Spreads the code of a model's distinct steps over units that compile side by side.
#pragma once

#include <string>
#include <vector>

#include "plan/model_plan.hpp"

namespace ingot::tool {

struct StepUnits {
  std::vector<std::string> sources;
  std::string elsewhere;  // for each step, '1' if one of the sources holds its code, and else '0'

  StepUnits(const ModelPlan& plan, int most_units);
};

}  // namespace ingot::tool

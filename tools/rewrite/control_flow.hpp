// Branches and loops. What constants decide is resolved here.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Where data decides, both branches are added, and an If for each result. `branch(true)` adds the first.
Ids choose(ModelBuilder& b, int condition, const std::function<Ids(bool)>& branch, bool warns);

// Applies `step` while the first value holds. It is unrolled as long as that is a constant; the rest is a
// Loop, whose body `step` adds to another builder.
Ids repeat(ModelBuilder& b, Ids values, const std::function<Ids(ModelBuilder&, const Ids&)>& step);

}  // namespace ingot::tool

// Parts of a graph that run only in some inferences.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Returns a bool that is true in run `first`, counted from 0, and in every `period`th after it. With an
// `enabled` bool, only the runs in which that is true count.
int countdown(ModelBuilder& b, int first, int period, int enabled = -1);

// The layers that only compute `x` run when `ready`. In the other runs the result is zeros, or for `held` the
// last one.
int only_when(ModelBuilder& b, int ready, int x);
int held(ModelBuilder& b, int ready, int x);

// Such a layer runs in every inference.
bool has_state(const Layer& layer);

}  // namespace ingot::tool

// Makes one streaming network of a front end and the model that reads its frames.
#pragma once

#include "model/model.hpp"

namespace ingot::tool {

// These throw an Error.

// The model's only input then takes `hop` new samples in each run, and the network keeps those before them.
Model with_streamed_input(Model model, int hop);

// `second` reads the latest outputs of `first`, as many as its input holds, in every `period`th run.
Model chained(Model first, Model second, int period);

}  // namespace ingot::tool

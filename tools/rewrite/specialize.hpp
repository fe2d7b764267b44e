// The rewrites that depend on a model's numbers. They change no bit of its results, and only a model whose
// weights are fixed gets them.
#pragma once

#include "model/model.hpp"

namespace ingot::tool {

bool can_specialize(const Model& model);

// Leaves out the conversions between equal scales, and folds the layers that the import left to run because
// their constants depend on the sizes of the inputs. Tensors keep their numbers and their names.
void specialize(Model& model);

}  // namespace ingot::tool

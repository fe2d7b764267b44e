// The rewrites that depend on a model's numbers. They change no bit of its integer results, and only the
// order of float sums. Only a model whose weights are fixed gets them.
#pragma once

#include "model/model.hpp"

namespace ingot::tool {

bool can_specialize(const Model& model);

// Someone who looks at each layer's results expects all of its channels.
enum class IdleChannels : std::uint8_t { removed, kept };

// Leaves out the conversions between equal scales, and folds the layers that the import left to run because
// their constants depend on the sizes of the inputs. Tensors keep their numbers and their names.
void specialize(Model& model, IdleChannels idle = IdleChannels::removed);

}  // namespace ingot::tool

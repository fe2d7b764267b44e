// Small tensors that are computed from lengths, as shapes are. Each element is a Formula, so that such a
// tensor can both decide a shape and be read in a run.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Gives a constant if every formula is fixed.
int of_formulas(ModelBuilder& b, const std::vector<Formula>& formulas, const TensorInfo& info);
// Returns the elements of such a tensor or of a constant, and otherwise nothing.
std::optional<std::vector<Formula>> formulas_of(const ModelBuilder& b, int x);

// Gives a layer's result, if its inputs hold formulas and it keeps them so.
std::optional<int> evaluate_formulas(ModelBuilder& b, const Layer& layer, const Ids& inputs,
                                     const TensorInfo& output);

// Gives an axis another length, which must not be more than its size. A fixed one makes it whole.
int with_length(ModelBuilder& b, int x, int axis, const Formula& length);
// `count` numbers from `start`, `step` apart.
int positions(ModelBuilder& b, const Formula& count, const Formula& start = 0, std::int64_t step = 1,
              ElementType type = ElementType::int64);
// The entries of an axis at such positions.
int take(ModelBuilder& b, int x, int axis, const Formula& count, const Formula& start, std::int64_t step = 1);

}  // namespace ingot::tool

// How lengths that vary pass through each layer.
//
// A tensor keeps the layout of its bounds, and the entries past a length are undefined.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Sets the lengths of a layer's outputs. Returns whether the layer, as it stands, would read undefined
// entries into real results. Throws a Refusal for one that cannot be mended.
bool follow_lengths(ModelBuilder& b, const Layer& layer, const Ids& inputs,
                    std::vector<ModelTensor>& outputs);

// Undefined entries that a layer needs replaced.
struct Filling {
  int input = 0;
  int axis = 0;
  Filler filler = Filler::zero;
};

std::vector<Filling> fillings_for(ModelBuilder& b, const ModelNode& node);

// Returns the axes of a Gather's data that its indices address.
Shape addressed_axes(const GatherOptions& options, const Shape& data, const Shape& indices);

}  // namespace ingot::tool

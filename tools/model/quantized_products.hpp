// Products of floats with quantized weights.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// `x` times a matrix whose depth is its last axis.
int blockwise_product(ModelBuilder& b, int x, const Blocks& blocks);

// Returns the inputs of a convolution or a fully connected layer that rounds its float data to 8 bits as it
// runs. `inputs` are the data, the weights and an optional bias.
Ids with_dynamic_input(ModelBuilder& b, const Ids& inputs, int channel_axis,
                       const DynamicQuantizationOptions& options);

}  // namespace ingot::tool

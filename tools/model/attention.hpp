// Attention, as importers and rewrites add it.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// The operands and the result have their heads before their positions. The masks broadcast to the scores, and
// each is bool or float.
int add_attention(ModelBuilder& b, AttentionOptions options, int queries, int keys, int values,
                  const Ids& masks);

// Gives one mask that does what these do, or -1 for none.
int joined_masks(ModelBuilder& b, const Ids& masks);

// Between [batch, positions, heads, depth] and [batch, heads, positions, depth].
int swap_heads(ModelBuilder& b, int x);

}  // namespace ingot::tool

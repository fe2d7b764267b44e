// Fourier transforms of any length, for the importers. A complex tensor has a last axis of 2.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Pads an axis with zeros at its end, or cuts it.
int padded_or_cut(ModelBuilder& b, int x, int axis, int length);

// [..., n] to [..., length / 2 + 1, 2], and back.
int real_transform(ModelBuilder& b, int x, int length);
int inverse_real_transform(ModelBuilder& b, int bins, int length);
// [..., n, 2] to [..., length, 2].
int complex_transform(ModelBuilder& b, int x, int length, bool inverse);

}  // namespace ingot::tool

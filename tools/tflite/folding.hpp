// Operators that the importer evaluates itself: stored weights that are dequantized, and the shape
// arithmetic that the converter writes for a model with an open batch.
#pragma once

#include "tflite/context.hpp"

namespace ingot::tool::tflite {

void fold_dequantize(Context& context);
void fold_shape(Context& context);
void fold_strided_slice(Context& context);
void fold_pack(Context& context);
void fold_gather(Context& context);
void fold_product(Context& context);
void fold_concatenation(Context& context);

}  // namespace ingot::tool::tflite

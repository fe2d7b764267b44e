// The file's tensors in ingot's terms. These throw a Refusal for one that ingot has no type for.
#pragma once

#include "model/constants.hpp"
#include "tflite/file.hpp"

namespace ingot::tool::tflite {

// Without its shape. An int32 or int64 with a scale is a bias, and loses it.
ModelTensor element_and_scale(const FileTensor& tensor);

ModelTensor constant_from(FileTensor tensor);
// Weights, whose scales may vary along `channel_axis`.
ModelTensor weights_from(FileTensor tensor, int channel_axis);
// As floats.
ModelTensor real_values_of(const FileTensor& tensor);

// The first converters typed a float layer's weights UINT8, but TFLite reads them as signed.
FileTensor as_signed_bytes(FileTensor tensor);

// Of a complex constant: its real and its imaginary part.
std::pair<ModelTensor, ModelTensor> parts_of(FileTensor tensor);

}  // namespace ingot::tool::tflite

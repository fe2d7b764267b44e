#pragma once

#include "tflite/file.hpp"

namespace ingot::tool::tflite {

// Gives a constant all its elements. Throws an Error if its indices do not fit it.
void expand_sparse(const wire::Sparsity& sparsity, FileTensor& tensor);

}  // namespace ingot::tool::tflite

#pragma once

#include <string_view>

#include "model/import_options.hpp"
#include "model/model.hpp"

namespace ingot::tool::tflite {

// Throws an Error that names the damage, or that lists everything in the model that is not supported.
Model import_model(std::string_view bytes, const ImportOptions& options);

std::vector<std::string> supported_operators();

}  // namespace ingot::tool::tflite

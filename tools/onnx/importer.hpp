#pragma once

#include "io/files.hpp"
#include "model/import_options.hpp"
#include "model/model.hpp"

namespace ingot::tool::onnx {

// `folder` holds the model's external data. Throws an Error that lists all that it cannot take.
Model import_model(std::string_view bytes, const fs::path& folder, const ImportOptions& options);

std::vector<std::string> supported_operators();

}  // namespace ingot::tool::onnx

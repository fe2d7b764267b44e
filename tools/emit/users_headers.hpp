// Brings the headers of --include into an export.
#pragma once

#include "io/files.hpp"
#include "model/model.hpp"

namespace ingot::tool {

// Copies them, and those that they include from beside them or from `folders`, under names that start with
// `name`. The model then names the copies.
void add_users_headers(Model& model, const std::string& name, const std::vector<fs::path>& folders,
                       std::vector<FileContent>& files);

}  // namespace ingot::tool

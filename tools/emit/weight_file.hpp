// A model's numbers as a weight file. ingot/weights/format.hpp has the layout.
#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace ingot::tool {

// A digest of the layers, their options, their connections and the tensors' types and shapes. Names and
// numbers are not in it, but for the numbers inside a loop, which cannot be replaced.
std::uint64_t architecture_of(const Model& model);

// `packed` is what runner/packing.hpp sends, or empty.
std::string format_weight_file(const Model& model, std::string_view packed = {});

// Replaces the model's numbers. Throws an Error, and then leaves the model partly changed.
void apply_weight_file(const std::string& bytes, Model& model);

bool is_weight_file_for(const std::string& bytes, const Model& model);

// For a file that fits `earlier`, the same source imported without corrections. Its numbers go to the tensors
// of the same names.
void migrate_weight_file(const std::string& bytes, const Model& earlier, Model& model);

}  // namespace ingot::tool

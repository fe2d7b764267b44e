// A model's numbers as a weight file. ingot/weights/format.hpp has the layout.
#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace ingot::tool {

// A digest of the layers, their options, their connections and the tensors' types and shapes. Names and
// numbers are not in it, but for the numbers inside a loop, which cannot be replaced.
std::uint64_t architecture_of(const Model& model);

// A digest of the file that the model came from, its level, and the settings among its constants. It does not
// depend on the sizes of open inputs, nor on rewrites that leave the constants as they are.
std::uint64_t source_of(const Model& model);

// `packed` is a key of 8 bytes and the packed weights, or empty.
std::string format_weight_file(const Model& model, std::string_view packed = {});

// Replaces the model's numbers. Throws an Error, and then leaves the model partly changed.
void apply_weight_file(const std::string& bytes, Model& model);

bool is_weight_file_for(const std::string& bytes, const Model& model);

// For a file that fits `earlier`, the same source at the first level. Its numbers go to the tensors
// of the same names.
void migrate_weight_file(const std::string& bytes, const Model& earlier, Model& model);

}  // namespace ingot::tool

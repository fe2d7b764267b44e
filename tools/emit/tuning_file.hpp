// The JSON file of `ingot tune`.
#pragma once

#include <string>

#include "model/model.hpp"

namespace ingot::tool {

// `architecture` is that of the model before it was specialized.
std::string format_tuning_file(const TunedLayers& tuned, std::uint64_t architecture);

// Throws an Error if the text is no such file, or is another model's.
TunedLayers parse_tuning_file(std::string_view bytes, std::uint64_t architecture);

}  // namespace ingot::tool

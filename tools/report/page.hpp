// The web page of `inspect --html`. page.js draws it, from the data that is written into it here.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ingot::tool {

// `reports` has one PlanReport::in_detail for each target.
std::string web_page(const std::string& model_name, const nlohmann::ordered_json& reports);

}  // namespace ingot::tool

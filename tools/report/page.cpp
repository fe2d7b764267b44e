#include "report/page.hpp"

#include <nlohmann/json.hpp>

#include "compiler/build.hpp"
#include "configuration.hpp"
#include "format.hpp"

namespace ingot::tool {

std::string web_page(const std::string& model_name, const nlohmann::ordered_json& reports) {
  const nlohmann::ordered_json all = {
      {"model", model_name}, {"version", configuration::version}, {"reports", reports}};
  std::string data;
  // Without a '<', no name can end the element that holds the data.
  for (const char letter : all.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace))
    data += letter == '<' ? "\\u003c" : std::string(1, letter);
  return cat(bundled_source("page.html"), "<style>\n", bundled_source("page.css"),
             "</style>\n<script id=\"data\" type=\"application/json\">", data, "</script>\n<script>\n",
             bundled_source("page.js"), "</script>\n");
}

}  // namespace ingot::tool

#include "commands/step_table.hpp"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <vector>

#include "format.hpp"

namespace ingot::tool {
namespace {

using Row = std::vector<std::string>;

// A pipeline's layers take several lines.
std::vector<std::string> lines_of_layers(const nlohmann::ordered_json& step) {
  constexpr std::size_t width = 60;
  std::vector<std::string> lines;
  for (const auto& layer : step["layers"]) {
    const std::string text = cat(lines.empty() ? "" : "+ ", layer["name"].get<std::string>(), " (",
                                 layer["type"].get<std::string>(), ")");
    if (lines.empty() || lines.back().size() + text.size() >= width)
      lines.push_back(text);
    else
      lines.back() += " " + text;
  }
  return lines;
}

Row row_of(std::size_t index, const std::string& layers, const nlohmann::ordered_json& step) {
  const auto macs = step["macs"].get<std::int64_t>();
  Row row = {std::to_string(index),
             layers,
             step["backend"],
             step["kernel"],
             join(step["inputs"].get<Row>(), " "),
             join(step["outputs"].get<Row>(), " "),
             grouped(macs)};
  if (step.contains("min_us")) {
    const double time = std::max(step["min_us"].get<double>(), 0.001);
    row.push_back(cat(std::fixed, std::setprecision(2), time));
    row.push_back(cat(std::fixed, std::setprecision(1), static_cast<double>(macs) / time / 1e3));
  } else if (step.contains("instructions")) {
    const auto instructions = step["instructions"].get<double>();
    row.push_back(grouped(step["instructions"]));
    row.push_back(
        macs == 0 ? "-" : cat(std::fixed, std::setprecision(3), instructions / static_cast<double>(macs)));
  } else {
    row.push_back(grouped(step["scratch_bytes"]));
    row.push_back(grouped(step["live_bytes"]));
  }
  return row;
}

}  // namespace

void print_steps(const nlohmann::ordered_json& steps, std::ostream& stream) {
  const bool timed = !steps.empty() && steps.front().contains("min_us");
  const bool emulated = !steps.empty() && steps.front().contains("instructions");
  std::vector<Row> rows = {{"step", "layers", "backend", "kernel", "inputs", "outputs", "MACs",
                            timed      ? "min us"
                            : emulated ? "instructions"
                                       : "scratch",
                            timed      ? "GMAC/s"
                            : emulated ? "per MAC"
                                       : "live bytes"}};
  for (std::size_t index = 0; const auto& step : steps) {
    const std::vector<std::string> layers = lines_of_layers(step);
    rows.push_back(row_of(index++, layers.front(), step));
    for (std::size_t line = 1; line < layers.size(); ++line) rows.push_back({"", layers[line]});
  }

  constexpr std::size_t first_number = 6;
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      stream << (i == 0 ? "" : "  ") << (i == 0 || i >= first_number ? std::right : std::left)
             << std::setw(static_cast<int>(widths[i])) << row[i];
    }
    stream << '\n';
  }
}

}  // namespace ingot::tool

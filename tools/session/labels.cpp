#include "session/labels.hpp"

#include <algorithm>
#include <map>

#include "error.hpp"
#include "io/text.hpp"

namespace ingot::tool {
namespace {

using Numbered = std::multimap<std::size_t, std::string>;

// Empty unless every line is blank or like "2 bird", "2: bird" or "2,bird".
Numbered by_their_numbers(const std::vector<std::string>& lines) {
  Numbered labels;
  for (std::string_view line : lines) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty()) continue;
    std::size_t number = 0;
    const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), number);
    line.remove_prefix(static_cast<std::size_t>(end - line.data()));
    const std::size_t name = line.find_first_not_of(line.starts_with(". ") ? ". \t" : " \t:,;=");
    if (failure != std::errc{} || name == 0 || name == std::string_view::npos) return {};
    labels.emplace(number, printable(line.substr(name)));
  }
  return labels;
}

// Empty if the numbers are not those of these classes. They may leave a few out, or count all from 1.
std::vector<std::string> in_their_places(const Numbered& labels, std::size_t classes) {
  if (2 * labels.size() <= classes) return {};
  const std::size_t first = labels.size() == classes && labels.begin()->first == 1 ? 1 : 0;
  if (labels.rbegin()->first - first >= classes) return {};
  std::vector<std::string> names(classes);
  for (const auto& [number, name] : labels) {
    if (labels.count(number) > 1) throw Error(cat("several labels have the number ", number));
    names[number - first] = name;
  }
  return names;
}

}  // namespace

std::size_t classes_of(const PortInfo& port) {
  int classes = 1;
  for (const int dim : dims_of(port.info.shape)) classes = dim > 1 ? dim : classes;
  return static_cast<std::size_t>(classes);
}

std::vector<std::string> read_labels(const fs::path& path, const std::vector<PortInfo>& outputs) {
  std::istringstream text(plain_lines(read_file(path)));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  while (!lines.empty() && lines.back().find_first_not_of(" \t") == std::string::npos) lines.pop_back();
  const Numbered numbered = by_their_numbers(lines);
  const auto has_as_many = [&](const PortInfo& port) { return classes_of(port) == lines.size(); };
  const bool fits_by_line = std::ranges::any_of(outputs, has_as_many);
  for (const PortInfo& port : outputs) {
    if (fits_by_line && !has_as_many(port)) continue;
    std::vector<std::string> names =
        about(path.string(), [&] { return in_their_places(numbered, classes_of(port)); });
    if (!names.empty()) return names;
  }
  for (std::string& line : lines) line = printable(line);
  if (fits_by_line) return lines;
  const std::size_t classes = classes_of(outputs.front());
  const bool off_by_one = classes == lines.size() + 1 || classes + 1 == lines.size();
  throw Error(cat(path.string(), ": it has ", counted(lines.size(), "label"), ", but ",
                  outputs.front().subject(), " has ", classes, " classes",
                  off_by_one ? "; a first class for the background is the likely cause" : ""));
}

}  // namespace ingot::tool

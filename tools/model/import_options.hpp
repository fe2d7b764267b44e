// What the command line tells an importer.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "error.hpp"
#include "format.hpp"
#include "model/level.hpp"

namespace ingot::tool {

// Where each of `wanted` is among `names`. `flag` gave them, and `kind` is "input" or "output".
inline std::vector<std::size_t> places_of(const std::vector<std::string>& wanted,
                                          const std::vector<std::string>& names, const char* flag,
                                          const char* kind) {
  std::vector<std::size_t> places;
  for (const std::string& name : wanted) {
    std::size_t place = 0;
    while (place < names.size() && (names[place] != name || std::ranges::count(places, place) > 0)) ++place;
    if (place < names.size())
      places.push_back(place);
    else if (std::ranges::count(names, name) > 0)
      throw UsageError(cat(flag, " names '", name, "' twice"));
    else
      throw Error(cat(flag, ": the model has no ", kind, " '", printable(name), "'; it has '",
                      join(names, "', '"), "'"));
  }
  return places;
}

inline std::pair<std::string, std::string> split_at_equals(const std::string& word, const char* flag,
                                                           const char* form) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos)
    throw UsageError(cat(flag, " takes ", form, ", not '", printable(word), "'"));
  return {word.substr(0, equals), word.substr(equals + 1)};
}

struct ImportOptions {
  std::uint32_t subgraph = 0;
  std::vector<std::string>
      input_names;  // the order of `shapes` and of the input files; empty for the model's
  std::vector<Shape> shapes;
  std::map<std::string, int> sizes;            // of open dimensions, by their names
  std::vector<std::filesystem::path> samples;  // input files, whose shapes open dimensions take
  bool samples_have_steps = false;
  // As the command line has them.
  std::vector<std::string> fixed;
  std::vector<std::string> ties;
  std::vector<std::string> bounds;
  std::vector<std::string> custom_operators;
  std::vector<std::string> headers;
  int level = newest_level;

  // Called whenever a constant has been copied from the model's file, whose memory may then be given back.
  std::function<void()> copied = [] {};

  [[nodiscard]] bool corrects() const { return level >= corrected_level; }

  // For each name or file that the command line gives, which of the model's inputs it is.
  [[nodiscard]] std::vector<std::size_t> input_order(const std::vector<std::string>& names) const {
    std::vector<std::size_t> order =
        places_of(input_names.empty() ? names : input_names, names, "-i", "input");
    if (order.size() == names.size()) return order;
    throw Error(cat("-i must name every input or none; the model has '", join(names, "', '"), "'"));
  }

  [[nodiscard]] std::vector<std::optional<Shape>> shapes_for(const std::vector<std::string>& names) const {
    std::vector<std::optional<Shape>> result(names.size());
    if (shapes.empty()) return result;
    const std::vector<std::size_t> order = input_order(names);
    if (shapes.size() != names.size())
      throw Error(cat("the model has ", counted(names.size(), "input"), ", but -s gives ",
                      counted(shapes.size(), "shape")));
    for (std::size_t i = 0; i < order.size(); ++i) result[order[i]] = shapes[i];
    return result;
  }
};

}  // namespace ingot::tool

// Why a model cannot be imported.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {

// Why one operator cannot be imported. An importer collects these, and reports them together.
struct Refusal {
  std::string reason;
  std::string example{};
};

inline void require(bool holds, std::string_view otherwise) {
  if (!holds) throw Refusal{std::string(otherwise)};
}

// Refusals, with those of one kind on one line.
class Report {
 public:
  void add(const std::string& subject, const Refusal& refusal, const std::string& place) {
    const std::string heading = cat(subject, ": ", refusal.reason);
    auto found = std::ranges::find(lines_, heading, &Line::heading);
    if (found == lines_.end() && lines_.size() == most_lines) {
      ++others_;
      return;
    }
    if (found == lines_.end()) {
      found = lines_.insert(
          found, {heading, refusal.example.empty() ? place : cat(place, ", with ", refusal.example)});
    }
    ++found->count;
  }

  void throw_if_any() const {
    if (lines_.empty()) return;
    std::string message = "ingot cannot run this model:";
    for (const Line& line : lines_) {
      message += cat("\n  ", line.heading, " (", line.count > 1 ? cat(line.count, " times, first ") : "",
                     line.place, ")");
    }
    throw Error(others_ == 0 ? message : cat(message, "\n  and ", others_, " more"));
  }

 private:
  struct Line {
    std::string heading;
    std::string place;
    int count = 0;
  };
  static constexpr std::size_t most_lines = 200;
  std::vector<Line> lines_;
  int others_ = 0;
};

}  // namespace ingot::tool

#include "run/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "error.hpp"
#include "io/text_tensor.hpp"

namespace ingot::tool {
namespace {

// The last dimension that is more than 1.
std::size_t classes_of(const PortInfo& port) {
  int classes = 1;
  for (const int dim : dims_of(port.info.shape)) classes = dim > 1 ? dim : classes;
  return static_cast<std::size_t>(classes);
}

}  // namespace

Ranking::Ranking(std::size_t count, const fs::path& labels, const std::vector<PortInfo>& outputs)
    : count_(count) {
  if (labels.empty()) return;
  std::istringstream lines(plain_lines(read_file(labels)));
  for (std::string line; std::getline(lines, line);) labels_.push_back(printable(line));
  while (!labels_.empty() && labels_.back().find_first_not_of(' ') == std::string::npos) labels_.pop_back();
  if (std::ranges::any_of(outputs, [&](const PortInfo& port) { return classes_of(port) == labels_.size(); }))
    return;
  const std::size_t classes = classes_of(outputs.front());
  const bool off_by_one = classes == labels_.size() + 1 || classes + 1 == labels_.size();
  throw Error(cat(labels.string(), ": it has ", counted(labels_.size(), "label"), ", but ",
                  outputs.front().subject(), " has ", classes, " classes",
                  off_by_one ? "; a first class for the background is the likely cause" : ""));
}

void Ranking::print(const PortInfo& port, const TensorData& data, std::ostream& stream) const {
  const TensorData scores = port.dequantized(data);
  const std::size_t classes = classes_of(port);
  for (std::size_t first = 0; first < scores.size(); first += classes) {
    stream << port.name << (scores.size() > classes ? cat(", row ", first / classes) : "") << ":\n";
    std::vector<std::size_t> order(classes);
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](std::size_t index) {
      const double score = scores.at(first + index);
      return std::pair(std::isnan(score), std::isnan(score) ? 0 : -score);
    };
    std::ranges::sort(
        order, [&](std::size_t a, std::size_t b) { return std::pair(key(a), a) < std::pair(key(b), b); });
    order.resize(std::min(count_, classes));
    for (const std::size_t index : order) {
      stream << "  " << std::to_string(scores.at(first + index)) << "  " << index;
      stream << (labels_.size() == classes ? "  " + labels_[index] : "") << '\n';
    }
  }
}

}  // namespace ingot::tool

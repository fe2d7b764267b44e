#include "session/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "session/labels.hpp"

namespace ingot::tool {

Ranking::Ranking(std::size_t count, const fs::path& labels, const std::vector<PortInfo>& outputs)
    : count_(count) {
  if (!labels.empty()) labels_ = read_labels(labels, outputs);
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
      stream << (labels_.size() == classes && !labels_[index].empty() ? "  " + labels_[index] : "") << '\n';
    }
  }
}

}  // namespace ingot::tool

#include "session/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ingot::tool {

void Difference::add(const TensorData& actual, const TensorData& expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Exact a = actual.exact_at(i);
    const Exact b = expected.exact_at(i);
    const bool agree = a == b || (std::isnan(a) && std::isnan(b));
    const double error = agree ? 0 : std::isnan(a - b) ? HUGE_VAL : static_cast<double>(std::abs(a - b));
    squares_ += error * error;
    if (error > largest_) std::tie(largest_, place_) = std::pair(error, i);
    if (std::isfinite(b)) magnitude_ = std::max(magnitude_, std::abs(expected.at(i)));
  }
  count_ += actual.size();
  is_of_floats_ = is_of_floats_ || is_floating(expected.type);
}

bool Difference::exceeds(const Tolerance& tolerance) const {
  return largest_ > tolerance.amount * (tolerance.is_percentage ? magnitude_ / 100 : 1);
}

bool Difference::is_beyond_rounding() const { return exceeds({is_of_floats_ ? 0.01 : 0, true}); }

std::string Difference::text() const {
  return cat(
      "root mean square error: ", std::sqrt(squares_ / static_cast<double>(std::max<std::size_t>(count_, 1))),
      ", largest error: ", largest_, found() ? cat(" at element ", place_) : "");
}

LayerComparison::LayerComparison(const Description& own, const Description& other) {
  for (std::size_t index = 0; index < own.results.size(); ++index) {
    const auto twin = std::ranges::find(other.results, own.results[index].node, &StepResult::node);
    if (twin == other.results.end()) continue;
    const auto other_index = static_cast<std::size_t>(twin - other.results.begin());
    const Vertex& step = own.network.steps()[index];
    const Vertex& other_step = other.network.steps()[other_index];
    const bool fused_there = std::string_view(other_step.name).size() > std::string_view(step.name).size();
    const Vertex& wider = fused_there ? other_step : step;
    pairs_.push_back(
        {index, other_index,
         cat(wider.name, " (", wider.type, ", ", step.backend, " against ", other_step.backend, ")")});
  }
}

void LayerComparison::add(const Outcome& own, const Outcome& other) {
  for (Pair& pair : pairs_) {
    for (std::size_t slot = 0; const TensorData& tensor : own.step_outputs[pair.own])
      pair.difference.add(tensor, other.step_outputs[pair.other][slot++]);
  }
}

void LayerComparison::print(std::ostream& stream) const {
  const auto first = std::ranges::find_if(pairs_, &Difference::found, &Pair::difference);
  const auto serious = std::ranges::find_if(pairs_, &Difference::is_beyond_rounding, &Pair::difference);
  if (first == pairs_.end()) {
    stream << "No layer differs.\n";
    return;
  }
  stream << "First layer that differs: " << first->name << ": " << first->difference.text() << '\n';
  if (serious == pairs_.end())
    stream << "Every layer is within 0.0001 of its largest value, as rounding explains.\n";
  else if (serious != first)
    stream << "First that differs by more than rounding: " << serious->name << ": "
           << serious->difference.text() << '\n';
}

}  // namespace ingot::tool

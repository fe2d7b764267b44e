#include "session/description.hpp"

#include <cstdlib>
#include <utility>

#include "error.hpp"
#include "format.hpp"
#include "messages.hpp"

namespace ingot::tool {

void throw_if_refused(std::span<const Diagnostic> diagnostics) {
  std::vector<std::string> errors;
  for (const Diagnostic& one : diagnostics) {
    if (one.severity == Severity::warning) continue;
    std::string& error = errors.emplace_back(one.text().data());
    for (const Diagnostic& refusal : diagnostics) {
      if (refusal.severity == Severity::warning && std::string_view(refusal.node) == one.node)
        error += cat("; ", refusal.backend, ": ", refusal.reason);
    }
  }
  if (!errors.empty()) throw Error(join(errors, "\n  "));
}

std::string Fallback::text() const {
  if (!is_refusal) return cat("node `", node, "` (", type, "): ", backend, " ", reason);
  return Diagnostic{Severity::warning, node.c_str(), type.c_str(), backend.c_str(), reason.c_str()}
      .text()
      .data();
}

void Description::warn_of_fallbacks() const {
  for (const Fallback& one : slow_paths()) warn(one.text());
}

std::vector<Fallback> Description::slow_paths() const {
  std::vector<Fallback> all = fallbacks;
  // In sixteenths of a cycle. The factors lean towards a warning.
  const auto cost = [](const StepResult& step) {
    return step.kernel == "reference" ? 32 * (step.macs + step.elements)
           : step.kernel == "view"    ? 0
                                      : step.macs + 2 * step.elements;
  };
  std::int64_t total = 0;
  for (const StepResult& step : results) total += cost(step);
  for (std::size_t index = 0; const StepResult& step : results) {
    const Vertex& vertex = network.steps()[index++];
    if (step.kernel == "reference" && vertex.backend == std::string_view("CpuAcc") &&
        10 * cost(step) >= total)
      all.push_back({step.node, vertex.type, vertex.backend,
                     cat("runs it in a reference loop, which may take ", 100 * cost(step) / total,
                         "% of the model's time; `ingot bench --layers` measures it"),
                     false});
  }
  return all;
}

const char* Description::text() {
  const std::size_t end = fields_.find('\0', next_);
  if (end == std::string::npos) throw Error("the compiled model's description is incomplete");
  return fields_.data() + std::exchange(next_, end + 1);
}

template <class T>
T Description::number() {
  return static_cast<T>(std::strtoll(text(), nullptr, 10));
}

Description::Description(std::string fields) : fields_(std::move(fields)) {
  read_diagnostics();
  plan = text();
  dot = text();
  layer_details = text();
  layer_details.remove_suffix(1);  // its new line
  read_network();
  read_results();
}

void Description::read_diagnostics() {
  std::vector<Diagnostic> all(number());
  for (Diagnostic& one : all) one = {number<Severity>(), text(), text(), text(), text()};
  throw_if_refused(all);
  for (const Diagnostic& one : all) fallbacks.push_back({one.node, one.type, one.backend, one.reason});
}

void Description::read_network() {
  network = {{}, number(), number(), number(), number<int>()};
  vertices_.resize(number());
  for (Vertex& vertex : vertices_) {
    vertex = {number<int>(), text(), text(), text()};
    for (int& source : sources_.emplace_back(number())) source = number<int>();
    vertex.sources = sources_.back();
  }
  network.vertices = vertices_;
}

void Description::read_results() {
  while (results.size() < network.step_count) {
    results.push_back(
        {text(), text(), number<std::int64_t>(), number<std::int64_t>(), std::vector<TensorInfo>(number())});
    for (TensorInfo& tensor : results.back().tensors) {
      tensor.type = number<ElementType>();
      for (std::size_t rank = number(); rank > 0; --rank) tensor.shape.append(number<int>());
    }
  }
}

}  // namespace ingot::tool

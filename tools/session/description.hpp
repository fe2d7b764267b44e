// What a compiled model says about itself.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/graph/network_info.hpp"
#include "ingot/passes/assignment.hpp"

namespace ingot::tool {

// Throws an Error that lists every layer that has no backend, if there is one.
void throw_if_refused(std::span<const Diagnostic> diagnostics);

// A backend's refusal of a layer that a later one took.
struct Fallback {
  std::string node;
  std::string type;
  std::string backend;
  std::string reason;
  bool is_refusal = true;  // otherwise the backend keeps the layer, and is slow

  [[nodiscard]] std::string text() const;
};

// What one step computes.
struct StepResult {
  std::string node;  // the last of its layers
  std::string kernel;
  std::int64_t macs = 0;
  std::int64_t elements = 0;  // that it reads and writes
  std::vector<TensorInfo> tensors;
};

class Description {
 public:
  // From the fields of runner/fields.hpp. Throws an Error that lists every layer that has no backend.
  explicit Description(std::string fields);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  // Returns the fallbacks, and each step that may take a tenth of the time in a reference loop of CpuAcc's.
  [[nodiscard]] std::vector<Fallback> slow_paths() const;
  void warn_of_fallbacks() const;
  [[nodiscard]] const std::string& fields() const { return fields_; }

  std::vector<Fallback> fallbacks;
  std::string_view plan;  // JSON: the steps and the memory
  std::string_view dot;
  std::string_view layer_details;  // JSON
  NetworkInfo network;
  std::vector<StepResult> results;

 private:
  const char* text();
  template <class T = std::size_t>
  T number();
  void read_diagnostics();
  void read_network();
  void read_results();

  std::string fields_;
  std::size_t next_ = 0;
  std::deque<std::vector<int>> sources_;
  std::vector<Vertex> vertices_;
};

}  // namespace ingot::tool

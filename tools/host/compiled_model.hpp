// A model built into a program for this machine. runner/runner.hpp is the other end.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "io/tensor_files.hpp"
#include "model/model.hpp"

namespace ingot::tool {

class CompiledModel {
 public:
  // Takes the program from the cache, or builds it. `path` is for messages.
  CompiledModel(const Model& model, const fs::path& path, const std::vector<std::string>& backends);

  [[nodiscard]] Samples run(const Samples& inputs) const;
  // The steps and the memory.
  [[nodiscard]] nlohmann::ordered_json describe() const;
  // Times of whole inferences, and with `each_step` those of the steps too.
  [[nodiscard]] nlohmann::ordered_json time(const Samples& inputs, double seconds, bool each_step) const;

 private:
  [[nodiscard]] std::string ask(std::vector<std::string> request, std::string_view input = {}) const;

  fs::path path_;
  fs::path program_;
  std::size_t output_bytes_ = 0;
};

}  // namespace ingot::tool

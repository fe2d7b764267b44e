// A model's header, with the files beside it that hold its weights as data.
#pragma once

#include <optional>

#include "emit/header.hpp"
#include "io/files.hpp"
#include "plan/model_plan.hpp"

namespace ingot::tool {

struct ModelFiles {
  const Model* model;
  std::string name_space;
  std::string source;  // the file name that comments mention
  Placement placement;
  std::vector<detail::Machine> machines;  // to pack the weights for
  // For ingot_add_model, two more sources: NAME_steps.cpp and NAME_loadable_steps.cpp. They hold the model's
  // code if its target is not optimized, and are empty otherwise.
  bool writes_steps = false;
  std::optional<detail::Machine> unoptimized{};

  // Without machines, it returns one self-contained header. With them it adds the data, in NAME.bin, and two
  // sources that link it: NAME_packed.cpp for Embedded weights, and NAME_numbers.cpp for a large model's
  // `numbers`.
  [[nodiscard]] std::vector<FileContent> for_header(const fs::path& header) const;

  // Returns a header for one of the machines alone, which holds its packed weights and no other numbers.
  [[nodiscard]] std::string packed_header(const detail::Machine& machine) const;
};

// Returns NAME.hpp, with NAME_numbers.cpp and NAME_numbers.bin, which hold its large constants. They must be
// compiled with their folder on the include path.
std::vector<FileContent> header_with_linked_numbers(const Model& model, const std::string& name = "model");

// Returns a weight file that also has the packed form for this plan.
std::string packed_weight_file(const ModelPlan& plan, const Model& model);

}  // namespace ingot::tool

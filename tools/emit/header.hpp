#pragma once

#include <string>
#include <string_view>

#include "ingot/core/plan.hpp"
#include "model/model.hpp"

namespace ingot::tool {

// The closest name to `wanted` that a namespace can have.
std::string namespace_name(std::string_view wanted);

enum class NumbersAre : std::uint8_t {
  literals,
  linked,  // the large constants are defined elsewhere, with the names that `linked_symbol` gives
  left_out,
};

// Weights that the command packed for one build.
struct PackedBuild {
  std::uint64_t key = 0;
  std::vector<detail::Statistics> statistics;
  std::string symbol;
  std::string definition{};  // if the header holds it
};

// Steps that another unit holds.
struct OptimizedBuild {
  std::uint64_t key = 0;
  std::string symbol;
  bool needs_fixed_weights = false;
};

struct HeaderOptions {
  NumbersAre numbers = NumbersAre::literals;
  std::string numbers_symbol{};
  bool takes_weight_files = true;
  // The graph that Embedded weights run, if it is not the model's own. `packed` is for this one.
  const Model* specialized = nullptr;
  std::vector<PackedBuild> packed{};
  bool has_port_scales = true;  // for those builds
  std::vector<OptimizedBuild> optimized{};
};

// Returns the symbol of a constant that a header with linked numbers does not hold, and else nothing.
std::string linked_symbol(const HeaderOptions& options, const Model& model, int tensor);

// A C++ header that defines `<name_space>::Model`. `source` is the file name that its comment mentions.
std::string emit_header(const Model& model, const std::string& name_space, std::string_view source,
                        const HeaderOptions& options = {});

}  // namespace ingot::tool

// A model's inputs and outputs, as the command line changes them: sized, fixed to constants, or tied as
// state.
#pragma once

#include "model/builder.hpp"
#include "model/import_options.hpp"

namespace ingot::tool {

struct DeclaredInput {
  std::string name;
  ModelTensor tensor;  // its shape has the sizes that open dimensions get by default, or 0
  std::vector<bool> is_open;
  bool has_rank = true;
};

class Boundary {
 public:
  // Throws an Error if the options name an input that is not among `names`.
  Boundary(const ImportOptions& options, const std::vector<std::string>& names);

  // For each input in turn. Throws a Refusal.
  int add_input(ModelBuilder& b, DeclaredInput input, std::size_t place);
  void set_outputs(ModelBuilder& b, std::vector<Port> outputs) const;

 private:
  struct Wishes {
    std::optional<Shape> shape;
    std::optional<Shape> file_shape;
    std::optional<std::string> fixed;
    std::optional<std::string> tied_output;
    int variable = -1;
  };
  std::vector<Wishes> inputs_;
};

}  // namespace ingot::tool

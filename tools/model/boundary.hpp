// A model's inputs and outputs, as the command line changes them: sized, fixed to constants, or tied as
// state.
#pragma once

#include "model/builder.hpp"
#include "model/dimensions.hpp"
#include "model/import_options.hpp"

namespace ingot::tool {

struct DeclaredInput {
  std::string name;
  ModelTensor tensor;  // its shape has the sizes that open dimensions get by default, or 0
  std::vector<bool> is_open;
  bool has_rank = true;
  std::vector<std::string> dimension_names{};  // as far as the file has any
};

class Boundary {
 public:
  // Throws an Error if the options name an input that is not among `names`.
  Boundary(const ImportOptions& options, const std::vector<std::string>& names);

  // Returns the name by which the command line sizes an open dimension.
  static std::string dimension_name(const std::string& input, std::size_t axis, const std::string& own = "") {
    return own.empty() ? cat(input, "[", axis, "]") : printable(own);
  }
  // It comes before `add_input`, with those names for each input.
  void name_dimensions(ModelBuilder& b, const ImportOptions& options,
                       const std::vector<std::vector<std::string>>& names);

  // For each input in turn. Throws a Refusal.
  int add_input(ModelBuilder& b, DeclaredInput input, std::size_t place);
  void set_outputs(ModelBuilder& b, std::vector<Port> outputs) const;
  // Whether the inputs so far are as the file has them, so that the shapes that it declares must hold.
  [[nodiscard]] bool is_as_declared() const { return is_as_declared_; }

 private:
  struct Wishes {
    std::optional<Shape> shape;
    std::optional<Shape> file_shape;
    std::optional<std::string> fixed;
    std::optional<std::string> tied_output;
    int variable = -1;
  };
  std::vector<Wishes> inputs_;
  std::optional<Dimensions> dimensions_;
  bool is_as_declared_ = true;
};

// Throws a Refusal if a result differs from what the file declares, which shows that one of them is wrong.
// `declared` has a negative number where it leaves a dimension open.
void check_declared_shape(const Shape& inferred, std::vector<std::int64_t> declared);

}  // namespace ingot::tool

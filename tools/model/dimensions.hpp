// The open dimensions of a model's inputs, as -s and --bound size them by their names.
#pragma once

#include "model/builder.hpp"
#include "model/import_options.hpp"

namespace ingot::tool {

class Dimensions {
 public:
  // `open` has the names of all open dimensions, and `tied` those of the inputs that are state. Throws an
  // Error for a name that is not among them.
  Dimensions(ModelBuilder& b, const ImportOptions& options, const std::set<std::string>& open,
             const std::set<std::string>& tied);

  // A name may be a sum of others and of numbers, as in "past + 1". Gives nothing if the command line does
  // not size it.
  [[nodiscard]] std::optional<Formula> length_of(std::string_view name) const;

 private:
  std::map<std::string, Formula, std::less<>> lengths_;
};

}  // namespace ingot::tool

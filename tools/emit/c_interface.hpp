// The sources that `ingot export` writes around a model's header.
#pragma once

#include <string>

#include "io/tensor_data.hpp"

namespace ingot::tool {

struct CInterface {
  std::string name;      // starts the names of the files and of the functions
  std::string backends;  // as C++ spells the list
  std::string policies;  // each after a comma
  Ports ports;
  bool loadable = false;
  bool reuses_inputs = false;
  std::vector<std::string> machines;  // that have a header of their own, with packed weights

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string source() const;
  // `inputs` holds all of them in order. `rough`: float arithmetic feeds a quantizer, so that processors
  // differ.
  [[nodiscard]] std::string self_test(std::string_view inputs, const std::vector<TensorData>& outputs,
                                      bool rough) const;
};

}  // namespace ingot::tool

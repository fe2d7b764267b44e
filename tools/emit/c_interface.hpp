// The sources that `ingot export` writes around a model's header.
#pragma once

#include <string>

#include "io/files.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

struct CInterface {
  std::string name;      // starts the names of the files and of the functions
  std::string backends;  // as C++ spells the list
  std::string policies;  // each after a comma
  Ports ports;
  bool loadable = false;
  bool in_place = false;
  bool reuses_inputs = false;
  bool has_hook = false;
  std::size_t shared_arena_bytes = 0;  // the most that a machine needs, or 0 if the model has its own
  unsigned alignment = 0;              // of that arena
  std::size_t fast_bytes = 0;
  std::vector<std::string> machines{};  // that have a header of their own, with packed weights
  std::string lacks_kernels{};          // a condition for the preprocessor, or nothing
  std::string backends_without_gpu{};   // if `backends` has GpuAcc
  std::string prebuilt_for{};           // the target and its flags

  [[nodiscard]] bool uses_gpu() const { return !backends_without_gpu.empty(); }
  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string source() const;
  // One program, in C and as an Arduino sketch.
  [[nodiscard]] std::vector<FileContent> examples(bool has_self_test) const;
  // `inputs` holds all of them in order. `rough`: float arithmetic feeds a quantizer, so that processors
  // differ.
  [[nodiscard]] std::string self_test(std::string_view inputs, const std::vector<TensorData>& outputs,
                                      bool rough) const;

 private:
  // Returns C statements for the calls that must come before any other.
  [[nodiscard]] std::string set_up() const;
};

}  // namespace ingot::tool

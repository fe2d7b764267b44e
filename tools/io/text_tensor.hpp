// Tensors as text: the files that ExecuteNetwork reads and writes, and those that people save.
#pragma once

#include <string>
#include <string_view>

#include "io/files.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

// What a file must hold.
struct Wanted {
  ElementType type = ElementType::float32;
  bool steps = false;          // any whole number of tensors
  bool may_say_float = false;  // a file that says that it holds floats is read as such
  std::string float_advice{};  // for floats where integers are wanted
};

// Throws an Error with the path, the line and what was expected.
TensorData parse_text_tensor(const fs::path& path, std::string_view bytes, const PortInfo& port,
                             Wanted wanted);

// Returns how many values a text has, whatever the port needs.
int count_numbers(const fs::path& path, std::string_view bytes, const PortInfo& port, Wanted wanted);

// Floats get the fewest digits that read back the same.
std::string format_text_tensor(const std::string& name, const TensorData& data);

}  // namespace ingot::tool

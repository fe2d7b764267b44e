// Tensors and ports as ExecuteNetwork prints them.
#pragma once

#include <ostream>

#include "io/tensor_data.hpp"
#include "session/description.hpp"

namespace ingot::tool {

void print_network_info(const Ports& ports, std::ostream& stream);

// One line: the name, then each value and a space.
void print_output(const std::string& name, const TensorData& data, std::ostream& stream);

// One line of JSON, with the values nested by the shape.
std::string layer_output_line(const Vertex& step, std::size_t slot, const Shape& shape,
                              const TensorData& data);

}  // namespace ingot::tool

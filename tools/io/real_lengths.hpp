// Between the tensors of files, which have their real lengths, and a model's, which have their bounds.
#pragma once

#include "io/tensor_data.hpp"

namespace ingot::tool {

// Returns an output as if it had only its real entries. `outputs` are all those of one inference.
PortInfo real_port(PortInfo port, const std::vector<TensorData>& outputs);
TensorData real_part(const PortInfo& port, const TensorData& data, const std::vector<TensorData>& outputs);
// Returns how many of its first elements are real.
int real_prefix(const PortInfo& port, const std::vector<TensorData>& outputs);

// Returns one tensor of the port's shape, with zeros past the real entries.
std::string padded_to_bounds(const PortInfo& port, std::string_view bytes, const Shape& real);
// Returns the values of the ports of lengths, for inputs of these shapes. Throws an Error if none give them.
std::string lengths_for(const std::vector<PortInfo>& ports, const std::vector<Shape>& shapes);

}  // namespace ingot::tool

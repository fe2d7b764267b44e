#include "session/printing.hpp"

#include <cmath>

#include "ingot/text/json_writer.hpp"

namespace ingot::tool {
namespace {

void print_ports(const std::vector<PortInfo>& ports, std::ostream& stream) {
  for (const PortInfo& port : ports) {
    stream << port.name << ", [" << join(dims_of(port.info.shape), ",") << "], "
           << data_type_name(port.info.type);
    if (is_quantized(port.info.type))
      stream << " Quantization Offset: " << port.zero_point << " Quantization scale: " << port.scale;
    stream << '\n';
  }
}

// JSON has no infinity and no NaN, so those are strings.
std::string json_number(const TensorData& data, std::size_t index) {
  return std::isfinite(data.at(index)) ? exact_text(data, index) : cat('"', exact_text(data, index), '"');
}

}  // namespace

void print_network_info(const Ports& ports, std::ostream& stream) {
  print_ports(ports.inputs, stream << "===== Network Info =====\nInputs in order:\n");
  print_ports(ports.outputs, stream << "Outputs in order:\n");
}

void print_output(const std::string& name, const TensorData& data, std::ostream& stream) {
  std::string line = name + ": ";
  for (std::size_t i = 0; i < data.size(); ++i)
    (line += is_floating(data.type) ? std::to_string(data.at(i)) : exact_text(data, i)) += ' ';
  stream << line << '\n';
}

std::string layer_output_line(const Vertex& step, std::size_t slot, const Shape& shape,
                              const TensorData& data) {
  std::size_t lowest = 0;
  std::size_t highest = 0;
  std::string values;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (data.at(i) < data.at(lowest)) lowest = i;
    if (data.at(i) > data.at(highest)) highest = i;
    const auto ends_at = [&](std::size_t index) {
      std::size_t count = 0;
      for (int axis = 0; axis < shape.rank; ++axis)
        count += index % static_cast<std::size_t>(shape.product(axis, shape.rank)) == 0 ? 1 : 0;
      return count;
    };
    values.append(i == 0 ? "" : ", ")
        .append(ends_at(i), '[')
        .append(json_number(data, i))
        .append(ends_at(i + 1), ']');
  }
  std::string name;
  detail::JsonWriter{name}.text(step.name);
  return cat(R"({ "layerGuid": )", step.guid, R"(, "layerName": )", name, R"(, "outputSlot": )", slot,
             R"(, "shape": [)", join(dims_of(shape)), R"(], "min": )", json_number(data, lowest),
             R"(, "max": )", json_number(data, highest), R"(, "data": )", values, " }\n");
}

}  // namespace ingot::tool

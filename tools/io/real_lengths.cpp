#include <map>

#include "error.hpp"
#include "ingot/core/walk.hpp"
#include "io/real_lengths.hpp"

namespace ingot::tool {

namespace {

// Calls `visit(place among the real, place within the bounds, size)` for each run of real bytes.
void each_real_run(const TensorInfo& bounds, const Shape& real, auto visit) {
  const auto element = static_cast<std::size_t>(size_of(bounds.type));
  for (int first = 0; first < real.elements(); first += real.back()) {
    std::size_t place = 0;
    for (int axis = 0; axis < real.rank; ++axis)
      place = place * bounds.shape[axis] + detail::coordinate_of(real, axis, first);
    visit(first * element, place * element, real.back() * element);
  }
}

}  // namespace

PortInfo real_port(PortInfo port, const std::vector<TensorData>& outputs) {
  for (const PortLength& length : std::exchange(port.lengths, {})) {
    int& size = port.info.shape.dims[length.axis];
    size = std::clamp(static_cast<int>(outputs[length.ports.front()].at(0)), 0, size);
  }
  return port;
}

TensorData real_part(const PortInfo& port, const TensorData& data, const std::vector<TensorData>& outputs) {
  if (port.lengths.empty()) return data;
  TensorData real{data.type};
  each_real_run(port.info, real_port(port, outputs).info.shape,
                [&](std::size_t /*own*/, std::size_t place, std::size_t size) {
                  real.bytes.append(data.bytes, place, size);
                });
  return real;
}

int real_prefix(const PortInfo& port, const std::vector<TensorData>& outputs) {
  const Shape real = real_port(port, outputs).info.shape;
  int axis = std::max(real.rank - 1, 0);
  while (axis > 0 && real[axis] == port.info.shape[axis]) --axis;
  return std::min(real.product(axis, real.rank), real.elements());
}

std::string padded_to_bounds(const PortInfo& port, std::string_view bytes, const Shape& real) {
  if (real == port.info.shape) return std::string(bytes);
  std::string padded(port.info.bytes(), '\0');
  each_real_run(port.info, real, [&](std::size_t own, std::size_t place, std::size_t size) {
    bytes.copy(&padded[place], size, own);
  });
  return padded;
}

std::string lengths_for(const std::vector<PortInfo>& ports, const std::vector<Shape>& shapes) {
  std::map<int, int> values;
  // A length that is the sum of others is known only in the second round.
  for (const bool sums : {false, true}) {
    for (std::size_t index = 0; index < shapes.size(); ++index) {
      for (const PortLength& length : ports[index].lengths) {
        const int given = shapes[index][length.axis];
        if (length.ports.size() == 1) values.try_emplace(length.ports[0], given - length.offset);
        int expected = length.offset;
        for (const int port : length.ports) expected += values.contains(port) ? values[port] : 0;
        if (sums && given != expected)
          throw Error(cat(ports[index].subject(), " has the length ", given, " on axis ", length.axis,
                          ", but the other inputs' lengths make that ", expected));
      }
    }
  }
  TensorData data{ElementType::int32};
  for (auto index = static_cast<int>(shapes.size()); index < std::ssize(ports); ++index) {
    const auto [least, most] = ports[index].range;
    const int value = values.try_emplace(index, most).first->second;
    if (value < least || value > most)
      throw Error(cat("the inputs give '", ports[index].name, "' the length ", value, ", but --bound allows ",
                      least, " to ", most));
    data.append(value);
  }
  return data.bytes;
}

}  // namespace ingot::tool

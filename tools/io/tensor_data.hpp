// A tensor's elements, and the model's inputs and outputs that they belong to.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "format.hpp"
#include "ingot/core/quantization.hpp"
#include "ingot/core/tensor.hpp"
#include "io/port_length.hpp"

namespace ingot::tool {

// It holds every int64_t where the processor has 64 bits of precision.
using Exact = long double;

struct TensorData {
  ElementType type = ElementType::float32;
  std::string bytes{};

  [[nodiscard]] std::size_t size() const { return bytes.size() / static_cast<std::size_t>(size_of(type)); }

  [[nodiscard]] double at(std::size_t index) const { return static_cast<double>(exact_at(index)); }
  [[nodiscard]] Exact exact_at(std::size_t index) const {
    return detail::with_storage(type, [&](auto value) {
      std::memcpy(static_cast<void*>(&value), bytes.data() + index * sizeof value, sizeof value);
      return static_cast<Exact>(value);
    });
  }

  // `value` must be within the type's range.
  void append(Exact value) {
    detail::with_storage(type, [&]<class T>(T) {
      const auto stored =
          static_cast<T>(static_cast<std::conditional_t<std::is_integral_v<T>, T, float>>(value));
      bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
    });
  }
};

// An element in the fewest digits that read back the same.
inline std::string exact_text(const TensorData& data, std::size_t index) {
  const Exact value = data.exact_at(index);
  if (data.type == ElementType::uint64) return std::to_string(static_cast<std::uint64_t>(value));
  return is_floating(data.type) ? shortest(static_cast<float>(value))
                                : std::to_string(static_cast<std::int64_t>(value));
}

struct Range {
  Exact low = 0;
  Exact high = 0;
};

inline Range range_of(ElementType type) {
  return detail::with_storage(type, []<class T>(T) {
    return Range{static_cast<Exact>(std::numeric_limits<T>::lowest()),
                 static_cast<Exact>(std::numeric_limits<T>::max())};
  });
}

struct PortInfo {
  std::string kind;  // "input" or "output"
  std::string name;
  TensorInfo info;
  float scale = 0;
  std::int32_t zero_point = 0;
  std::vector<PortLength> lengths{};
  LengthRange range{};

  [[nodiscard]] std::string subject() const { return kind + " '" + name + "'"; }
  [[nodiscard]] std::size_t elements() const { return static_cast<std::size_t>(info.shape.elements()); }
  [[nodiscard]] Quantization quantization() const { return {scale, zero_point}; }

  // Data that is not quantized comes back as it is.
  [[nodiscard]] TensorData dequantized(const TensorData& data) const {
    if (!is_quantized(data.type)) return data;
    TensorData real;
    for (std::size_t i = 0; i < data.size(); ++i)
      real.append(quantization().dequantize(static_cast<std::int32_t>(data.at(i))));
    return real;
  }
};

struct Ports {
  std::vector<PortInfo> inputs;
  std::vector<PortInfo> outputs;
};

// Returns the ports that files stand for. The command fills and reads those of lengths itself, which come
// last.
inline std::vector<PortInfo> without_lengths(std::vector<PortInfo> ports) {
  std::erase_if(ports, [](const PortInfo& port) { return port.range.is_length(); });
  return ports;
}

inline std::vector<std::string> names_of(const std::vector<PortInfo>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const PortInfo& port : ports) names.push_back(port.name);
  return names;
}

}  // namespace ingot::tool

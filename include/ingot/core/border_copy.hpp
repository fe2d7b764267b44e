// What a Network and a backend with memory of its own tell each other. See docs/extending.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {

// A tensor that crosses between the host and the device, where it lies at the same offset.
struct BorderCopy {
  bool to_device = false;
  int step = 0;  // it is made before this step if it goes to the device, and otherwise after it
  const char* node = "";
  TensorInfo tensor{};
  std::size_t offset = 0;
  int port = -1;              // the graph's input or output that it is, if any
  bool read_on_host = false;  // by a step
};

// How closely hooks follow a device's steps. With any but `none`, each step is waited for.
enum class Watch : std::uint8_t { none, time, outputs };

struct DeviceLayout {
  std::span<const std::byte> arena;  // the host's
  std::span<const BorderCopy> copies;
  bool wants_times = false;
};

}  // namespace ingot::inline INGOT_ISA

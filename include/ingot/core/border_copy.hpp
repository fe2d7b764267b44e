// What a Network and a backend with memory of its own tell each other. See docs/extending.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {

// Each tensor and each scratch in a device's arena starts at a multiple of this.
inline constexpr unsigned device_alignment = 64;

// A tensor that crosses between the host and the device.
struct BorderCopy {
  bool to_device = false;
  int step = 0;  // it is made before this step if it goes to the device, and otherwise after it
  const char* node = "";
  TensorInfo tensor{};
  std::size_t offset = 0;     // in the device's arena
  int port = -1;              // the graph's input or output that it is, if any
  bool read_on_host = false;  // by a step
  int tensor_id = 0;
};

// How closely hooks follow a device's steps. With any but `none`, each step is waited for.
enum class Watch : std::uint8_t { none, time, outputs };

struct DeviceLayout {
  std::size_t arena_bytes = 0;  // the device's
  std::span<const BorderCopy> copies;
  bool wants_times = false;
  bool wants_outputs = false;
};

// A constant on the host, or else a place in the device's arena.
struct DeviceOperand {
  const void* constant = nullptr;
  std::size_t offset = 0;
};

// Where one step's data lies.
struct DeviceStep {
  int index = 0;
  std::span<const DeviceOperand> inputs;
  std::span<const DeviceOperand> outputs;
  std::span<const void* const> tables;  // on the host
  std::size_t scratch = 0;
  std::optional<DeviceOperand> length{};  // that the step is Within
};

}  // namespace ingot::inline INGOT_ISA

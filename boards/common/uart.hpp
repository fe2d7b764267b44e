// The boards' first serial port, an Arm CMSDK UART, as a sink for profiling packets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The linker script places it.
extern "C" volatile std::uint32_t uart0[];

namespace board {

struct Uart {
  enum Register : std::uint8_t { data = 0, state = 1, control = 2, baud_divider = 4 };

  static void start() {
    uart0[baud_divider] = 217;  // 115,200 baud at 25 MHz
    uart0[control] = 1;         // the transmitter alone
  }

  static bool write(std::span<const std::byte> packet) {
    constexpr std::uint32_t full = 1;
    for (const std::byte byte : packet) {
      while ((uart0[state] & full) != 0) {
      }
      uart0[data] = std::to_integer<std::uint32_t>(byte);
    }
    return true;
  }
};

}  // namespace board

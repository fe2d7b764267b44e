// Input and output through the emulator or a debugger, by Arm's semihosting calls, which RISC-V shares.
#pragma once

#include <cstddef>
#include <cstdint>

namespace board {

enum class Call : std::uint8_t {
  open = 0x01,
  print = 0x04,
  write = 0x05,
  read = 0x06,
  exit = 0x18,
  elapsed = 0x30,
  tick_rate = 0x31
};

inline std::uintptr_t semihost(Call call, std::uintptr_t argument) {
#if defined(__riscv)
  register auto a0 asm("a0") = static_cast<std::uintptr_t>(call);
  register std::uintptr_t a1 asm("a1") = argument;
  // The three instructions must have their long forms, and lie in one page.
  asm volatile(
      ".balign 16\n .option push\n .option norvc\n slli x0, x0, 31\n ebreak\n srai x0, x0, 7\n .option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
  return a0;
#else
  register auto r0 asm("r0") = static_cast<std::uintptr_t>(call);
  register std::uintptr_t r1 asm("r1") = argument;
  asm volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
#endif
}

inline std::uintptr_t semihost(Call call, std::uintptr_t first, const void* data, std::size_t size) {
  const std::uintptr_t block[] = {first, reinterpret_cast<std::uintptr_t>(data), size};
  return semihost(call, reinterpret_cast<std::uintptr_t>(block));
}

// QEMU writes this to its standard error.
inline void log(const char* text) { semihost(Call::print, reinterpret_cast<std::uintptr_t>(text)); }

// QEMU exits with status 0 or 1.
[[noreturn]] inline void stop(bool success) {
  constexpr std::uintptr_t application_exit = 0x20026;
  constexpr std::uintptr_t run_time_error = 0x20023;
  for (;;) semihost(Call::exit, success ? application_exit : run_time_error);
}

// The host's time, in nanoseconds. On hardware, a cycle counter disturbs the program far less.
struct HostClock {
  static std::uint64_t now() {
    std::uint64_t ticks = 0;
    semihost(Call::elapsed, reinterpret_cast<std::uintptr_t>(&ticks));
    const std::uint64_t hertz = semihost(Call::tick_rate, 0);
    constexpr std::uint64_t second = 1'000'000'000;
    return ticks / hertz * second + ticks % hertz * second / hertz;
  }
};

// The host's standard input and output.
class Console {
 public:
  bool read(void* data, std::size_t size) const { return semihost(Call::read, input_, data, size) == 0; }
  bool write(const void* data, std::size_t size) const {
    return semihost(Call::write, output_, data, size) == 0;
  }

 private:
  static std::uintptr_t open(std::uintptr_t mode) {
    const std::uintptr_t block[] = {reinterpret_cast<std::uintptr_t>(":tt"), mode, 3};
    return semihost(Call::open, reinterpret_cast<std::uintptr_t>(block));
  }

  std::uintptr_t input_ = open(0);
  std::uintptr_t output_ = open(4);
};

}  // namespace board

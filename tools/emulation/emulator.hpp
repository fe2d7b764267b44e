// Runs a program that was built for another machine under QEMU.
#pragma once

#include <string>
#include <vector>

#include "compiler/process.hpp"
#include "emulation/target.hpp"
#include "io/files.hpp"

namespace ingot::tool {

// On a board each instruction advances the virtual clock by 2 to this power of nanoseconds. That is more
// than two ticks of the timer, so rounding gives back the exact count.
inline constexpr int instruction_shift = 7;

class Emulator {
 public:
  // Throws an Error that says what to install if QEMU is missing.
  explicit Emulator(const Target& target);

  // With `counts`, the program's marks are exact.
  [[nodiscard]] Finished run(const fs::path& program, const std::vector<std::string>& arguments,
                             std::string_view input, bool counts, const Descriptor* weights) const;

 private:
  [[nodiscard]] fs::path counting_plugin() const;

  const Target* target_;
  double patience_;
};

}  // namespace ingot::tool

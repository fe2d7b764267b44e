// The machines that a model can be built for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::tool {

enum class System : std::uint8_t { host, emulated_linux, board };

// A program, and the Debian package that has it.
struct Packaged {
  std::string program;
  std::string package;
};

struct Target {
  std::string name;
  System system = System::host;
  Packaged compiler{};
  std::string library_package{};  // of the C++ library
  std::vector<std::string> flags{};
  Packaged emulator{};
  std::string machine{};  // QEMU's name for the processor under Linux, or for the board
  std::string
      kernels{};  // the name of the Machine that the flags choose, or empty if only the compiler knows

  // Of a board.
  bool is_riscv = false;
  std::vector<std::string>
      gcc_flags{};  // if g++ 12 does not know the core: clang compiles, and g++ links with these
  std::vector<std::string> emulator_options{};
  std::string linker_script{};  // its text

  [[nodiscard]] bool is_host() const { return system == System::host; }
  [[nodiscard]] bool is_board() const { return system == System::board; }
  [[nodiscard]] std::string triple() const { return compiler.program.substr(0, compiler.program.rfind('-')); }
};

// The host comes first.
const std::vector<Target>& targets();

// Returns whether it is the name of a built-in target, or the folder of a user's board.
bool names_target(const std::string& name);

const Target& target_named(const std::string& name);

}  // namespace ingot::tool

// Builds a program from generated sources and those that the command carries, or finds it in the cache.
#pragma once

#include <string>
#include <vector>

#include "compiler/toolchain.hpp"
#include "error.hpp"
#include "io/files.hpp"

namespace ingot::tool {

struct BuildError : Error {
  BuildError(const std::string& message, std::string all) : Error(message), diagnostics(std::move(all)) {}

  std::string diagnostics;  // all that the compiler or the linker wrote
};

// Throws a BuildError if the command fails.
void run_tool(const Toolchain& toolchain, const Toolchain::Words& command);

// Returns the text of a file that the command carries, from runner/ or from boards/.
std::string_view bundled_source(std::string_view name);

// The sources of session/ and io/, which a runner from `ingot build` shares with the command.
std::vector<std::string> front_end_units();

// What one call of the compiler takes. The cache keeps its object, for every program that has the same unit.
struct Unit {
  std::string source;                // the name of a file below, or of one that the command carries
  std::vector<FileContent> files{};  // those that are generated for it
  std::string prelude{};             // the text of a header to precompile, which comes first
  std::vector<std::string> flags{};
};

// Compiles the units side by side, and links them. `label` says in the progress line what is being built.
fs::path build_program(const Toolchain& toolchain, const std::vector<Unit>& units, const std::string& label);

}  // namespace ingot::tool

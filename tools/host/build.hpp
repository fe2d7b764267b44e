// Builds a program from generated sources and those that the command carries, or finds it in the cache.
#pragma once

#include <string>
#include <vector>

#include "error.hpp"
#include "host/toolchain.hpp"
#include "io/files.hpp"

namespace ingot::tool {

struct BuildError : Error {
  BuildError(const std::string& message, std::string all) : Error(message), diagnostics(std::move(all)) {}

  std::string diagnostics;  // all that the compiler or the linker wrote
};

// A file of runner/ or of the firmware example's board/.
std::string_view bundled_source(std::string_view name);

// The sources of run/ and io/, which a runner from `ingot build` shares with the command.
std::vector<std::string> front_end_units();

// `units` name the files to compile. `label` says in the progress line what is being built.
fs::path build_program(const Toolchain& toolchain, std::vector<FileContent> generated,
                       const std::vector<std::string>& units, const std::string& label);

}  // namespace ingot::tool

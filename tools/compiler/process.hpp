// Runs another program, without a shell.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/descriptor.hpp"
#include "io/files.hpp"

namespace ingot::tool {

struct Finished {
  std::string failure;  // empty after exit status 0; otherwise "exited with status 1" or the like
  std::string output;
  std::string errors;
  bool hung = false;
};

// Calls `tick`, if there is one, several times a second. Throws an Error if the program cannot start.
// With a `patience`, a program that writes no output for that many seconds is killed. It gets `third`
// as its descriptor 3.
Finished run_process(std::vector<std::string> command, std::string_view input = {},
                     const std::function<void()>& tick = {}, double patience = 0,
                     const Descriptor* third = nullptr);

// A file with no name, which goes when it is closed. Unlike a pipe, it never makes either side wait.
int anonymous_file();

// A path as it is, and any other name from $PATH.
std::optional<fs::path> find_program(const std::string& name);

// An environment variable, or "" if it is not set.
std::string environment(const char* name);

}  // namespace ingot::tool

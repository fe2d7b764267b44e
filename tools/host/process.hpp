// Runs another program, without a shell.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::tool {

struct Finished {
  std::string failure;  // empty after exit status 0; otherwise "exited with status 1" or the like
  std::string output;
  std::string errors;
};

// Calls `tick`, if there is one, several times a second. Throws an Error if the program cannot start.
Finished run_process(std::vector<std::string> command, std::string_view input = {},
                     const std::function<void()>& tick = {});

// An environment variable, or "" if it is not set.
std::string environment(const char* name);

}  // namespace ingot::tool

#pragma once

#include <stdexcept>

namespace ingot::tool {

// A failure to tell the user about. The exit status is 1.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A wrong command line. The exit status is 2.
struct UsageError : Error {
  using Error::Error;
};

}  // namespace ingot::tool

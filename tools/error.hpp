#pragma once

#include <stdexcept>
#include <string>

namespace ingot::tool {

// A failure to tell the user about. The exit status is 1.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A wrong command line. The exit status is 2.
struct UsageError : Error {
  using Error::Error;
};

// Puts `subject`, such as a file's path, before the message of any Error.
template <class Action>
auto about(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw Error(subject + ": " + error.what());
  }
}

}  // namespace ingot::tool

// What the command tells its user besides results. It all goes to standard error.
#pragma once

#include <csignal>
#include <iostream>
#include <new>

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {

template <class... Parts>
void note(const Parts&... parts) {
  std::cerr << cat("ingot: note: ", parts..., '\n');
}

template <class... Parts>
void warn(const Parts&... parts) {
  std::cerr << cat("ingot: warning: ", parts..., '\n');
}

// Runs a program's body, reports what it throws, and gives the exit status.
template <class Body>
int exit_status_of(Body body) {
  const auto fail = [](const char* message, int status) {
    std::cout.flush();
    std::cerr << "ingot: " << message << '\n';
    return status;
  };
  std::signal(SIGXFSZ, SIG_IGN);  // a write past the limit on a file's size then fails like any other
  try {
    body();
    return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
  } catch (const UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

}  // namespace ingot::tool

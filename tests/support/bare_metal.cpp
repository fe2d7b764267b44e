// What newlib needs from a system, so that doctest runs on a Cortex-M board.
#include <cerrno>
#include <cstddef>
#include <utility>

#include "memory.hpp"
#include "semihosting.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): newlib chose the names
extern "C" {

void* __dso_handle = nullptr;

int _write(int /*file*/, const char* data, int size) {
  static const board::Console console;
  return console.write(data, static_cast<std::size_t>(size)) ? size : -1;
}

void* _sbrk(std::ptrdiff_t growth) {
  static char* end = board::free_ram_start;
  if (growth <= board::free_ram_end - end) return std::exchange(end, end + growth);
  errno = ENOMEM;
  return reinterpret_cast<void*>(-1);  // NOLINT(performance-no-int-to-ptr)
}

[[noreturn]] void _exit(int status) { board::stop(status == 0); }
}
// NOLINTEND(bugprone-reserved-identifier)

// Takes a core from reset to main, and reports faults. It calls nothing in the C library.
#include "memory.hpp"
#include "semihosting.hpp"

// C++ does not let a program call main by that name.
extern "C" int application(int argc, char** argv) asm("main");

namespace board {
namespace {

// Not inlined, so that no floating-point or vector instruction can move ahead of their enabling.
[[noreturn, gnu::noinline]] void start() {
  const std::uint32_t* from = data_image;
  // `volatile` keeps these loops from becoming calls to memcpy and memset.
  for (volatile std::uint32_t* word = data_start; word != data_end; ++word) *word = *from++;
  for (volatile std::uint32_t* word = bss_start; word != bss_end; ++word) *word = 0;
  for (const Constructor* construct = constructors_start; construct != constructors_end; ++construct)
    (*construct)();
  char* no_arguments = nullptr;
  stop(application(0, &no_arguments) == 0);
}

void log_hex(const char* label, std::uint32_t value) {
  char digits[9];
  digits[8] = '\0';
  for (int i = 7; i >= 0; --i, value >>= 4) digits[i] = "0123456789abcdef"[value % 16];
  log(label);
  log(digits);
}

}  // namespace
}  // namespace board

#if defined(__riscv)
#include "riscv_reset.hpp"
#else
#include "cortex_m_reset.hpp"
#endif

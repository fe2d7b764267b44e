// The addresses that sections.ld defines, and the processor's registers.
#pragma once

#include <cstdint>

namespace board {
extern "C" {

extern std::uint32_t stack_limit[], stack_top[];
extern std::uint32_t data_image[], data_start[], data_end[];
extern std::uint32_t bss_start[], bss_end[];
extern char free_ram_start[], free_ram_end[];

using Constructor = void (*)();
extern const Constructor constructors_start[], constructors_end[];
}

inline volatile std::uint32_t& system_register(std::uintptr_t address) {
  return *reinterpret_cast<volatile std::uint32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace board

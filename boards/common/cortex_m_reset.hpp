// A Cortex-M's vectors, reset and faults. Only startup.cpp includes this, which defines its functions.
// NOLINTBEGIN(misc-definitions-in-headers)
#pragma once

namespace board {

constexpr std::uintptr_t ccr = 0xe000ed14;
constexpr std::uintptr_t cfsr = 0xe000ed28;
constexpr std::uintptr_t cpacr = 0xe000ed88;

inline void set_bits(std::uintptr_t address, std::uint32_t bits) {
  system_register(address) = system_register(address) | bits;
}

extern "C" {

[[noreturn]] void reset() {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  set_bits(cpacr, 0xf << 20);  // the FPU and Helium
#endif
#if defined(__ARM_FEATURE_MVE)
  set_bits(ccr, 1 << 19);  // low-overhead loops
#elif defined(__ARM_ARCH_6M__)
  set_bits(ccr, 1 << 3);  // QEMU's board has a Cortex-M3: make it refuse unaligned accesses, as an M0 does
#endif
  asm volatile("dsb\n isb" ::: "memory");
  start();
}

[[noreturn, gnu::used]] void report_fault(const std::uint32_t* frame) {
  if (frame < stack_limit) {
    log("the program overflowed its stack\n");
    stop(false);
  }
  const std::uint32_t status = system_register(cfsr);
  log((status & (1 << 24)) != 0 ? "the processor faulted on an unaligned access" : "the processor faulted");
  log_hex(": pc 0x", frame[6]);
  log_hex(", CFSR 0x", status);
  log("\n");
  stop(false);
}

// A stack that has overflowed cannot carry the report, so it starts again from its top.
[[gnu::naked]] void fault() {
  asm(R"(
    mov r0, sp
    ldr r1, =stack_limit
    cmp r0, r1
    bhs 1f
    ldr r1, =stack_top
    mov sp, r1
1:  bl report_fault
    .ltorg)");
}
}

// Every other fault is off at reset, and so arrives as a hard fault. Add a device's interrupts after these.
struct Vectors {
  const void* stack = stack_top;
  void (*on_reset)() = reset;
  void (*on_nmi)() = fault;
  void (*on_hard_fault)() = fault;
  void (*others[12])() = {fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault};
};
[[gnu::section(".vectors"), gnu::used]] constexpr Vectors vectors;

}  // namespace board
// NOLINTEND(misc-definitions-in-headers)

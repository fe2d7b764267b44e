// A RISC-V core's reset and traps. Only startup.cpp includes this, which defines its functions.
#pragma once

namespace board {
extern "C" {

[[noreturn, gnu::used]] void start_program() { start(); }

[[noreturn, gnu::used]] void report_trap(const std::uint32_t* stack, std::uint32_t pc, std::uint32_t cause) {
  if (stack < stack_limit) {
    log("the program overflowed its stack\n");
  } else {
    log_hex("the processor faulted: pc 0x", pc);
    log_hex(", mcause 0x", cause);
    log("\n");
  }
  stop(false);
}
}

// The core starts here. A locked region makes all memory below the stack read-only, so that an overflow
// traps.
// `.insn` spares the flags the Zicsr extension, for which Debian's compiler has no libraries.
asm(R"(
    .pushsection .vectors, "ax"
    .macro write_csr number, source
    .insn i 0x73, 1, x0, \source, \number
    .endm
    .macro read_csr target, number
    .insn i 0x73, 2, \target, x0, \number
    .endm
    .globl reset
reset:
    la sp, stack_top
    la t0, 1f
    write_csr 0x305, t0  # mtvec
    la t0, stack_limit
    srli t0, t0, 2
    write_csr 0x3b0, t0  # pmpaddr0
    li t0, 0x8d
    write_csr 0x3a0, t0  # pmpcfg0
    tail start_program
    .balign 4
1:  mv a0, sp
    read_csr a1, 0x341  # mepc
    read_csr a2, 0x342  # mcause
    la sp, stack_top
    tail report_trap
    .popsection)");

}  // namespace board

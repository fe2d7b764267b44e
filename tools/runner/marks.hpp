// The marks of protocol.hpp, on any Arm or RISC-V processor.
#pragma once

#include <cstdint>

#include "protocol.hpp"

namespace ingot::runner {

// It must take the same instructions every time.
void record_mark();

[[gnu::always_inline]] inline void mark() {
  record_mark();
  asm volatile("" ::: "memory");  // no tail call, which would put the caller's epilogue before the mark
}

[[gnu::noinline]] inline void mark_loop(std::uintptr_t rounds) {
  asm volatile("" : "+r"(rounds));  // the same code for every number
  mark();
#if defined(__aarch64__)
  asm volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__riscv)
  asm volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds));
#elif defined(__arm__)
  asm volatile(".syntax unified\n 1: subs %0, %0, #1\n bne 1b" : "+l"(rounds) : : "cc");
#endif
  mark();
}

inline void calibrate() {
  mark();
  mark();
  for (const std::uint32_t rounds : calibration_rounds) mark_loop(rounds);
}

struct MarkSteps {
  [[gnu::always_inline]] static void before(const auto& /*step*/) { mark(); }
  [[gnu::always_inline]] static void after(const auto& /*step*/) { mark(); }
};

}  // namespace ingot::runner

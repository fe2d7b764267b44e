// Runs or measures a model on a board, as protocol.hpp describes.
#include "harness.hpp"

#include <initializer_list>

#include "marks.hpp"
#include "memory.hpp"
#include "semihosting.hpp"

// The registers of the board's FPGA. Its linker script places them.
extern "C" volatile std::uint32_t fpga_io[];

namespace ingot::runner {
namespace {

const board::Console console;

[[noreturn]] void fail(const char* reason) {
  board::log(reason);
  board::stop(false);
}

// Below the stack an MPS3 faults by itself, but an MPS2 would drop writes without a word.
void fence_stack() {
#if defined(__arm__) && __ARM_ARCH < 8
  constexpr std::uintptr_t mpu_control = 0xe000ed94;
  constexpr std::uintptr_t mpu_base = 0xe000ed9c;
  constexpr std::uintptr_t mpu_attributes = 0xe000eda0;
  constexpr unsigned log_size = 23;
  board::system_register(mpu_base) = reinterpret_cast<std::uintptr_t>(board::stack_limit) - (1 << log_size);
  board::system_register(mpu_attributes) = (log_size - 1) << 1 | 1;  // on, and no access
  board::system_register(mpu_control) = 0b101;                       // on, and all other memory as before
  asm volatile("dsb\n isb" ::: "memory");
#endif
}

// Returns the bytes of stack that the inference used.
[[gnu::noinline]] std::uint32_t infer_on_painted_stack(bool counts) {
  constexpr std::uint32_t paint = 0xa5c35a3c;
  std::uint32_t* top = nullptr;
#if defined(__riscv)
  asm volatile("mv %0, sp" : "=r"(top) : : "memory");
#else
  asm volatile("mov %0, sp" : "=r"(top) : : "memory");
#endif
  for (volatile std::uint32_t* word = board::stack_limit; word != top; ++word) *word = paint;
  if (counts) {
    mark();
    infer();
    mark();
  } else {
    infer();
  }
  const volatile std::uint32_t* lowest = board::stack_limit;
  while (lowest != top && *lowest == paint) ++lowest;
  return (top - lowest) * sizeof paint;
}

}  // namespace

[[gnu::noinline]] void receive(void* data, std::size_t size) {
  if (!console.read(data, size)) fail("cannot read the inputs through semihosting\n");
}

[[gnu::noinline]] void send(const void* data, std::size_t size) {
  if (!console.write(data, size)) fail("cannot write the results through semihosting\n");
}

void stop(const char* node, const char* reason) {
  for (const char* part : {node, ": ", reason}) board::log(part);
  fail("\n");
}

[[gnu::noinline]] void record_mark() {
#if defined(__riscv)
  // When QEMU counts, mcycle and mcycleh hold its clock in nanoseconds.
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm volatile(".insn i 0x73, 2, %0, x0, -0x500\n .insn i 0x73, 2, %1, x0, -0x480" : "=r"(low), "=r"(high));
  const TimerMark now{.ticks = high << 27 | low >> 5, .hundredths = (high << 9 | low >> 23) * 859 >> 10};
#else
  const TimerMark now{.ticks = fpga_io[6], .hundredths = fpga_io[5]};
#endif
  send(&now, sizeof now);
}

}  // namespace ingot::runner

int main() {
  using namespace ingot::runner;
  fence_stack();
  BoardRequest request{};
  receive(&request, sizeof request);
  if (request.counts != 0) calibrate();
  for (std::uint32_t step = 0; step < request.steps; ++step) {
    receive_inputs();
    const std::uint32_t stack_bytes = infer_on_painted_stack(request.counts != 0);
    if (request.counts != 0)
      send(&stack_bytes, sizeof stack_bytes);
    else
      send_outputs();
  }
  return 0;
}

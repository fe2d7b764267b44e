// Classifies an 8x8 drawing on a bare Cortex-M. The drawing and the answer pass through semihosting,
// and the inference's timeline goes to the serial port.
#include <algorithm>
#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>

#include "digits.hpp"  // ingot compile digits.tflite -o digits.hpp
#include "semihosting.hpp"
#include "uart.hpp"

namespace {

using Profiler = ingot::Profiler<board::HostClock, 1024>;
constinit Profiler profiler;

// `constinit`: it needs no start-up code. The weights are in flash, already packed.
constinit ingot::Network<digits::Model, ingot::Backends<ingot::CpuAcc>,
                         ingot::Hooked<ingot::Timeline<Profiler>>>
    net;
static_assert(sizeof(net) <= 3072);  // all of its RAM, but for the stack

// `.` is paper, `+` is light ink and `#` is dark.
bool read_drawing(const board::Console& console, std::span<float> pixels) {
  for (float& pixel : pixels) {
    char mark = ' ';
    while (mark <= ' ') {
      if (!console.read(&mark, 1)) return false;
    }
    if (mark != '.' && mark != '+' && mark != '#') return false;
    pixel = mark == '#' ? 1.0F : mark == '+' ? 0.5F : 0.0F;
  }
  return true;
}

}  // namespace

int main() {
  const board::Console console;
  if (!read_drawing(console, net.input<0>())) {
    board::log("expected 64 marks on standard input, each one of . + #\n");
    return 1;
  }
  board::Uart uart;
  board::Uart::start();
  if (!profiler.open({.outgoing = uart, .process_name = "digits"}).ok()) return 1;
  net.hook().attach(profiler);
  net.run();
  profiler.close();

  const auto probabilities = net.output<0>();
  const auto best = std::ranges::max_element(probabilities);

  ingot::Text<64> answer;
  answer << static_cast<int>(best - probabilities.begin()) << " (probability "
         << static_cast<int>(*best * 100) << "%, " << ingot::instruction_set << " kernels)\n";
  return console.write(answer.data(), answer.size()) ? 0 : 1;
}

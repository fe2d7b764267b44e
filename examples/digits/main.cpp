// Classifies an 8x8 drawing on standard input. `.` is paper, `+` is light ink and `#` is dark.
#include <algorithm>
#include <cstdio>
#include <ingot/ingot.hpp>

#include "digits.hpp"  // ingot compile digits.tflite -o digits.hpp

namespace {

ingot::Network<digits::Model, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>> net;
static_assert(sizeof(net) <= 8192);  // all of its RAM

bool read_drawing(std::span<float> pixels) {
  std::size_t count = 0;
  for (int mark = std::getchar(); mark != EOF; mark = std::getchar()) {
    if (mark <= ' ') continue;
    if (count == pixels.size() || (mark != '.' && mark != '+' && mark != '#')) return false;
    pixels[count++] = mark == '#' ? 1.0F : mark == '+' ? 0.5F : 0.0F;
  }
  return count == pixels.size();
}

}  // namespace

int main() {
  if (!read_drawing(net.input<0>())) {
    std::fputs("expected 64 marks on standard input, each one of . + #\n", stderr);
    return 1;
  }
  net.run();
  const auto probabilities = net.output<0>();
  const auto best = std::ranges::max_element(probabilities);
  std::printf("%td (probability %.2f)\n", best - probabilities.begin(), static_cast<double>(*best));
  return 0;
}

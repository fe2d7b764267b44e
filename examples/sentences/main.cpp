// Reads one sentence's token ids from each line, and prints its embedding: the mean of its tokens' states, at
// a length of 1. One network serves every length up to the bound.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>
#include <iostream>
#include <numeric>
#include <sstream>
#include <string>

#include "encoder.hpp"  // ingot compile model.onnx -o encoder.hpp --bound sequence_length=128

namespace {

using Encoder = ingot::Network<encoder::Model, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>>;
constexpr int width = Encoder::output_info<0>.shape.back();
Encoder net;

ingot::Status read_tokens(const std::string& line) {
  const auto ids = net.input<"input_ids">();
  std::istringstream words(line);
  int count = 0;
  for (std::int64_t id = 0; !(words >> std::ws).eof(); ++count) {
    if (!(words >> id)) return "a token id is not a whole number";
    if (count < std::ssize(ids)) ids[count] = id;
  }
  net.input<"sequence_length">()[0] = count;  // `run` refuses one that is past the bound
  return {};
}

void print_embedding() {
  const auto states = net.output<0>();
  std::array<double, width> sums{};
  for (int i = 0; i < net.input<"sequence_length">()[0] * width; ++i) sums[i % width] += states[i];
  const double norm = std::sqrt(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0));
  for (const double sum : sums) std::printf("%.6f ", sum / norm);
  std::puts("");
}

}  // namespace

int main() {
  std::ranges::fill(net.input<"attention_mask">(), 1);
  std::ranges::fill(net.input<"token_type_ids">(), 0);
  int number = 1;
  for (std::string line; std::getline(std::cin, line); ++number) {
    ingot::Status status = read_tokens(line);
    if (status.ok()) status = net.run();
    if (!status.ok()) {
      std::fprintf(stderr, "line %d: %s\n", number, status.reason());
      return 1;
    }
    print_embedding();
  }
  return 0;
}

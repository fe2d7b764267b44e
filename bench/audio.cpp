// The time of each run of recurrent audio models on ten seconds of sound, with its slowest cases.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>
#include <vector>

#include "audio/overdrive.hpp"

namespace {

using namespace ingot;
using Clock = std::chrono::steady_clock;

constexpr int rate = 48000;

// The size of the usual guitar amplifier models.
template <int Samples>
struct Amplifier : Sequential<Tensor<float, 1, Samples, 1>, Lstm<{.units = 40}>,
                              FullyConnected<{.units = 1, .keep_dims = true}>> {
  static constexpr std::array<float, 160 * 40> noise = [] {
    std::array<float, 160 * 40> values{};
    for (int i = 0; float& value : values) value = static_cast<float>(++i * 7919 % 201 - 100) / 400;
    return values;
  }();
  static constexpr Numbers numbers[] = {{"layer0.weights", {noise.data(), 160}},
                                        {"layer0.recurrent", noise},
                                        {"layer0.bias", {noise.data(), 160}},
                                        {"layer1.weights", {noise.data(), 40}},
                                        {"layer1.bias", {noise.data(), 1}}};
};

template <template <int> class Model, int Samples>
void measure(const char* name) {
  static Network<Model<Samples>, Backends<CpuAcc>> net;
  std::vector<double> nanoseconds;
  for (int sample = 0; sample < 10 * rate;) {
    // Each second is a plucked string, and then silence.
    for (float& value : net.template input<0>()) {
      const auto time = static_cast<float>(sample++ % rate) / rate;
      value = time < 0.7F ? std::exp(-4 * time) * std::sin(1382 * time) : 0;
    }
    const auto start = Clock::now();
    net.run();
    nanoseconds.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
  std::ranges::sort(nanoseconds);
  const std::size_t count = nanoseconds.size();
  std::printf("%s, %2d to a run: median %7.0f ns, 99.9%% %7.0f, worst %7.0f, of %7.0f at 48 kHz\n", name,
              Samples, nanoseconds[count / 2], nanoseconds[count - count / 1000], nanoseconds.back(),
              1e9 * Samples / rate);
}

}  // namespace

int main() {
  measure<overdrive::Model, 1>(" GRU of 16");
  measure<overdrive::Model, 64>(" GRU of 16");
  measure<Amplifier, 1>("LSTM of 40");
  measure<Amplifier, 64>("LSTM of 40");
}

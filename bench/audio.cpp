// The time of each run of recurrent audio models, on CpuAcc and on CpuEigen. The two take turns on ten
// seconds of sound, a second at a time.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ingot/backends/cpu_eigen.hpp>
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

template <class Model, class Backend>
struct Player {
  Network<Model, Backends<Backend>> net;
  std::vector<double> nanoseconds;
  double energy = 0;

  // A plucked string, and then silence.
  void play_a_second() {
    for (int sample = 0; sample < rate;) {
      for (float& value : net.template input<0>()) {
        const auto time = static_cast<float>(sample++) / rate;
        value = time < 0.7F ? std::exp(-4 * time) * std::sin(1382 * time) : 0;
      }
      const auto start = Clock::now();
      net.run();
      nanoseconds.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
      for (const float value : net.template output<0>()) energy += value * value;
    }
  }

  void report() {
    std::ranges::sort(nanoseconds);
    const std::size_t count = nanoseconds.size();
    std::printf("  %-9s median %7.0f ns   99.9%% %7.0f ns   worst %7.0f ns\n", Backend::name,
                nanoseconds[count / 2], nanoseconds[count - count / 1000], nanoseconds.back());
  }
};

template <template <int> class Model, int Samples>
bool compare(const char* name) {
  static Player<Model<Samples>, CpuAcc> tuned;
  static Player<Model<Samples>, CpuEigen> baseline;
  for (int second = 0; second < 10; ++second) {
    tuned.play_a_second();
    baseline.play_a_second();
  }
  std::printf("%s, %d to a run, which has %.0f ns at 48 kHz\n", name, Samples, 1e9 * Samples / rate);
  tuned.report();
  baseline.report();
  return std::abs(tuned.energy / baseline.energy - 1) < 1e-4;
}

}  // namespace

int main() {
  const bool agree = compare<overdrive::Model, 1>("GRU of 16") &&
                     compare<overdrive::Model, 64>("GRU of 16") && compare<Amplifier, 1>("LSTM of 40") &&
                     compare<Amplifier, 64>("LSTM of 40");
  if (!agree) std::puts("The backends' results differ.");
  return agree ? 0 : 1;
}

// Filters raw 32-bit float samples from standard input to standard output:
//
//   sox in.wav -t f32 -c 1 -r 48k - | audio | sox -t f32 -c 1 -r 48k - out.wav
#include <algorithm>
#include <cstdio>
#include <ingot/ingot.hpp>
#include <span>

#include "overdrive.hpp"

namespace {

constexpr std::size_t block_size = 64;

template <int Samples>
using Net = ingot::Network<overdrive::Model<Samples>, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>>;

// What an audio callback would call, with any number of samples. It neither allocates nor locks.
class Effect {
 public:
  void process(std::span<float> samples) {
    for (; samples.size() >= block_size; samples = samples.subspan(block_size)) {
      std::ranges::copy(samples.first<block_size>(), by_block_.input<0>().begin());
      by_block_.run();
      std::ranges::copy(by_block_.output<0>(), samples.begin());
    }
    by_sample_.state() = by_block_.state();
    for (float& sample : samples) {
      by_sample_.input<0>()[0] = sample;
      by_sample_.run();
      sample = by_sample_.output<0>()[0];
    }
    by_block_.state() = by_sample_.state();
  }

 private:
  Net<block_size> by_block_;
  Net<1> by_sample_;
};

}  // namespace

int main() {
  static Effect effect;
  float buffer[480];  // 10 ms
  while (const std::size_t count = std::fread(buffer, sizeof(float), std::size(buffer), stdin)) {
    effect.process({buffer, count});
    if (std::fwrite(buffer, sizeof(float), count, stdout) != count) return 1;
  }
  return std::fflush(stdout) == 0 ? 0 : 1;
}

// One core's multiply-adds per nanosecond on registers alone, as JSON: in float, and in int8 with exact sums.
#include <algorithm>
#include <chrono>
#include <cstdio>

#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>

namespace {

#if defined(__AVX512BW__)
using Vector = __m512;
#else
using Vector = __m256;
#endif

// Assembly, so that the compiler can neither hoist nor merge the steps.
struct FloatStep {
  static constexpr int per_lane = 1;
  static void add(Vector& sum, Vector factor) {
    asm volatile("vfmadd231ps %1, %1, %0" : "+x"(sum) : "x"(factor));
  }
};

struct Int8Step {
#if defined(__AVX512VNNI__)
  static constexpr int per_lane = 4;
  static void add(Vector& sum, Vector factor) {
    asm volatile("vpdpbusd %1, %1, %0" : "+x"(sum) : "x"(factor));
  }
#elif defined(__AVXVNNI__)
  static constexpr int per_lane = 4;
  static void add(Vector& sum, Vector factor) {
    asm volatile("%{vex%} vpdpbusd %1, %1, %0" : "+x"(sum) : "x"(factor));
  }
#else
  static constexpr int per_lane = 2;
  static void add(Vector& sum, Vector factor) {
    Vector products;
    asm volatile("vpmaddwd %2, %2, %1\n vpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(factor));
  }
#endif
};

// The sums are arguments because g++ keeps an array of them in memory.
template <class Step>
double peak(auto... sums) {
  constexpr int rounds = 20'000;
  constexpr int per_round = sizeof...(sums) * sizeof(Vector) / 4 * Step::per_lane;
  double fastest = 1e18;
  // About a second, to outlast a neighbour's burst on a shared machine.
  for (int turn = 0; turn < 20'000; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    ((sums = Vector{}), ...);
    for (int round = 0; round < rounds; ++round) (Step::add(sums, Vector{} + 1), ...);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count());
  }
  return rounds * per_round / fastest;
}

// Twelve sums are more than the multipliers times their latency.
template <class Step>
double peak_of() {
  const Vector z{};
  return peak<Step>(z, z, z, z, z, z, z, z, z, z, z, z);
}

}  // namespace

int main() { std::printf("{\"float\": %.1f, \"int8\": %.1f}\n", peak_of<FloatStep>(), peak_of<Int8Step>()); }
#else
int main() { std::puts("{}"); }
#endif

// The packers of simd/plans/shortcuts.hpp claim that a shorter formula is exact. These tests try every case.
#include <doctest/doctest.h>

#include <cmath>
#include <ingot/layers/binary.hpp>
#include <ingot/simd/plans/shortcuts.hpp>
#include <random>

namespace ingot::detail::simd {
namespace {

TEST_CASE("least_residue finds the least of a series") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::int64_t modulus = 1 + static_cast<std::int64_t>(random() % (std::uint64_t{2} << trial % 36));
    const auto first = static_cast<std::int64_t>(random()) >> 20;
    const auto step = static_cast<std::int64_t>(random()) >> 20;
    const int count = trial % 257;
    std::int64_t least = modulus;
    for (int i = 0; i < count; ++i)
      least = std::min(least, ((first + i * step) % modulus + modulus) % modulus);
    REQUIRE(least_residue(first, step, modulus, count) == least);
  }
}

std::int32_t fused(const FusedLane& lane, std::int32_t sum) {
  const auto shifted = static_cast<float>(sum + lane.bias);
  const float offset = lane.offsets[shifted < lane.zero ? 1 : 0];
  return static_cast<std::int32_t>(std::fma(shifted, lane.high, std::fma(shifted, lane.low, offset))) -
         fused_lift;
}

TEST_CASE("a fused rescale has each step where the integer one has it") {
  std::mt19937 random(2);
  constexpr int trials = 20000;
  int taken = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Rescale rescale = Rescale::of(std::exp2(std::uniform_real_distribution(-13.9, 3.9)(random)));
    if (trial % 4 == 0) rescale.multiplier &= ~0U << (8 + trial / 4 % 23);  // these meet exact ties
    const FusedLane lane = FusedLane::of(rescale, 0, 1 << 24, false);
    if (!lane.is_exact) continue;
    ++taken;
    const double factor = std::ldexp(rescale.multiplier, rescale.shift - 31);
    int wrong = 0;
    for (int step = -256; step < 256; ++step) {
      const auto near = static_cast<std::int32_t>((step + 0.5) / factor);
      for (std::int32_t sum = near - 2; sum <= near + 2; ++sum)
        wrong += clamp(fused(lane, sum), -255, 255) != clamp(rescale(sum), -255, 255) ? 1 : 0;
    }
    CAPTURE(trial);
    REQUIRE(wrong == 0);
  }
  CHECK(taken > trials * 99 / 100);
}

TEST_CASE("a fused rescale is refused where floats would not hold its sums") {
  CHECK(!FusedLane::of(Rescale::of(0x1.3p-16), 0, 1 << 24, false).is_exact);
  CHECK(!FusedLane::of(Rescale::of(0x1.3p-8), 0, 1 << 24, true).is_exact);
  CHECK(!FusedLane::of(Rescale::of(0x1.3p-8), INT32_MAX, 1, false).is_exact);
  CHECK(fused(FusedLane::of(Rescale::of(0x1p-24), 3 << 24, 1000, true), 0) == 3);
}

int mistakes(const BinaryRescales& rescales, const LinearSum& sum, int lift, bool rectified) {
  const auto products = [](std::int32_t factors, int a, int b) {
    return static_cast<std::int16_t>(factors) * a + (factors >> 16) * b;
  };
  int count = 0;
  for (int b = -128; b < 128; ++b) {
    const std::int32_t second = rescales.operands[1]((b - rescales.zero_points[1]) * (1 << 20));
    for (int a = -128 - rescales.zero_points[0]; a < 128 - rescales.zero_points[0]; ++a) {
      const std::int32_t expected = rescales.result(rescales.operands[0](a * (1 << 20)) + second);
      const std::int32_t low = products(sum.lows, a + lift, b) + sum.low_offset;
      const std::int32_t actual =
          (products(sum.highs, a + lift, b) + sum.high_offset + (low >> 16)) >> sum.shift;
      count += (rectified ? max(actual, 0) != max(expected, 0) : actual != expected) ? 1 : 0;
    }
  }
  return count;
}

TEST_CASE("a linear sum gives the bits of the integer one for every pair of operands") {
  std::mt19937 random(3);
  constexpr int trials = 300;
  int taken = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto quantization = [&] {
      const float exponent = std::uniform_real_distribution(-7.0F, -3.0F)(random);
      return Quantization{std::exp2(trial % 10 == 0 ? std::round(exponent) : exponent),
                          std::uniform_int_distribution(-128, 127)(random)};
    };
    const Quantization scales[] = {quantization(), quantization(), quantization()};
    const BinaryRescales rescales = binary_rescales({Operation::add}, scales[0], scales[1], scales[2]);
    const bool rectified = trial % 3 == 0;
    const int lift = trial % 4 < 2 ? fused_lift : 0;
    const LinearSum sum = LinearSum::of(rescales, lift, rectified);
    if (sum.shift == 0) continue;
    ++taken;
    CAPTURE(trial);
    REQUIRE(mistakes(rescales, sum, lift, rectified) == 0);
  }
  CHECK(taken > trials * 85 / 100);
}

}  // namespace
}  // namespace ingot::detail::simd

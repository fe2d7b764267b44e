#include <doctest/doctest.h>

#include <cmath>
#include <ingot/model.hpp>
#include <random>

namespace ingot::detail {
namespace {

TEST_CASE("constexpr maths agrees with the C library") {
  for (int step = -2000; step <= 2000; ++step) {
    const double x = step / 197.0;
    CAPTURE(x);
    CHECK(std::abs(exp(7 * x) / std::exp(7 * x) - 1) < 1e-13);
    CHECK(std::abs(expm1(x) - std::expm1(x)) <= 1e-14 * std::abs(std::expm1(x)));
    CHECK(std::abs(tanh(x) - std::tanh(x)) < 1e-15);
    CHECK(std::abs(erfc(x) / std::erfc(x) - 1) < 1e-11);
  }
}

TEST_CASE("a rescale's multiplier is the factor's mantissa, rounded to 31 bits") {
  std::mt19937 random(1);
  for (int i = 0; i < 1000; ++i) {
    const double factor = std::exp2(std::uniform_real_distribution(-31.0, 20.0)(random));
    int exponent = 0;
    const auto multiplier = std::llround(std::frexp(factor, &exponent) * 0x1p31);
    CHECK(Rescale::of(factor).multiplier == multiplier);
    CHECK(Rescale::of(factor).shift == exponent);
  }
  CHECK(Rescale::of(1 - 0x1p-40).multiplier == 1 << 30);
  CHECK(Rescale::of(1 - 0x1p-40).shift == 1);
  CHECK(Rescale::of(0x1p-33)(INT32_MAX) == 0);
  CHECK(Rescale::of(0)(12345) == 0);
}

TEST_CASE("a rescale rounds twice") {
  CHECK(Rescale::of(0.25)(5) == 2);  // 2.5 becomes 3, and 1.5 becomes 2
  CHECK(Rescale::of(0.25)(-5) == -1);
  CHECK(Rescale::of(0.25)(-6) == -2);
  CHECK(Rescale::of(0.5)(-3) == -1);
  CHECK(Rescale::of(3)(-7) == -21);
}

TEST_CASE("a large accumulator saturates and keeps its sign") {
  CHECK(OutputRange<>{127}(Rescale::of(1000)(INT32_MAX)) == 127);
  CHECK(OutputRange<>{-128}(Rescale::of(1e30)(INT32_MIN)) == -128);
}

TEST_CASE("a single rounding takes ties to even, and saturates") {
  CHECK(Rescale::of(0.3F).as_float() == 0.3F);
  CHECK(Rescale::of(1e-20).as_float() == 0);
  for (const auto& [value, rounded] : {std::pair{2, 0}, {6, 2}, {10, 2}, {5, 1}, {-2, 0}, {-6, -2}})
    CHECK(Rescale::once(value, 0.25F) == rounded);
  CHECK(OutputRange<>{127}(Rescale::once(INT32_MAX, 3)) == 127);
  CHECK(OutputRange<>{-128}(Rescale::once(INT32_MIN, 3)) == -128);
}

TEST_CASE("the fixed-point exponential and reciprocal are close to the real ones") {
  for (int step = 0; step < 1000; ++step) {
    CHECK(std::abs(fixed_point_exp<Q31>(-step * 1000003, 5) * 0x1p-31 - std::exp(-step * 1000003 * 0x1p-26)) <
          3e-7);
    CHECK(std::abs(twice_reciprocal<Q31>(step * 2000003) * 0x1p-30 - 1 / (1 + step * 2000003 * 0x1p-31)) <
          1e-8);
  }
}

TEST_CASE("SAME padding puts the odd row at the bottom") {
  WindowAxis axis{.input = 8, .taps = 3, .stride = 2};
  REQUIRE(axis.place(0, 0, true).ok());
  CHECK(axis.output == 4);
  CHECK(axis.before == 0);
  CHECK(axis.end_tap(3) == 2);
}

TEST_CASE("a window that cannot fit, or would overflow, is refused") {
  CHECK_FALSE(WindowAxis{.input = 2, .taps = 3}.place(0, 0, false).ok());
  CHECK_FALSE(WindowAxis{.input = 2, .taps = 1, .stride = 0}.place(0, 0, true).ok());
  CHECK_FALSE(WindowAxis{.input = 2, .taps = 9, .dilation = INT32_MAX}.place(0, 0, true).ok());
  CHECK_FALSE(Shape{65536, 65536}.valid());
  CHECK_FALSE(Shape{1, 1, 1, 1, 1, 1, 1}.valid());
}

}  // namespace
}  // namespace ingot::detail

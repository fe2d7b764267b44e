// Float functions over their whole range, against double arithmetic. CpuRef is tested too: it has no peer
// here.
#include <cmath>

#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

constexpr int points = 401;

// Each result must lie within `relative` of the true one, or within `absolute` of it.
template <class Backend, class... Layers>
void check_range(float first, float last, double (*truth)(double), double relative, double absolute = 0) {
  static Network<Sequential<Tensor<float, points>, Layers...>, Backends<Backend, CpuRef>> net;
  for (int i = 0; i < points; ++i)
    net.template input<0>()[i] = first + (last - first) * static_cast<float>(i) / (points - 1);
  REQUIRE(net.run().ok());
  for (int i = 0; i < points; ++i) {
    const double x = net.template input<0>()[i];
    const double y = net.template output<0>()[i];
    if (std::abs(y - truth(x)) <= relative * std::abs(truth(x)) + absolute) continue;
    FAIL_CHECK("f(" << x << ") is " << y << ", not " << truth(x));
    return;
  }
}

TEST_CASE_TEMPLATE("exponentials reach both ends of the floats", B, CpuRef, CpuAcc) {
  check_range<B, Exp>(-87, 88.7F, [](double x) { return std::exp(x); }, 4e-7);
  check_range<B, Sigmoid>(-87, 20, [](double x) { return 1 / (1 + std::exp(-x)); }, 6e-7);
  check_range<B, Sigmoid, Log>(-87, 20, [](double x) { return -std::log1p(std::exp(-x)); }, 4e-7, 2e-7);
  check_range<B, Tanh>(-12, 12, [](double x) { return std::tanh(x); }, 1e-6);
  check_range<B, Elu>(-20, 3, [](double x) { return x < 0 ? std::expm1(x) : x; }, 1e-6);
}

TEST_CASE_TEMPLATE("the other functions keep their sign and their size", B, CpuRef, CpuAcc) {
  check_range<B, Sin>(-300, 300, [](double x) { return std::sin(x); }, 0, 4e-7);
  check_range<B, Cos>(-300, 300, [](double x) { return std::cos(x); }, 0, 4e-7);
  check_range<B, Log>(1e-30F, 1e4F, [](double x) { return std::log(x); }, 4e-7);
  check_range<B, Erf>(-5, 5, [](double x) { return std::erf(x); }, 0, 1e-6);
  check_range<B, Gelu>(
      -9, 9, [](double x) { return x / 2 * std::erfc(-x * 0.7071067811865476); }, 1e-6, 2e-6);
  check_range<B, Round>(-50, 50, [](double x) { return std::nearbyint(x); }, 0);
}

}  // namespace
}  // namespace ingot::test

// Networks are values.
#include <doctest/doctest.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include "support/arm_nn_graphs.hpp"

namespace ingot::test {
namespace {

std::vector<float> infer(auto& net, float first) {
  const auto input = net.template input<0>();
  std::iota(input.begin(), input.end(), first);
  net.run();
  return {net.template output<0>().begin(), net.template output<0>().end()};
}

using Strided =
    Conv2d<{.filters = 1, .kernel = {3, 3}, .stride = {2, 2}, .dilation = {2, 2}, .padding = {1, 1, 1, 1}}>;
struct StridedModel : Sequential<Tensor<float, 1, 5, 5, 1>, Named<"conv", Strided>> {
  static constexpr float weights[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  static constexpr float bias[] = {1};
  static constexpr Numbers numbers[] = {{"conv.weights", weights}, {"conv.bias", bias}};
};

TEST_CASE_TEMPLATE("scenario: two copies outlive their original, and give its output", B, CpuRef, CpuAcc) {
  using Net = Network<StridedModel, Backends<B>>;
  static_assert(Net::template output_info<0>.shape == Shape{1, 2, 2, 1});
  auto original = std::make_unique<Net>();
  Net first = *original;
  Net second;
  second = *original;
  const std::vector<float> expected = infer(*original, 1);
  original.reset();
  CHECK(expected == std::vector<float>{397, 345, 241, 189});
  CHECK(infer(first, 1) == expected);
  CHECK(infer(second, 1) == expected);
}

TEST_CASE("networks that share their weights run on several threads at once") {
  using List = Backends<CpuAcc, CpuRef>;
  Weights<Multilayer, List> weights;
  REQUIRE(weights.load(Multilayer::numbers).ok());
  Network<Multilayer, List, Loadable> original(weights);

  int mistakes[4] = {};
  {
    std::vector<std::jthread> threads;
    for (float first = -8; int& own : mistakes) {
      threads.emplace_back([copy = original, expected = infer(original, first), first, &own]() mutable {
        Network<Multilayer, List> embedded;
        for (int round = 0; round < 50'000; ++round)
          own += infer(copy, first) == expected && infer(embedded, first) == expected ? 0 : 1;
      });
      first += 3;
    }
  }
  CHECK(std::ranges::count(mistakes, 0) == 4);
  CHECK(infer(original, -8) != infer(original, -5));
}

}  // namespace
}  // namespace ingot::test

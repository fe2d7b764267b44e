#include <doctest/doctest.h>

#include <array>
#include <cfenv>
#include <ingot/ingot.hpp>
#include <ingot/thread_pool.hpp>
#include <memory>
#include <thread>
#include <vector>

namespace ingot::test {
namespace {

template <class Body>
Task task_of(const Body& body) {
  return {[](const void* context, int index) { (*static_cast<const Body*>(context))(index); }, &body};
}

TEST_CASE("a pool runs each part once, also after its threads have gone to sleep") {
  ThreadPool<4> pool;
  CHECK(pool.threads() == 4);
  std::array<int, 4> calls{};
  const auto count = [&](int index) { ++calls[index]; };
  for (int round = 0; round < 400; ++round) {
    if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    pool(round % 4 + 1, task_of(count));
  }
  CHECK(calls == std::array{400, 300, 200, 100});
}

TEST_CASE("a pool's parts run at once, and round as the caller does") {
  ThreadPool<2> pool;
  std::atomic<int> arrived = 0;
  std::array<int, 2> modes{};
  const auto meet = [&](int index) {
    modes[index] = std::fegetround();
    for (++arrived; arrived < 2;) std::this_thread::yield();
  };
  std::fesetround(FE_UPWARD);
  pool(2, task_of(meet));
  std::fesetround(FE_TONEAREST);
  CHECK(modes == std::array{FE_UPWARD, FE_UPWARD});
}

// clang-format off
struct WideAndNarrow : Graph<
    Input<"x", Tensor<float, 1, 96>>,
    Constant<"w1", Tensor<float, 1000, 96>>,
    Constant<"w2", Tensor<float, 3, 1000>>,
    Node<"wide", FullyConnected<>, "x", "w1">,
    Node<"narrow", FullyConnected<>, "wide", "w2">,
    Output<"narrow">> {};
// clang-format on

struct CountingExecutor {
  std::vector<int> counts;

  void operator()(int count, Task task) {
    counts.push_back(count);
    for (int index = 0; index < count; ++index) task(index);
  }
};

template <class... Policies>
using Shared = Network<WideAndNarrow, Backends<CpuAcc>, Loadable, Policies...>;

std::vector<float> result_of(auto& net) {
  for (float next = -1; float& value : net.template input<0>()) value = next += 0.021F;
  REQUIRE(net.run().ok());
  return {net.template output<0>().begin(), net.template output<0>().end()};
}

TEST_CASE("threads give the same bits, and leave a small step to the caller") {
  std::vector<float> values(96'000);
  for (int i = 0; float& value : values) value = static_cast<float>(i++ * 37 % 101) / 97 - 0.5F;
  const Numbers numbers[] = {{"w1", Values{values.data(), 96'000}}, {"w2", Values{values.data(), 3000}}};
  const auto weights = std::make_unique<Weights<WideAndNarrow, Backends<CpuAcc>>>();
  REQUIRE(weights->load(numbers).ok());
  Shared<> alone(*weights);
  const std::vector<float> expected = result_of(alone);

  Shared<Threads<3>> pooled(*weights);
  for (int run = 0; run < 50; ++run) CHECK(result_of(pooled) == expected);
  auto copy = pooled;
  CHECK(result_of(copy) == expected);

  Shared<Threads<3, CountingExecutor>> own(*weights);
  CHECK(result_of(own) == expected);
#if defined(INGOT_SIMD)
  CHECK(own.executor().counts == std::vector{3});
#endif
}

}  // namespace
}  // namespace ingot::test

#include <doctest/doctest.h>

#include <ingot/passes/plan_memory.hpp>
#include <random>
#include <vector>

namespace ingot::detail {
namespace {

constexpr int capacity = 200;

bool is_sound(const std::vector<Buffer>& buffers, const MemoryPlan<capacity>& plan) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (plan.offsets[i] + buffers[i].bytes > plan.bytes) return false;
    for (std::size_t j = 0; j < i; ++j) {
      const bool together = buffers[i].first <= buffers[j].last && buffers[j].first <= buffers[i].last;
      const std::size_t end = min(plan.offsets[i] + buffers[i].bytes, plan.offsets[j] + buffers[j].bytes);
      if (together && max(plan.offsets[i], plan.offsets[j]) < end) return false;
    }
  }
  return true;
}

TEST_CASE("buffers that are alive together never overlap") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Buffer> buffers;
    const auto longest = static_cast<unsigned>(1 + round % 90);
    for (int time = 0; buffers.size() < 100; time += static_cast<int>(random() % 2)) {
      buffers.push_back({random() % 50, time, time + static_cast<int>(random() % longest)});
    }
    const std::size_t peak = Pressure<capacity>(buffers.data(), 100).peak;
    for (const std::size_t ceiling : {std::size_t{0}, peak, 2 * peak}) {
      const auto plan = ArenaPlanner<capacity>::plan(buffers.data(), 100, ceiling);
      CHECK(is_sound(buffers, plan));
      CHECK(plan.bytes >= peak);
    }
  }
}

TEST_CASE("a chain with scratch needs no more than its peak") {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::vector<Buffer> buffers;
    for (int time = 0; time < 50; ++time) {
      buffers.push_back({1 + random() % 1000, time, time + 1});
      buffers.push_back({random() % 100, time, time});
    }
    const std::size_t peak = Pressure<capacity>(buffers.data(), 100).peak;
    const auto plan = ArenaPlanner<capacity>::plan(buffers.data(), 100, peak);
    CHECK(is_sound(buffers, plan));
    CHECK(plan.bytes == peak);
  }
}

TEST_CASE("a chain of overlapping steps goes from end to end of little more than its largest buffer") {
  std::vector<Buffer> buffers = {{8000, 0, 1}};
  for (int time = 1; time < 20; ++time) {
    buffers.push_back({160, time, time});
    buffers.push_back({8000, time, time + 1, 2 * time - 2, {true, 640, 640}});
  }
  const int count = static_cast<int>(buffers.size());
  const std::size_t peak = Pressure<capacity>(buffers.data(), count).peak;
  CHECK(peak == 8000 + 640 + 160);
  auto search = PlanSearch<capacity>::start(buffers.data(), count, peak);
  for (int round = 0; round < PlanSearch<capacity>::rounds; ++round)
    search = search.next(buffers.data(), count);
  CHECK(search.best.bytes <= peak + 160);
}

}  // namespace
}  // namespace ingot::detail

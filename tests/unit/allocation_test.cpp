// A program of its own, because it replaces the allocator.
#include <doctest/doctest.h>

#include <cstdlib>
#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>
#include <ingot/profiling/posix.hpp>
#include <memory>

#include "digits.hpp"

namespace {

volatile int allocations = 0;

void* counted(void* block) {
  allocations = allocations + 1;
  return block;
}

}  // namespace

// glibc's operator new and its own functions all come through these.
// NOLINTBEGIN(*-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t bytes) noexcept { return counted(__libc_malloc(bytes)); }
void* calloc(std::size_t count, std::size_t bytes) noexcept { return counted(__libc_calloc(count, bytes)); }
void* realloc(void* block, std::size_t bytes) noexcept { return counted(__libc_realloc(block, bytes)); }
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return counted(__libc_memalign(alignment, bytes));
}
}
// NOLINTEND(*-reserved-identifier,readability-inconsistent-declaration-parameter-name)

TEST_CASE("the counter sees an allocation") {
  const int before = allocations;
  int* volatile block = new int;
  delete block;
  CHECK(allocations - before == 1);
}

TEST_CASE_TEMPLATE("constructing, loading and running call no allocator", B, ingot::CpuRef, ingot::CpuAcc) {
  using List = ingot::Backends<B>;
  const auto weights = std::make_unique<ingot::Weights<digits::Model, List>>();
  const int before = allocations;
  const bool loaded = weights->load(digits::Model::numbers).ok();
  ingot::Network<digits::Model, List> embedded;
  ingot::Network<digits::Model, List, ingot::Loadable> loadable(*weights);
  embedded.run();
  loadable.run();
  const int during = allocations - before;
  CHECK(during == 0);
  CHECK(loaded);
  CHECK(std::ranges::equal(embedded.template output<0>(), loadable.template output<0>()));
}

TEST_CASE("the timer, the timeline and their reports call no allocator") {
  using namespace ingot;
  using Net = Network<digits::Model, Backends<CpuAcc>,
                      Hooked<LayerTimer<SteadyClock>, Timeline<Profiler<SteadyClock>>>>;
  std::size_t characters = 0;
  const auto count = [&](std::string_view text) { characters += text.size(); };
  const int before = allocations;
  BufferSink<1 << 14> sink;
  Profiler<SteadyClock> profiler;
  const bool opened = profiler.open({.outgoing = sink, .capture_period_us = 1}).ok();
  Net net;
  net.hook<1>().attach(profiler);
  net.run();
  net.hook<0>().write_table(count);
  net.hook<0>().write_json(count, network_details<Net>);
  write_dot(count, network_details<Net>);
  const int during = allocations - before;
  CHECK(during == 0);
  CHECK((opened && profiler.dropped_packets() == 0 && characters > 1000));
}

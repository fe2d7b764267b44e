// A program of its own, because it replaces the allocator.
#include <doctest/doctest.h>

#include <cstdlib>
#include <ingot/ingot.hpp>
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

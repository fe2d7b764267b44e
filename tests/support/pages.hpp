// A block of whole pages, with a fence on either side.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <span>
#include <vector>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#include <unistd.h>
#elif __ARM_ARCH >= 8
#include "memory.hpp"
#endif

namespace ingot::test {

#if __has_include(<sys/mman.h>)

// The fences are pages that cannot be read.
class Pages {
 public:
  explicit Pages(std::size_t bytes)
      : page_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
        size_((bytes / page_ + 1) * page_),
        map_(static_cast<std::byte*>(
            mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    REQUIRE(mprotect(map_ + page_, size_, PROT_READ | PROT_WRITE) == 0);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(map_, size_ + 2 * page_); }

  [[nodiscard]] std::span<std::byte> inside() { return {map_ + page_, size_}; }
  [[nodiscard]] std::span<std::byte> writable() { return inside(); }

 private:
  std::size_t page_;
  std::size_t size_;
  std::byte* map_;
};

#elif __ARM_ARCH >= 8

// An Armv8-M faults where two regions of its protection unit overlap. Region 0 covers the heap, and each
// fence is a region within it. Blocks that exist together must also end together.
class Pages {
 public:
  explicit Pages(std::size_t bytes) : pages_(bytes / sizeof(Page) + 3), first_region_(1 + 2 * count()++) {
    REQUIRE(first_region_ + 1 < (board::system_register(mpu_type) >> 8 & 0xff));
    set_region(0, board::free_ram_start, board::free_ram_end);
    set_region(first_region_, &pages_.front(), &pages_.front());
    set_region(first_region_ + 1, &pages_.back(), &pages_.back());
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() {
    set_region(first_region_, nullptr, nullptr);
    set_region(first_region_ + 1, nullptr, nullptr);
    --count();
  }

  [[nodiscard]] std::span<std::byte> inside() {
    return std::as_writable_bytes(std::span(pages_).subspan(1, pages_.size() - 2));
  }
  [[nodiscard]] std::span<std::byte> writable() { return inside(); }

 private:
  struct alignas(32) Page {
    std::byte bytes[32];
  };
  static constexpr std::uintptr_t mpu_type = 0xe000ed90;
  static constexpr std::uintptr_t mpu_control = 0xe000ed94;
  static constexpr std::uintptr_t mpu_region = 0xe000ed98;
  static constexpr std::uintptr_t mpu_base = 0xe000ed9c;
  static constexpr std::uintptr_t mpu_limit = 0xe000eda0;
  static constexpr std::uintptr_t mpu_attributes = 0xe000edc0;

  static unsigned& count() {
    static unsigned blocks = 0;
    return blocks;
  }

  // From the page of `first` to that of `last`. Null turns the region off.
  static void set_region(unsigned region, const void* first, const void* last) {
    const auto page_of = [](const void* place) {
      return reinterpret_cast<std::uintptr_t>(place) & ~(sizeof(Page) - 1);
    };
    asm volatile("dsb" ::: "memory");
    board::system_register(mpu_attributes) = 0x44;  // normal memory, which allows unaligned accesses
    board::system_register(mpu_region) = region;
    board::system_register(mpu_limit) = 0;
    board::system_register(mpu_base) = page_of(first);
    board::system_register(mpu_limit) = page_of(last) | (first != nullptr ? 1 : 0);
    board::system_register(mpu_control) = 0b101;  // on, and all other memory as before
    asm volatile("dsb\n isb" ::: "memory");
  }

  std::vector<Page> pages_;
  unsigned first_region_;
};

#else

// On older cores the fences are ordinary memory, so they show stray writes but not stray reads.
class Pages {
 public:
  explicit Pages(std::size_t bytes) : pages_(bytes / sizeof(Page) + 3) {}

  [[nodiscard]] std::span<std::byte> inside() {
    return std::as_writable_bytes(std::span(pages_).subspan(1, pages_.size() - 2));
  }
  [[nodiscard]] std::span<std::byte> writable() { return std::as_writable_bytes(std::span(pages_)); }

 private:
  struct Page {
    alignas(std::max_align_t) std::byte bytes[256];
  };
  std::vector<Page> pages_;
};

#endif

}  // namespace ingot::test

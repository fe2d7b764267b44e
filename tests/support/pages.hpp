// A block of whole pages, with a fence on either side.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <span>
#include <vector>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#include <unistd.h>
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

#else

// Without an MMU the fences are ordinary memory, so they show stray writes but not stray reads.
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

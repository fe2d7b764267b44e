// What the program and the library around a model share: the mapped weights, and the wording of failures.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <ingot/core/status.hpp>
#include <span>
#include <string>

namespace ingot::runner {

class MappedWeights {
 public:
  MappedWeights() = default;
  MappedWeights(const MappedWeights&) = delete;
  MappedWeights& operator=(const MappedWeights&) = delete;
  ~MappedWeights() {
    if (start_ != MAP_FAILED) munmap(start_, size_ + 1);
  }

  // One more byte is mapped, because a model may have no weights.
  Status map(int descriptor) {
    struct stat file{};
    if (fstat(descriptor, &file) != 0) return "the ingot command runs this program";
    size_ = static_cast<std::size_t>(file.st_size);
    start_ = mmap(nullptr, size_ + 1, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    return start_ == MAP_FAILED ? "there is not enough memory for the weights" : "";
  }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(start_), size_};
  }

 private:
  void* start_ = MAP_FAILED;
  std::size_t size_ = 0;
};

inline constexpr const char* no_memory_for_model = "there is not enough memory for the model";

inline std::string message_of(Status status) {
  return std::string(status.subject()) + (*status.subject() == '\0' ? "" : ": ") + status.reason();
}

}  // namespace ingot::runner

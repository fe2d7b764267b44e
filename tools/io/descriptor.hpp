#pragma once

#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::tool {

// Owns a POSIX file descriptor. After a failure, errno has the reason.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

  [[nodiscard]] std::optional<std::string> read_all() const {
    std::string bytes;
    char block[1 << 16];
    while (is_open()) {
      const ssize_t count = read(number_, block, sizeof block);
      if (count == 0) return bytes;
      if (count > 0)
        bytes.append(block, static_cast<std::size_t>(count));
      else if (errno != EINTR)
        break;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool write_all(std::string_view bytes) const {
    while (is_open() && !bytes.empty()) {
      const ssize_t count = write(number_, bytes.data(), bytes.size());
      if (count >= 0)
        bytes.remove_prefix(static_cast<std::size_t>(count));
      else if (errno != EINTR)
        return false;
    }
    return is_open();
  }

 private:
  int number_;
};

}  // namespace ingot::tool

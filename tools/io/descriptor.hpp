#pragma once

#include <unistd.h>

#include <cerrno>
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

  // Appends to `bytes` until the file ends, or they are `enough` or more.
  [[nodiscard]] bool read_into(std::string& bytes, std::size_t enough = std::string::npos) const {
    char block[1 << 16];
    while (is_open()) {
      const ssize_t count = bytes.size() < enough ? read(number_, block, sizeof block) : 0;
      if (count == 0) return true;
      if (count > 0)
        bytes.append(block, static_cast<std::size_t>(count));
      else if (errno != EINTR)
        break;
    }
    return false;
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

// A clock, a capture file and the process's identity, where there is POSIX.
#pragma once

#include <fcntl.h>
#include <time.h>  // NOLINT(modernize-deprecated-headers): clock_gettime is POSIX
#include <unistd.h>

#include <cerrno>

#if defined(__linux__)
#include <sys/syscall.h>
#endif

#include "ingot/profiling/sinks.hpp"

namespace ingot::inline INGOT_ISA {

struct SteadyClock {
  static std::uint64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
  }
};

inline std::uint32_t this_process_id() { return static_cast<std::uint32_t>(getpid()); }

// The kernel's on Linux, and otherwise the process's.
inline std::uint32_t this_thread_id() {
#if defined(__linux__)
  return static_cast<std::uint32_t>(syscall(SYS_gettid));
#else
  return this_process_id();
#endif
}

// Overwrites a file. It gathers packets for fewer system calls. On a full disk the file ends with a whole
// packet, and later ones are refused.
class FileSink {
 public:
  explicit FileSink(const char* path) : file_(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {}
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink() {
    if (!is_open()) return;
    static_cast<void>(flush());
    close(file_);
  }

  [[nodiscard]] bool is_open() const { return file_ >= 0; }

  bool write(std::span<const std::byte> packet) {
    return is_open() && (pending_.write(packet) || (flush().ok() && pending_.write(packet)));
  }

  [[nodiscard]] Status flush() {
    if (!is_open()) return "the capture file cannot be opened";
    for (std::span<const std::byte> rest = pending_.bytes(); !rest.empty();) {
      const ssize_t count = ::write(file_, rest.data(), rest.size());
      if (count > 0) {
        rest = rest.subspan(static_cast<std::size_t>(count));
      } else if (count == 0 || errno != EINTR) {
        if (ftruncate(file_, written_) == 0) lseek(file_, written_, SEEK_SET);
        return "the capture file cannot be written";
      }
    }
    written_ += static_cast<off_t>(pending_.bytes().size());
    pending_.clear();
    return {};
  }

 private:
  int file_;
  off_t written_ = 0;
  BufferSink<1 << 16> pending_;
};

}  // namespace ingot::inline INGOT_ISA

// A clock and the process's identity, where there is POSIX.
#pragma once

#include <time.h>  // NOLINT(modernize-deprecated-headers): clock_gettime is POSIX
#include <unistd.h>

#include <cstdint>

#if defined(__linux__)
#include <sys/syscall.h>
#endif

#include "ingot/core/isa.hpp"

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

}  // namespace ingot::inline INGOT_ISA

#pragma once

#include <algorithm>
#include <csignal>
#include <vector>

namespace ingot::tool {

// While it lives, these signals wait.
class HeldSignals {
 public:
  explicit HeldSignals(std::vector<int> numbers) : numbers_(std::move(numbers)) {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : numbers_) {
      struct sigaction action{};
      if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, number);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] bool any_came() const {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(
        numbers_, [&](int number) { return sigismember(&pending, number) > sigismember(&before_, number); });
  }

 private:
  std::vector<int> numbers_;
  sigset_t before_{};
};

}  // namespace ingot::tool

#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>

namespace ingot::tool {

// One line on standard error. A terminal sees it count the seconds, and then go; a log gets it once.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (terminal_ && !shown_.empty()) std::cerr << "\r\033[K" << std::flush;
  }

  void show(const std::string& activity) {
    const auto seconds =
        std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
    const std::string line =
        "ingot: " + activity + (terminal_ ? ", " + std::to_string(seconds.count()) + " s" : "");
    if (line != shown_) std::cerr << (terminal_ ? "\r\033[K" + line : line + "\n") << std::flush;
    shown_ = line;
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string shown_;
};

}  // namespace ingot::tool

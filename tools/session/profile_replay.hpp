// Makes the JSON of -e and the captures of -a from the times that the model's program took. The encoding
// then costs the inference nothing, and is not compiled with every model.
#pragma once

#include <ostream>

#include "ingot/profiling/timeline.hpp"
#include "session/engine.hpp"
#include "session/options.hpp"

namespace ingot::tool {

class ProfileReplay {
 public:
  // Both must outlive it.
  ProfileReplay(const ProfilingOptions& options, const Description& description);

  void add(const Outcome& outcome);

  // Prints the JSON, and appends the captures to `files`.
  void finish(std::ostream& stream, std::vector<FileContent>& files);

 private:
  struct SetClock {
    std::uint64_t time = 0;
    [[nodiscard]] std::uint64_t now() const { return time; }
  };

  struct StringSink {
    std::string bytes;
    bool write(std::span<const std::byte> packet);
  };

  void start_capture(const Outcome& first);
  void add_to_capture(const Outcome& outcome);

  const ProfilingOptions* options_;
  const Description* description_;
  std::vector<std::vector<TimeSpan>> times_;
  StringSink outgoing_;
  StringSink incoming_;
  Profiler<SetClock> profiler_;
  detail::NetworkTimeline<Profiler<SetClock>> timeline_;
};

}  // namespace ingot::tool

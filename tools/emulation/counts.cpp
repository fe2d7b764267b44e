#include "emulation/counts.hpp"

#include <cmath>
#include <cstring>

#include "emulation/emulator.hpp"
#include "error.hpp"
#include "format.hpp"
#include "runner/protocol.hpp"

namespace ingot::tool {
namespace {

using runner::calibration_rounds;
using runner::TimerMark;

constexpr std::size_t loops = std::size(calibration_rounds);
constexpr std::size_t inference_mark = 2 + 2 * loops;

constexpr std::size_t loop_mark(std::size_t loop) { return 2 + 2 * loop; }

// What a loop takes more than the first one.
constexpr std::int64_t extra_instructions(std::size_t loop) {
  return 2 * std::int64_t{calibration_rounds[loop] - calibration_rounds[0]};
}

template <class T>
T item(std::string_view bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

class Marks {
 public:
  Marks(std::string_view bytes, bool from_timers) : bytes_(bytes), from_timers_(from_timers) {
    if (!from_timers) return;
    // A timer runs at a whole number of kilohertz, which makes the measured rate exact.
    const auto loop_ticks = [&](std::size_t loop) { return ticks(loop_mark(loop), loop_mark(loop) + 1); };
    const double seconds = extra_instructions(loops - 1) * seconds_per_instruction;
    hertz_ = std::round((loop_ticks(loops - 1) - loop_ticks(0)) / seconds / 1e3) * 1e3;
  }

  [[nodiscard]] bool resolves_instructions() const {
    return !from_timers_ || hertz_ * seconds_per_instruction > 2;
  }

  [[nodiscard]] std::int64_t between(std::size_t first, std::size_t last) const {
    if (!from_timers_) return item<std::int64_t>(bytes_, last) - item<std::int64_t>(bytes_, first);
    const std::uint32_t hundredths =
        item<TimerMark>(bytes_, last).hundredths - item<TimerMark>(bytes_, first).hundredths;
    constexpr double period = 0x1p32;
    const double wraps = std::round((hundredths * hertz_ / 100 - ticks(first, last)) / period);
    return std::llround((ticks(first, last) + wraps * period) / (hertz_ * seconds_per_instruction));
  }

  [[nodiscard]] std::int64_t after(std::size_t mark) const { return between(mark, mark + 1); }

 private:
  static constexpr double seconds_per_instruction = (1 << instruction_shift) * 1e-9;

  [[nodiscard]] double ticks(std::size_t first, std::size_t last) const {
    return item<TimerMark>(bytes_, last).ticks - item<TimerMark>(bytes_, first).ticks;
  }

  std::string_view bytes_;
  bool from_timers_;
  double hertz_ = 0;
};

void check_calibration(const Marks& marks, const Target& target) {
  const std::string failure = cat("this ", target.emulator.program, " cannot count instructions exactly: ");
  if (!marks.resolves_instructions()) throw Error(failure + "the board's timer is too slow");
  for (std::size_t loop = 1; loop < loops; ++loop) {
    const std::int64_t found = marks.after(loop_mark(loop)) - marks.after(loop_mark(0));
    if (found != extra_instructions(loop))
      throw Error(cat(failure, "a loop of ", extra_instructions(loop), " came out as ", found));
  }
}

}  // namespace

Counts read_counts(const Target& target, std::string_view output, std::size_t marked_steps) {
  static_assert(sizeof(TimerMark) == sizeof(std::int64_t));
  const std::size_t last_mark = inference_mark + 2 * marked_steps + 1;
  const std::size_t mark_bytes = (last_mark + 1) * sizeof(TimerMark);
  if (output.size() != mark_bytes + (target.is_board() ? sizeof(std::uint32_t) : 0))
    throw Error(cat("the counts from ", target.emulator.program, " are incomplete"));
  const Marks marks(output, target.is_board());
  check_calibration(marks, target);

  const std::int64_t overhead = marks.after(0);
  Counts counts;
  counts.instructions = marks.between(inference_mark, last_mark) - overhead;
  for (std::size_t mark = inference_mark + 1; mark < last_mark; mark += 2)
    counts.steps.push_back(marks.after(mark) - overhead);
  if (target.is_board()) counts.stack_bytes = item<std::uint32_t>(output.substr(mark_bytes), 0);
  return counts;
}

}  // namespace ingot::tool

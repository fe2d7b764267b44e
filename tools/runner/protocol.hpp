// What the command and a compiled model agree on.
//
// An observed inference reads the inputs and a word of `Wishes`. It writes each step's outputs if they are
// wished for, the start and stop of each step and of the whole as 64-bit nanoseconds, and the outputs.
//
// A program counts instructions by marks, each a reading of a counter. It marks the two ends of nothing,
// of each calibration loop, and then of one inference. Between the last two, a hook may mark each step.
#pragma once

#include <cstdint>

namespace ingot::runner {

struct Wishes {
  std::uint16_t fresh_state;
  std::uint16_t step_outputs;
  std::uint16_t step_times;  // on a device they are exact only if wished for
};

// Under Linux a program reads its weights from this descriptor.
inline constexpr int weights_descriptor = 3;

// Of a loop of two instructions.
inline constexpr std::uint32_t calibration_rounds[] = {1, 12'346, 1'000'001};

// Under Linux a mark is a `close` of this descriptor, which the plugin answers with a 64-bit count.
inline constexpr int mark_descriptor = 0x1a907c07;

// On a board a mark is a reading of two timers. The slow one tells how often the fast one has wrapped.
struct TimerMark {
  std::uint32_t ticks;
  std::uint32_t hundredths;
};

// A board reads this and then the inputs. When it counts, it writes its marks and then the bytes of stack
// that the inference used; otherwise the outputs.
struct BoardRequest {
  std::uint32_t counts;
  std::uint32_t steps;
};

}  // namespace ingot::runner

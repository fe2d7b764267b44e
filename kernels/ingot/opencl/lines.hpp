// The start of a kernel that combines the elements along lines of a tensor.
#pragma once

#include "ingot/core/walk.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// An item is a line. EACH(i) takes a work-item through its share of the line, and GATHER then combines the
// shares. A GPU's neighbours read neighbouring elements, whether those are of one line or of several.
inline Kernel over_lines(int count, int length, bool are_rows, const Profile& profile,
                         bool in_order = false) {
  constexpr int group = 64;
  int shares = 1;
  while (!profile.is_cpu && !in_order && shares < group && shares * 8 <= length &&
         (are_rows || std::int64_t{count} * shares < profile.enough_items()))
    shares *= 2;
  Kernel kernel({.group = profile.is_cpu ? 1 : group}, count, shares,
                are_rows ? Sharing::side_by_side : Sharing::interleaved);
  return kernel("LENGTH", length)("EACH(i)", "for (int i = share; i < end; i += SHARES)");
}

// Element `i` of the line is at(i). A line that is past `length` in the output is skipped.
inline Kernel over_lines(const Lines& lines, const Profile& profile,
                         const std::optional<RealLength>& length) {
  Kernel kernel = over_lines(lines.count(), lines.length, lines.inner == 1, profile);
  return kernel("INNER", lines.inner)("at(i)", "(start + (i) * INNER)").within(length).add(R"(
  const int start = item / INNER * LENGTH * INNER + item % INNER;
  const int end = has_work && !is_past(start) ? LENGTH : 0;
)");
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl

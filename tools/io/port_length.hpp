#pragma once

#include <string>
#include <vector>

namespace ingot::tool {

// An axis of an input or an output whose length varies: `offset` plus the values of some other ports of its
// kind.
struct PortLength {
  int axis = 0;
  int offset = 0;
  std::vector<int> ports{};
};

// What the value of a port that holds a length may be. Other ports have `most` below 0.
struct LengthRange {
  int least = 0;
  int most = -1;

  [[nodiscard]] bool is_length() const { return most >= 0; }
};

// Returns the end of a comment on a port, whose `kind` is "input" or "output".
inline std::string describe_lengths(const std::string& kind, const std::vector<PortLength>& lengths,
                                    LengthRange range) {
  std::string text = range.is_length() ? "; a length from " + std::to_string(range.least) + " to " +
                                             std::to_string(range.most)
                                       : "";
  for (const PortLength& length : lengths) {
    text += "; the length of axis " + std::to_string(length.axis) + " is";
    for (const int port : length.ports)
      text += (text.ends_with(" is") ? " " : " plus ") + kind + " " + std::to_string(port);
    if (length.offset != 0) text += " plus " + std::to_string(length.offset);
  }
  return text;
}

}  // namespace ingot::tool

// Prepares a network that has steps on a device, from the words that follow the program's first two.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ingot/ingot.hpp>

namespace ingot::runner {

using DeviceWords = std::span<char* const>;

template <class Net>
Status prepare([[maybe_unused]] Net& net, [[maybe_unused]] DeviceWords words) {
  if constexpr (Net::uses_device) {
    if (words.size() != 6) return "the ingot command runs this program";
    const auto number = [&](std::size_t index) { return std::atoi(words[index]); };
    return net.prepare(typename std::remove_cvref_t<decltype(net.session())>::Options{
        .device = static_cast<std::size_t>(number(0)),
        .half = number(1) != 0,
        .cache = words[2],
        .cache_is_read_only = number(3) != 0,
        .tuning_path = words[4],
        .tuning_level = number(5)});
  } else {
    return {};
  }
}

// A device's message lies in its network, and must outlive that.
inline Status kept(Status status) {
  thread_local char reason[4096];
  std::snprintf(reason, sizeof reason, "%s", status.reason());
  return {reason, status.subject()};
}

}  // namespace ingot::runner

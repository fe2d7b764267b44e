// What the profiling tests share.
#pragma once

#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>
#include <ingot/profiling/capture_reports.hpp>
#include <ingot/profiling/decoder.hpp>
#include <vector>

#include "support/arm_nn_graphs.hpp"

namespace ingot::test {

// Gives the times of `script`, and after those a microsecond more at each call.
struct FakeClock {
  std::vector<std::uint64_t> script;
  std::size_t calls = 0;
  std::uint64_t time = 0;

  std::uint64_t now() { return time = calls < script.size() ? script[calls++] : time + 1000; }
};

struct StringSink {
  std::string bytes;

  bool write(std::span<const std::byte> packet) {
    bytes.append(reinterpret_cast<const char*>(packet.data()), packet.size());
    return true;
  }
};

template <class Model, class ProfilerType = Profiler<FakeClock>, class Backend = CpuRef>
using Traced = Network<Model, Backends<Backend>, Hooked<Timeline<ProfilerType>>>;

inline Capture decoded(std::span<const std::byte> bytes) {
  CaptureDecoder decoder;
  REQUIRE(decoder.decode(bytes).ok());
  return decoder.capture;
}

inline Capture decoded(std::string_view bytes) { return decoded(std::as_bytes(std::span(bytes))); }

inline std::size_t count_of(const Capture& capture, std::string_view type) {
  return std::ranges::count_if(capture.entities,
                               [&](const Capture::Entity& one) { return one.attribute("type") == type; });
}

inline std::string written(void (*write)(const TextWriter&, const Capture&), const Capture& capture) {
  std::string text;
  write(text, capture);
  return text;
}

}  // namespace ingot::test

// The vocabulary of Arm NN's profiling protocol: packet headers, message kinds and static GUIDs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

using Guid = std::uint64_t;

// A packet's first word. The second is the length of its body.
enum class PacketKind : std::uint32_t {
  stream_metadata = 0x00000000,
  acknowledgement = 0x00010000,
  counter_directory = 0x00020000,
  request_counter_directory = 0x00030000,
  counter_selection = 0x00040000,
  job_counter_selection = 0x00050000,
  activate_timeline = 0x00060000,
  deactivate_timeline = 0x00070000,
  counter_capture = 0x0c000000,
  job_start_capture = 0x0c080000,
  job_end_capture = 0x0c090000,
  message_directory = 0x04000000,
  messages = 0x04010000,
};

struct Packet {
  PacketKind kind = PacketKind::stream_metadata;
  std::span<const std::byte> body{};
};

enum class Relationship : std::uint8_t { retention, execution, data, label };

// libstdc++'s 64-bit hash of a string, MurmurHash64A, with the top bit set.
constexpr Guid static_guid(std::string_view text) {
  constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t value) { return value ^ (value >> 47); };
  std::uint64_t hash = 0xc70f6907 ^ (text.size() * factor);
  for (std::size_t first = 0; first < text.size(); first += 8) {
    const bool whole = text.size() - first >= 8;
    std::uint64_t word = 0;
    for (std::size_t i = whole ? 8 : text.size() - first; i-- > 0;)
      word = word << 8 | static_cast<unsigned char>(text[first + i]);
    hash = (hash ^ (whole ? fold(word * factor) * factor : word)) * factor;
  }
  return fold(fold(hash) * factor) | Guid{1} << 63;
}

namespace detail::wire {

inline constexpr std::size_t header_bytes = 8;
inline constexpr std::size_t max_packet_bytes = 4096;
inline constexpr std::uint32_t magic = 0x45495434;
inline constexpr std::uint32_t version = 1 << 22;

// In the order of the metadata's table.
inline constexpr PacketKind packet_kinds[] = {
    PacketKind::stream_metadata,   PacketKind::acknowledgement,
    PacketKind::counter_directory, PacketKind::request_counter_directory,
    PacketKind::counter_selection, PacketKind::job_counter_selection,
    PacketKind::activate_timeline, PacketKind::deactivate_timeline,
    PacketKind::counter_capture,   PacketKind::job_start_capture,
    PacketKind::job_end_capture,   PacketKind::message_directory,
    PacketKind::messages};

enum class MessageKind : std::uint8_t { label, entity, event_class, relationship, event };

// In the order that they are sent.
inline constexpr std::string_view known_labels[] = {
    "name",  "type",     "index",   "backendId",  "child",     "execution_of",      "processId",
    "layer", "workload", "network", "connection", "inference", "workload_execution"};

inline constexpr Guid name = static_guid("name");
inline constexpr Guid type = static_guid("type");
inline constexpr Guid backend_id = static_guid("backendId");
inline constexpr Guid child = static_guid("child");
inline constexpr Guid execution_of = static_guid("execution_of");
inline constexpr Guid process_id = static_guid("processId");
inline constexpr Guid layer = static_guid("layer");
inline constexpr Guid workload = static_guid("workload");
inline constexpr Guid network = static_guid("network");
inline constexpr Guid connection = static_guid("connection");
inline constexpr Guid inference = static_guid("inference");
inline constexpr Guid workload_execution = static_guid("workload_execution");

struct EventClass {
  Guid guid;
  std::string_view name;
};
inline constexpr EventClass start_of_life{static_guid("ARMNN_PROFILING_SOL"), "start_of_life"};
inline constexpr EventClass end_of_life{static_guid("ARMNN_PROFILING_EOL"), "end_of_life"};

// A string's length word, its characters, a NUL, and padding to a multiple of 4.
constexpr std::size_t string_bytes(std::size_t characters) { return 4 + (characters + 4) / 4 * 4; }

}  // namespace detail::wire
}  // namespace ingot::inline INGOT_ISA

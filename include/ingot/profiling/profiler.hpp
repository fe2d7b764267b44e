// One stream of Arm NN's profiling protocol. Any number of networks may write to it, one at a time.
#pragma once

#include "ingot/profiling/counters.hpp"
#include "ingot/profiling/message_writer.hpp"

namespace ingot::inline INGOT_ISA {

// All that it refers to must last until `close`.
struct ProfilerOptions {
  ByteSink outgoing{};  // the capture
  ByteSink incoming{};  // records what `receive` gets
  std::span<PacketHandler* const> handlers{};
  bool timeline = true;
  std::span<const Counter> counters{};  // their ids start at 5
  std::uint32_t capture_period_us = 0;  // unless 0, every counter is selected with this period
  std::uint32_t process_id = 0;
  std::uint32_t thread_id = 0;
  std::string_view process_name{};
};

namespace detail {
template <class ProfilerType>
class NetworkTimeline;
}

// `Clock` has `now()`, in nanoseconds. A smaller `PacketBytes` saves RAM, and gives more packets.
template <class Clock, std::size_t PacketBytes = detail::wire::max_packet_bytes>
class Profiler {
  static_assert(PacketBytes >= 652 && PacketBytes <= detail::wire::max_packet_bytes,
                "a packet must hold the counter directory's 652 bytes, and has at most 4096");

 public:
  constexpr Profiler() = default;
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  // Starts a capture. Networks that are attached declare themselves again in it.
  [[nodiscard]] Status open(const ProfilerOptions& options) {
    if (is_open_) return "the profiler is open already";
    const detail::Counters counters(options.counters);
    if (const Status status = counters.check(PacketBytes - detail::wire::header_bytes); !status.ok())
      return status;
    for (const ByteSink& sink : {options.outgoing, options.incoming}) {
      if (const Status status = sink.flush(); !status.ok()) return status;
    }
    options_ = options;
    counters_ = counters;
    static_cast<detail::PacketWriter&>(writer_) = {
        buffer_, options.outgoing, options.handlers, {this, &receive_for}};
    writer_.thread_id = options.thread_id;
    is_open_ = true;
    timeline_on_ = false;
    incoming_dropped_ = 0;
    requests_ = {.timeline = options.timeline};
    writer_.packet(PacketKind::stream_metadata, [&](detail::ByteCursor& out) {
      detail::write_metadata(out, options.process_id, options.process_name);
    });
    receive({PacketKind::acknowledgement});
    if (options.capture_period_us != 0) select_all_counters(options.capture_period_us);
    answer_requests();
    return {};
  }

  // Takes a last sample of the counters, and flushes the sinks. The capture is then complete.
  Status close() {
    if (!is_open_) return {};
    answer_requests();
    if (counters_.sampling()) sample(clock_.now());
    is_open_ = timeline_on_ = false;
    const Status outgoing = options_.outgoing.flush();
    const Status incoming = options_.incoming.flush();
    return outgoing.ok() ? incoming : outgoing;
  }

  // Answers the packets received, and samples the counters if their period has passed. There is no thread
  // for this: each inference ends with it, and a program may call it at any other time.
  void poll() {
    if (!is_open_) return;
    answer_requests();
    if (!counters_.sampling()) return;
    if (const std::uint64_t now = clock_.now(); counters_.is_due(now)) sample(now);
  }

  // An incoming packet, from a handler or from the program's own link. The next `poll` answers it.
  Status receive(const Packet& packet) {
    if (!is_open_) return "the profiler is not open";
    if (packet.body.size() > max_incoming_body) return "an incoming packet is too long";
    std::byte framed[detail::wire::header_bytes + max_incoming_body];
    detail::ByteCursor out{framed};
    out.u32(packet.kind).u32(packet.body.size());
    for (const std::byte byte : packet.body) *out.next++ = byte;
    if (!options_.incoming.write({framed, out.next})) ++incoming_dropped_;
    return obey(packet);
  }

  // Networks that are attached declare themselves again, under new GUIDs.
  void reset_guids(Guid first = 0) {
    writer_.restart_guids(first);
    ++epoch_;
  }

  void set_thread_id(std::uint32_t id) { writer_.thread_id = id; }
  [[nodiscard]] Clock& clock() { return clock_; }
  // Counts the packets that a sink has refused since `open`.
  [[nodiscard]] std::uint64_t dropped_packets() const { return writer_.dropped() + incoming_dropped_; }

 private:
  friend class detail::NetworkTimeline<Profiler>;
  static constexpr std::size_t max_incoming_body = 4 + 2 * 64;

  static Status receive_for(void* self, const Packet& packet) {
    return static_cast<Profiler*>(self)->receive(packet);
  }

  Status obey(const Packet& packet) {
    switch (packet.kind) {
      case PacketKind::acknowledgement:
      case PacketKind::request_counter_directory:
        requests_.directory = true;
        return {};
      case PacketKind::counter_selection: {
        const Status status = counters_.select(packet.body);
        requests_.selection = requests_.selection || status.ok();
        return status;
      }
      case PacketKind::activate_timeline:
      case PacketKind::deactivate_timeline:
        requests_.timeline = packet.kind == PacketKind::activate_timeline;
        return {};
      default:
        return "the profiler does not take this kind of packet";
    }
  }

  void select_all_counters(std::uint32_t period_us) {
    std::byte body[max_incoming_body];
    detail::ByteCursor out{body};
    out.u32(period_us);
    for (std::size_t uid = 0; uid < counters_.size(); ++uid) out.put(static_cast<std::uint16_t>(uid));
    receive({PacketKind::counter_selection, {body, out.next}});
  }

  void answer_requests() {
    writer_.end_messages();
    if (std::exchange(requests_.directory, false))
      writer_.packet(PacketKind::counter_directory,
                     [&](detail::ByteCursor& out) { counters_.write_directory(out); });
    if (!std::exchange(timeline_on_, requests_.timeline) && timeline_on_) {
      writer_.introduce();
      ++epoch_;
    }
    if (std::exchange(requests_.selection, false))
      writer_.packet(PacketKind::counter_selection,
                     [&](detail::ByteCursor& out) { counters_.write_selection(out); });
  }

  void sample(std::uint64_t now) {
    writer_.packet(PacketKind::counter_capture,
                   [&](detail::ByteCursor& out) { counters_.write_sample(out, now); });
  }

  struct Requests {
    bool directory = false;
    bool selection = false;
    bool timeline = false;
  };

  [[no_unique_address]] Clock clock_{};
  ProfilerOptions options_;
  detail::MessageWriter writer_;
  detail::Counters counters_;
  Requests requests_;
  bool is_open_ = false;
  bool timeline_on_ = false;
  std::uint32_t epoch_ = 0;  // changes whenever a reader may not know the networks
  std::uint32_t incoming_dropped_ = 0;
  std::byte buffer_[PacketBytes] = {};
};

}  // namespace ingot::inline INGOT_ISA

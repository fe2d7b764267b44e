// Reads the packets of Arm NN's profiling protocol into a Capture.
#pragma once

#include "ingot/host/byte_reader.hpp"
#include "ingot/profiling/capture.hpp"
#include "ingot/profiling/sinks.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA {

// Give it the bytes of a capture, or list it among a Profiler's handlers.
class CaptureDecoder final : public PacketHandler {
 public:
  Capture capture;

  // Fails only if the bytes are no capture. One that is cut short or damaged gives what it holds, and
  // `capture.flaws` says where.
  [[nodiscard]] Status decode(std::span<const std::byte> bytes) {
    detail::ByteReader file{bytes};
    if (const Status status = recognize(file); !status.ok()) return status;
    file.big_endian = big_endian_;
    while (file.left() > 0 && read_packet(file)) {
    }
    note_gaps(bytes.size());
    return {};
  }

  void handle(const Packet& packet, const Replies& /*replies*/) override {
    read_body(packet.kind, {packet.body}, 0, false);
  }

 private:
  using Kind = detail::wire::MessageKind;
  static constexpr std::size_t header_bytes = detail::wire::header_bytes;

  static bool is_known(PacketKind kind) { return std::ranges::count(detail::wire::packet_kinds, kind) > 0; }

  // A capture may lack its first packets, as when a reader joins a serial line late.
  Status recognize(detail::ByteReader file) {
    if (file.left() == 0) return "it is empty";
    const auto kind = static_cast<PacketKind>(file.u32());
    const std::uint64_t size = file.u32();
    if (kind != PacketKind::stream_metadata)
      return is_known(kind) && size < 1 << 16 && !file.overrun ? "" : "it is not a profiling capture";
    if (file.left() < 4) return "it ends inside its first packet's header";
    big_endian_ = file.from(header_bytes).u32() != detail::wire::magic;
    file.big_endian = big_endian_;
    return file.u32() == detail::wire::magic ? ""
                                             : "it is not a profiling capture: it lacks the magic number";
  }

  template <class... Parts>
  void flaw(const Parts&... parts) {
    const TextWriter out(capture.flaws.emplace_back());
    (out << ... << parts);
  }

  bool read_packet(detail::ByteReader& file) {
    const std::uint64_t start = file.at;
    const auto rest = file.bytes.subspan(static_cast<std::size_t>(start));
    if (rest.size() >= header_bytes &&
        std::ranges::all_of(rest, [](std::byte byte) { return byte == std::byte{}; })) {
      flaw("the capture ends at byte ", start, ": only zeros follow");
      return false;
    }
    const std::uint64_t word = file.u32();
    std::uint64_t size = file.u32();
    if (const bool is_timeline = word >> 26 == 1; is_timeline) {
      if (const bool is_numbered = (size >> 24 & 1) != 0; is_numbered) file.u32();
      size &= 0xffffff;
    }
    const bool is_cut = file.overrun || size > file.left();
    if (!file.overrun) {
      const auto body = file.bytes.subspan(static_cast<std::size_t>(file.at),
                                           static_cast<std::size_t>(std::min(size, file.left())));
      read_body(static_cast<PacketKind>(word), {body, big_endian_}, file.at, is_cut);
    }
    if (is_cut)
      flaw("the capture is cut short: it ends at byte ", file.bytes.size(),
           ", inside the packet that starts at byte ", start);
    file.at += size;
    return !is_cut;
  }

  void read_body(PacketKind kind, detail::ByteReader body, std::uint64_t offset, bool is_cut) {
    if (kind == PacketKind::stream_metadata) read_metadata(body);
    if (kind == PacketKind::counter_directory) read_counter_directory(body);
    if (kind == PacketKind::counter_capture) read_sample(body);
    if (kind == PacketKind::message_directory) read_message_directory(body);
    while (kind == PacketKind::messages && body.left() > 0) {
      const std::uint64_t start = body.at;
      if (read_message(body)) continue;
      if (!is_cut || !body.overrun)
        flaw("the message at byte ", offset + start, " is damaged: the rest of its packet is skipped");
      break;
    }
  }

  void read_metadata(const detail::ByteReader& body) {
    capture.process_id = static_cast<std::uint32_t>(body.from(12).u32());
    if (const std::uint64_t name = body.from(28).u32(); name != 0)
      capture.process_name = detail::ByteReader::before_nul(body.from(name).take(64));
  }

  // Calls `visit` with the offset of each record. `header` is at a count, and then at a table's offset from
  // `base`.
  static void each_record(detail::ByteReader header, std::uint64_t base, auto visit) {
    const std::uint64_t count = header.u32() >> 16;
    const std::uint64_t table = base + header.u32();
    detail::ByteReader entries = header.from(table);
    for (std::uint64_t i = 0; i < count && entries.left() >= 4 && !header.overrun; ++i)
      visit(table + entries.u32());
  }

  void read_counter_directory(const detail::ByteReader& body) {
    std::uint64_t budget = body.left() / 32;  // tables may point at each other
    each_record(body.from(16), 0, [&](std::uint64_t category) {
      if (budget == 0) return;
      each_record(body.from(category), category, [&](std::uint64_t counter) {
        if (budget == 0) return;
        --budget;
        detail::ByteReader name = body.from(counter + body.from(counter + 20).u32());
        const std::string_view text = name.string();
        if (!name.overrun && !text.empty())
          capture.counter_names[static_cast<std::uint16_t>(body.from(counter).u32())] = text;
      });
    });
  }

  void read_sample(detail::ByteReader body) {
    Capture::Sample sample{body.u64()};
    while (body.left() >= 6) {
      const auto id = static_cast<std::uint16_t>(body.number(2));
      sample.values.emplace_back(id, static_cast<std::uint32_t>(body.u32()));
    }
    if (!body.overrun) capture.samples.push_back(std::move(sample));
  }

  // The older dialect declares fewer fields.
  void read_message_directory(detail::ByteReader body) {
    if (const std::uint64_t size = body.from(2).number(1); size == 4 || size == 8)
      thread_bytes_ = static_cast<std::size_t>(size);
    body.at = 7;
    while (body.left() > 0) {
      const std::uint64_t id = body.u32();
      body.string();
      body.string();
      const std::string_view fields = body.string();
      if (body.overrun) break;
      if (id == static_cast<unsigned>(Kind::event_class)) classes_have_names_ = fields != "p";
      if (id == static_cast<unsigned>(Kind::relationship)) links_have_attributes_ = fields != "Ippp";
      body.string();
    }
  }

  bool read_message(detail::ByteReader& body) {
    const std::uint64_t id = body.u32();
    if (id > static_cast<unsigned>(Kind::event)) return false;
    if (static_cast<Kind>(id) == Kind::relationship) return read_relationship(body);
    const std::uint64_t first = body.u64();
    if (static_cast<Kind>(id) == Kind::label) {
      const std::string_view text = body.string();
      if (!body.overrun) capture.add_label(first, text);
    } else if (static_cast<Kind>(id) == Kind::entity) {
      if (!body.overrun) capture.add_entity(first);
    } else if (static_cast<Kind>(id) == Kind::event_class) {
      const Guid name = classes_have_names_ ? body.u64() : 0;
      if (!body.overrun) capture.add_event_class(first, name);
    } else {
      const std::uint64_t thread = body.number(thread_bytes_);
      const Guid guid = body.u64();
      if (!body.overrun) capture.add_event(guid, first, thread);
    }
    return !body.overrun;
  }

  bool read_relationship(detail::ByteReader& body) {
    const std::uint64_t kind = body.u32();
    const Guid guids[] = {body.u64(), body.u64(), body.u64(), links_have_attributes_ ? body.u64() : 0};
    if (body.overrun || kind > static_cast<unsigned>(Relationship::label)) return false;
    capture.add_relationship(static_cast<Relationship>(kind), guids[0], guids[1], guids[2], guids[3]);
    return true;
  }

  // What shows that whole packets are missing.
  void note_gaps(std::size_t size) {
    const Capture::Entity* last = nullptr;
    for (const Capture::Entity& entity : capture.entities)
      last = entity.attribute("type") == "inference" ? &entity : last;
    if (capture.flaws.empty() && last != nullptr && capture.event_of(*last, "end_of_life") == nullptr)
      flaw("the capture is cut short: it ends at byte ", size, ", inside inference ", last->guid);
    if (capture.loose_links > 0)
      flaw(capture.loose_links,
           " of the relationships name something that the capture lacks: packets may have been dropped");
  }

  bool big_endian_ = false;
  std::size_t thread_bytes_ = 4;
  bool classes_have_names_ = true;
  bool links_have_attributes_ = true;
};

}  // namespace ingot::inline INGOT_ISA

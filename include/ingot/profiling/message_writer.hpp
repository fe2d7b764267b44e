// The timeline's messages, and the counter of the GUIDs that they use up.
#pragma once

#include "ingot/profiling/packet_writer.hpp"

namespace ingot::inline INGOT_ISA::detail {

class MessageWriter : public PacketWriter {
 public:
  std::uint32_t thread_id = 0;

  // The first of `count` new GUIDs.
  Guid take(std::size_t count = 1) { return std::exchange(next_guid_, next_guid_ + count); }
  [[nodiscard]] Guid next_guid() const { return next_guid_; }
  void restart_guids(Guid first) { next_guid_ = first; }

  // What a reader needs before any other message.
  void introduce() {
    packet(PacketKind::message_directory, write_directory);
    for (const std::string_view text : wire::known_labels) label(text);
    for (const wire::EventClass& known : {wire::start_of_life, wire::end_of_life}) {
      const Guid name = label(known.name);
      message(20).u32(Kind::event_class).u64(known.guid).u64(name);
    }
    end_messages();
  }

  void entity(Guid guid) { put_entity(message(entity_bytes), guid); }

  void link(Relationship kind, Guid head, Guid tail, Guid attribute) {
    put_link(message(link_bytes), kind, take(), head, tail, attribute);
  }

  // A new entity. Takes two GUIDs.
  Guid typed(Guid type) {
    const Guid guid = take();
    entity(guid);
    link(Relationship::label, guid, type, wire::type);
    return guid;
  }

  void value(Guid owner, std::string_view text, Guid attribute) {
    link(Relationship::label, owner, label(text), attribute);
  }

  void mark(Guid owner, const wire::EventClass& event_class, std::uint64_t time) {
    const Guid event = take();
    put_event(message(event_bytes), event, time);
    link(Relationship::execution, owner, event, event_class.guid);
  }

  // One run of a workload. These are most of a capture, so they ask for room once where they can.
  void execution(Guid inference, Guid workload, std::uint64_t start, std::uint64_t stop) {
    const auto put_all = [&, own = take(8)](auto room) {
      put_entity(room(entity_bytes), own);
      put_link(room(link_bytes), Relationship::label, own + 1, own, wire::workload_execution, wire::type);
      put_link(room(link_bytes), Relationship::retention, own + 2, inference, own, wire::child);
      put_link(room(link_bytes), Relationship::retention, own + 3, workload, own, wire::execution_of);
      put_event(room(event_bytes), own + 4, start);
      put_link(room(link_bytes), Relationship::execution, own + 5, own, own + 4, wire::start_of_life.guid);
      put_event(room(event_bytes), own + 6, stop);
      put_link(room(link_bytes), Relationship::execution, own + 7, own, own + 6, wire::end_of_life.guid);
    };
    constexpr std::size_t bytes = entity_bytes + 5 * link_bytes + 2 * event_bytes;
    if (!has_room(bytes)) return put_all([this](std::size_t size) { return message(size); });
    std::byte* next = message(bytes).next;
    put_all([&next](std::size_t size) { return ByteCursor{std::exchange(next, next + size)}; });
  }

 private:
  using Kind = wire::MessageKind;
  static constexpr std::size_t entity_bytes = 12;
  static constexpr std::size_t link_bytes = 40;
  static constexpr std::size_t event_bytes = 24;

  static void put_entity(ByteCursor out, Guid guid) { out.u32(Kind::entity).u64(guid); }
  static void put_link(ByteCursor out, Relationship kind, Guid guid, Guid head, Guid tail, Guid attribute) {
    out.u32(Kind::relationship).u32(kind).u64(guid).u64(head).u64(tail).u64(attribute);
  }
  void put_event(ByteCursor out, Guid guid, std::uint64_t time) const {
    out.u32(Kind::event).u64(time).u32(thread_id).u64(guid);
  }

  // A text that no packet would hold is cut, between two characters.
  Guid label(std::string_view text) {
    if (std::size_t room = max_body() - 20; text.size() > room) {
      while (room > 0 && (static_cast<unsigned char>(text[room]) & 0xc0) == 0x80) --room;
      text = first_bytes(text, room);
    }
    const Guid guid = static_guid(text);
    message(12 + wire::string_bytes(text.size())).u32(Kind::label).u64(guid).string(text);
    return guid;
  }

  static void write_directory(ByteCursor& out) {
    static constexpr const char* declarations[][4] = {
        {"declareLabel", "declare label", "ps", "guid,value"},
        {"declareEntity", "declare entity", "p", "guid"},
        {"declareEventClass", "declare event class", "pp", "guid,nameGuid"},
        {"declareRelationship", "declare relationship", "Ipppp",
         "relationshipType,relationshipGuid,headGuid,tailGuid,attributeGuid"},
        {"declareEvent", "declare event", "@tp", "timestamp,threadId,eventGuid"}};
    constexpr std::uint8_t stream_version = 4;
    out.put(stream_version).put(std::uint8_t{sizeof(Guid)}).put(std::uint8_t{sizeof thread_id});
    out.u32(std::size(declarations));
    for (int id = 0; const auto& declaration : declarations) {
      out.u32(id++);
      for (const char* text : declaration) out.string(text);
    }
    out.next -= 4;  // Arm NN leaves out the last string's NUL and padding
  }

  Guid next_guid_ = 0;
};

}  // namespace ingot::inline INGOT_ISA::detail

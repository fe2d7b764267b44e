// Fills one packet at a time in a buffer, and hands it to a sink and to the handlers.
#pragma once

#include <bit>
#include <utility>

#include "ingot/profiling/sinks.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Writes little-endian fields to memory that is known to have room.
struct ByteCursor {
  std::byte* next;

  template <class T>
  ByteCursor& put(T value) {
    if constexpr (std::endian::native == std::endian::little) {
      __builtin_memcpy(next, &value, sizeof value);
    } else {
      for (std::size_t i = 0; i < sizeof value; ++i) next[i] = static_cast<std::byte>(value >> (8 * i));
    }
    next += sizeof value;
    return *this;
  }
  ByteCursor& u32(auto value) { return put(static_cast<std::uint32_t>(value)); }
  ByteCursor& u64(std::uint64_t value) { return put(value); }

  // `text`, then zeros up to `size` bytes.
  ByteCursor& padded(std::string_view text, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) *next++ = static_cast<std::byte>(i < text.size() ? text[i] : '\0');
    return *this;
  }
  ByteCursor& string(std::string_view text) {
    return u32(text.size() + 1).padded(text, wire::string_bytes(text.size()) - 4);
  }
};

class PacketWriter {
 public:
  constexpr PacketWriter() = default;
  PacketWriter(std::span<std::byte> buffer, ByteSink sink, std::span<PacketHandler* const> handlers,
               Replies replies)
      : buffer_(buffer), sink_(sink), handlers_(handlers), replies_(replies) {}

  [[nodiscard]] std::size_t max_body() const { return buffer_.size() - wire::header_bytes; }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  [[nodiscard]] bool has_room(std::size_t size) const { return size <= max_body() - body_; }

  // Room for a timeline message. A packet that it does not fit is sent first.
  ByteCursor message(std::size_t size) {
    if (!has_room(size)) end_messages();
    return {buffer_.data() + wire::header_bytes + std::exchange(body_, body_ + size)};
  }

  void end_messages() {
    if (body_ > 0) send(PacketKind::messages, std::exchange(body_, 0));
  }

  // Any other packet. `fill` takes a ByteCursor& and writes the body, which must fit.
  void packet(PacketKind kind, auto fill) {
    end_messages();
    std::byte* const body = buffer_.data() + wire::header_bytes;
    ByteCursor cursor{body};
    fill(cursor);
    send(kind, static_cast<std::size_t>(cursor.next - body));
  }

 private:
  [[gnu::noinline]] void send(PacketKind kind, std::size_t size) {
    ByteCursor{buffer_.data()}.u32(kind).u32(size);
    if (!sink_.write(buffer_.first(wire::header_bytes + size))) ++dropped_;
    for (PacketHandler* handler : handlers_) {
      if (handler->wants(kind)) handler->handle({kind, buffer_.subspan(wire::header_bytes, size)}, replies_);
    }
  }

  std::span<std::byte> buffer_;
  ByteSink sink_;
  std::span<PacketHandler* const> handlers_;
  Replies replies_;
  std::size_t body_ = 0;
  std::uint64_t dropped_ = 0;
};

// The first packet of a capture. Its texts name the protocol's dialect, so they are Arm NN's.
inline void write_metadata(ByteCursor& out, std::uint32_t process_id, std::string_view process_name) {
  const std::string_view texts[] = {"ArmNN", "", "Armnn 22.0", first_bytes(process_name, 60)};
  out.u32(wire::magic).u32(wire::version).u32(wire::max_packet_bytes).u32(process_id);
  std::size_t offset = 40;
  for (const std::string_view text : texts) out.u32(std::exchange(offset, offset + text.size() + 1));
  out.u32(offset).u32(0);
  for (const std::string_view text : texts) out.padded(text, text.size() + 1);
  out.u32(std::size(wire::packet_kinds) << 16);
  for (const PacketKind kind : wire::packet_kinds) out.u32(kind).u32(wire::version);
}

}  // namespace ingot::inline INGOT_ISA::detail

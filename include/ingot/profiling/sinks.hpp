// Where packets go.
#pragma once

#include <cstring>
#include <type_traits>

#include "ingot/core/status.hpp"
#include "ingot/profiling/wire.hpp"

namespace ingot::inline INGOT_ISA {

// Refers to anything that has `bool write(std::span<const std::byte>)`. Each call brings one packet, and
// must take all of it or none. A sink may also have `Status flush()`.
class ByteSink {
 public:
  constexpr ByteSink() = default;

  template <class Sink>
    requires(!std::is_same_v<std::remove_const_t<Sink>, ByteSink>)
  constexpr ByteSink(Sink& sink) : sink_(&sink), write_(&write_to<Sink>), flush_(&flush_one<Sink>) {}

  [[nodiscard]] bool write(std::span<const std::byte> packet) const {
    return sink_ == nullptr || write_(sink_, packet);
  }
  [[nodiscard]] Status flush() const { return sink_ == nullptr ? Status{} : flush_(sink_); }

 private:
  template <class Sink>
  static bool write_to(void* sink, std::span<const std::byte> packet) {
    return static_cast<Sink*>(sink)->write(packet);
  }
  template <class Sink>
  static Status flush_one([[maybe_unused]] void* sink) {
    if constexpr (requires(Sink own) { own.flush(); })
      return static_cast<Sink*>(sink)->flush();
    else
      return {};
  }

  void* sink_ = nullptr;
  bool (*write_)(void*, std::span<const std::byte>) = nullptr;
  Status (*flush_)(void*) = nullptr;
};

template <std::size_t Capacity>
class BufferSink {
 public:
  bool write(std::span<const std::byte> packet) {
    if (packet.size() > Capacity - size_) return false;
    __builtin_memcpy(bytes_ + size_, packet.data(), packet.size());
    size_ += packet.size();
    return true;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return {bytes_, size_}; }
  void clear() { size_ = 0; }

 private:
  std::byte bytes_[Capacity] = {};
  std::size_t size_ = 0;
};

// The way back to a Profiler's `receive`, whatever its type.
class Replies {
 public:
  constexpr Replies() = default;
  constexpr Replies(void* profiler, Status (*receive)(void*, const Packet&))
      : profiler_(profiler), receive_(receive) {}

  [[nodiscard]] Status send(const Packet& packet) const { return receive_(profiler_, packet); }

 private:
  void* profiler_ = nullptr;
  Status (*receive_)(void*, const Packet&) = nullptr;
};

// Sees the outgoing packets in the process that writes them, whether or not the sink has room.
class PacketHandler {
 public:
  [[nodiscard]] virtual bool wants(PacketKind /*kind*/) const { return true; }
  virtual void handle(const Packet& packet, const Replies& replies) = 0;

 protected:
  ~PacketHandler() = default;
};

}  // namespace ingot::inline INGOT_ISA

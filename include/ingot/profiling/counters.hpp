// Counters: their directory, which of them are selected, and their periodic samples.
#pragma once

#include "ingot/core/math.hpp"
#include "ingot/profiling/packet_writer.hpp"

namespace ingot::inline INGOT_ISA {

// A counter of the program's own. A sample holds `*value` as it stands. Units are letters, digits and `_`.
struct Counter {
  std::string_view name;
  std::string_view description;
  std::string_view units;
  const std::uint32_t* value = nullptr;
};

namespace detail {

enum class Tally : std::uint8_t { loads, unloads, backends_registered, backends_unregistered, inferences };

// Their texts are part of the format.
inline constexpr Counter built_in_counters[] = {
    {"Network loads", "The number of networks loaded at runtime", "networks"},
    {"Network unloads", "The number of networks unloaded at runtime", "networks"},
    {"Backends registered", "The number of registered backends", "backends"},
    {"Backends unregistered", "The number of unregistered backends", "backends"},
    {"Inferences run", "The number of inferences run", "inferences"}};

// A category of the counter directory.
struct Category {
  std::string_view name;
  std::span<const Counter> counters;
  std::size_t first_uid;

  static constexpr std::size_t record_bytes(const Counter& counter) {
    return 32 + wire::string_bytes(counter.name.size()) + wire::string_bytes(counter.description.size()) +
           (counter.units.empty() ? 0 : wire::string_bytes(counter.units.size()));
  }

  [[nodiscard]] constexpr std::size_t bytes() const {
    std::size_t sum = 12 + wire::string_bytes(name.size());
    for (const Counter& counter : counters) sum += 4 + record_bytes(counter);
    return sum;
  }

  void write(ByteCursor& out) const {
    out.u32(counters.size() << 16).u32(12).u32(12 + 4 * counters.size());
    std::size_t offset = 4 * counters.size() + wire::string_bytes(name.size());
    for (const Counter& counter : counters) out.u32(std::exchange(offset, offset + record_bytes(counter)));
    out.string(name);
    for (std::size_t uid = first_uid; const Counter& counter : counters) {
      const std::size_t description = 32 + wire::string_bytes(counter.name.size());
      const std::size_t units = description + wire::string_bytes(counter.description.size());
      constexpr auto multiplier = std::bit_cast<std::uint64_t>(1.0);
      out.u32(uid << 16 | uid).u32(0).u32(0).u64(multiplier);
      out.u32(32).u32(description).u32(counter.units.empty() ? 0 : units);
      out.string(counter.name).string(counter.description);
      if (!counter.units.empty()) out.string(counter.units);
      ++uid;
    }
  }
};

class Counters {
 public:
  static constexpr std::size_t built_in = std::size(built_in_counters);
  static constexpr std::uint32_t shortest_period_us = 10'000;

  constexpr Counters() = default;
  explicit Counters(std::span<const Counter> own) : own_(own) {}

  [[nodiscard]] std::size_t size() const { return built_in + own_.size(); }
  [[nodiscard]] bool sampling() const { return period_us_ != 0 && selected_ != 0; }

  [[nodiscard]] Status check(std::size_t max_body) const {
    for (const Counter& counter : own_) {
      if (counter.name.empty() || counter.value == nullptr) return "a counter needs a name and a value";
    }
    if (size() > 64) return "there are more than 59 counters";
    const std::size_t bytes = 28 + standard().bytes() + (own_.empty() ? 0 : 4 + application().bytes());
    return bytes > max_body ? "the counters' directory does not fit a packet" : "";
  }

  void add(Tally tally, std::uint32_t amount = 1) { changes_[static_cast<int>(tally)] += amount; }

  // Takes the body of a selection packet.
  Status select(std::span<const std::byte> body) {
    if (body.size() < 4 || body.size() % 2 != 0) return "a counter selection has a wrong length";
    const auto half = [&](std::size_t at) {
      return std::to_integer<std::uint32_t>(body[at]) | std::to_integer<std::uint32_t>(body[at + 1]) << 8;
    };
    const std::uint32_t period = half(0) | half(2) << 16;
    period_us_ = period == 0 ? 0 : max(period, shortest_period_us);
    selected_ = due_ = 0;
    for (std::size_t at = 4; at < body.size(); at += 2) {
      if (half(at) < size()) selected_ |= std::uint64_t{1} << half(at);
    }
    return {};
  }

  void write_directory(ByteCursor& out) const {
    const std::size_t categories = own_.empty() ? 1 : 2;
    out.u32(0).u32(24).u32(0).u32(24).u32(categories << 16).u32(24).u32(4 * categories);
    if (!own_.empty()) out.u32(4 * categories + standard().bytes());
    standard().write(out);
    if (!own_.empty()) application().write(out);
  }

  void write_selection(ByteCursor& out) const {
    out.u32(period_us_);
    each_selected([&](std::uint16_t uid) { out.put(uid); });
  }

  [[nodiscard]] bool is_due(std::uint64_t now) const { return now >= due_; }

  // A built-in counter gives its change since the sample before.
  void write_sample(ByteCursor& out, std::uint64_t now) {
    due_ = now + std::uint64_t{period_us_} * 1000;
    out.u64(now);
    each_selected([&](std::uint16_t uid) {
      out.put(uid).u32(uid < built_in ? std::exchange(changes_[uid], 0) : *own_[uid - built_in].value);
    });
  }

 private:
  static constexpr Category standard() { return {"ArmNN_Runtime", built_in_counters, 0}; }
  [[nodiscard]] Category application() const { return {"Application", own_, built_in}; }

  void each_selected(auto visit) const {
    for (std::size_t uid = 0; uid < size(); ++uid) {
      if (((selected_ >> uid) & 1) != 0) visit(static_cast<std::uint16_t>(uid));
    }
  }

  std::span<const Counter> own_;
  std::uint32_t changes_[built_in] = {};
  std::uint32_t period_us_ = 0;
  std::uint64_t selected_ = 0;
  std::uint64_t due_ = 0;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

// The layout of a weight file, and its reader. docs/weights.md describes the format.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "ingot/core/numbers.hpp"
#include "ingot/weights/crc32.hpp"

namespace ingot::inline INGOT_ISA {

// A weight file's bytes must start at a multiple of this to be read in place on any processor.
inline constexpr std::size_t weight_file_alignment = 64;

namespace detail {

static_assert(std::endian::native == std::endian::little,
              "weight files are little-endian, and read as they stand");

inline constexpr std::string_view weight_magic = "\x89ingotW\n";
inline constexpr std::uint32_t weight_format_version = 1;
inline constexpr std::size_t weight_array_alignment = 8;

struct Region {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct WeightHeader {
  char magic[8] = {};
  std::uint32_t version = 0;
  std::uint32_t checksum = 0;  // of all that follows it
  std::uint32_t file_bytes = 0;
  std::uint32_t entry_count = 0;
  std::uint64_t architecture = 0;
  std::uint64_t packed_key = 0;
  Region packed;
};
inline constexpr std::size_t first_summed_byte = offsetof(WeightHeader, file_bytes);

// They follow the header, by rising `tensor`.
struct WeightEntry {
  std::uint32_t tensor = 0;  // counted in the order in which the graph declares them
  std::uint32_t type = 0;    // an ElementType
  Region values;
  Region channel_scales;
  float scale = 0;
  std::int32_t zero_point = 0;
};
static_assert(sizeof(WeightHeader) == 48 && sizeof(WeightEntry) == 32);

class WeightFile {
 public:
  WeightHeader header;

  // Other bytes may follow the file, as in a flash partition. The members below need this to have succeeded.
  [[nodiscard]] Status open(std::span<const std::byte> bytes, std::uint64_t architecture,
                            std::size_t tensor_count) {
    if (const Status status = check_whole(bytes); !status.ok()) return status;
    if (header.architecture != architecture) return "the weight file is for another architecture";
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % weight_array_alignment != 0)
      return "the weight file must lie at a multiple of 8 bytes in memory";
    bytes_ = bytes.first(header.file_bytes);
    bool sound = header.entry_count <= (bytes_.size() - sizeof header) / sizeof(WeightEntry) &&
                 holds(header.packed, 1);
    for (std::uint32_t index = 0; sound && index < header.entry_count; ++index) {
      const WeightEntry own = entry(index);
      sound =
          own.tensor < tensor_count && (index == 0 || entry(index - 1).tensor < own.tensor) && is_sound(own);
    }
    return sound ? "" : "the weight file is damaged: its entries do not fit it";
  }

  [[nodiscard]] WeightEntry entry(std::uint32_t index) const {
    WeightEntry result;
    std::memcpy(&result, bytes_.data() + sizeof header + index * sizeof result, sizeof result);
    return result;
  }

  [[nodiscard]] std::span<const std::byte> at(Region region) const {
    return bytes_.subspan(region.offset, region.bytes);
  }

  [[nodiscard]] Numbers numbers(const WeightEntry& own) const {
    const Values values = with_storage(static_cast<ElementType>(own.type), [&]<class T>(T) {
      return Values(this->array<T>(own.values).data(), this->array<T>(own.values).size());
    });
    return {"", values, {own.scale, own.zero_point, array<float>(own.channel_scales)}};
  }

 private:
  Status check_whole(std::span<const std::byte> bytes) {
    if (bytes.empty()) return "the weight file is empty";
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (!text.starts_with(weight_magic) && !weight_magic.starts_with(text))
      return "this is not a weight file of ingot's";
    if (bytes.size() < sizeof header) return "the weight file is cut short";
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.version != weight_format_version)
      return "the weight file is damaged, or of a later version of ingot";
    if (header.file_bytes > bytes.size()) return "the weight file is cut short";
    const bool intact =
        header.file_bytes >= sizeof header &&
        crc32_of(bytes.first(header.file_bytes).subspan(first_summed_byte)) == header.checksum;
    return intact ? "" : "the weight file is damaged: its checksum is wrong";
  }

  [[nodiscard]] bool holds(Region region, std::size_t element_size) const {
    return region.offset % weight_array_alignment == 0 && region.bytes % element_size == 0 &&
           region.offset <= bytes_.size() && region.bytes <= bytes_.size() - region.offset;
  }

  [[nodiscard]] bool is_sound(const WeightEntry& own) const {
    const auto type = static_cast<ElementType>(own.type);
    if (own.type >= element_type_count || !holds(own.values, size_of(type)) ||
        !holds(own.channel_scales, sizeof(float)))
      return false;
    unsigned bits_of_bools = 0;
    for (const std::byte byte : at(type == ElementType::boolean ? own.values : Region{}))
      bits_of_bools |= static_cast<unsigned>(byte);
    return bits_of_bools <= 1;
  }

  template <class T>
  [[nodiscard]] std::span<const T> array(Region region) const {
    return {reinterpret_cast<const T*>(at(region).data()), region.bytes / sizeof(T)};
  }

  std::span<const std::byte> bytes_;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

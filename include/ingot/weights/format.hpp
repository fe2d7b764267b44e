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
inline constexpr std::uint32_t weight_format_version = 2;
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

  // Version 1 ends here.
  std::uint64_t source = 0;
  std::uint32_t level = 0;
  std::uint32_t unused = 0;

  [[nodiscard]] std::size_t size() const {
    return version == 1 ? offsetof(WeightHeader, source) : sizeof *this;
  }
};
inline constexpr std::size_t first_summed_byte = offsetof(WeightHeader, file_bytes);

// Where a graph gets a tensor's numbers from, if it is not the graph that the file was written from.
enum class WeightRole : std::uint32_t {  // NOLINT(performance-enum-size): the format fixes its size
  own,                                   // from the file
  inherited,                             // from its layer's input
  follows_shapes,                        // from the model's header: they depend on the sizes of the inputs
};

// They follow the header, by rising `tensor`.
struct WeightEntry {
  std::uint32_t tensor = 0;  // counted in the order in which the graph declares them
  std::uint32_t type = 0;    // an ElementType
  Region values;
  Region channel_scales;
  float scale = 0;
  std::int32_t zero_point = 0;

  // Version 1 ends here.
  Region name;  // with its NUL. The Nth input's is "#N"
  Region dims;  // 32 bits each
  WeightRole role = WeightRole::own;
  std::uint32_t unused = 0;
};

// What tells a model's weight files from others.
struct WeightIdentity {
  std::uint64_t architecture = 0;
  std::uint64_t source = 0;  // 0 for a header that takes files only by their architecture
  std::size_t tensor_count = 0;
};
static_assert(sizeof(WeightHeader) == 64 && sizeof(WeightEntry) == 56);

class WeightFile {
 public:
  WeightHeader header;
  bool is_of_same_graph = false;  // then its entries go by their places, and otherwise by their names

  // Other bytes may follow the file, as in a flash partition. The members below need this to have succeeded.
  [[nodiscard]] Status open(std::span<const std::byte> bytes, const WeightIdentity& wanted) {
    if (const Status status = check_whole(bytes); !status.ok()) return status;
    is_of_same_graph = header.architecture == wanted.architecture;
    if (!is_of_same_graph && (header.source == 0 || header.source != wanted.source))
      return "the weight file is for another architecture";
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % weight_array_alignment != 0)
      return "the weight file must lie at a multiple of 8 bytes in memory";
    bytes_ = bytes.first(header.file_bytes);
    bool sound =
        header.entry_count <= (bytes_.size() - header.size()) / entry_size() && holds(header.packed, 1);
    for (std::uint32_t index = 0; sound && index < header.entry_count; ++index) {
      const WeightEntry own = entry(index);
      sound = (own.tensor < wanted.tensor_count || !is_of_same_graph) &&
              (index == 0 || entry(index - 1).tensor < own.tensor) && is_sound(own);
    }
    return sound ? "" : "the weight file is damaged: its entries do not fit it";
  }

  [[nodiscard]] WeightEntry entry(std::uint32_t index) const {
    WeightEntry result;
    __builtin_memcpy(static_cast<void*>(&result), bytes_.data() + header.size() + index * entry_size(),
                     entry_size());
    return result;
  }

  [[nodiscard]] std::span<const std::byte> at(Region region) const {
    return bytes_.subspan(region.offset, region.bytes);
  }

  [[nodiscard]] Numbers numbers(const WeightEntry& own) const {
    const Values values = with_storage(static_cast<ElementType>(own.type), [&]<class T>(T) {
      return Values(this->array<T>(own.values).data(), this->array<T>(own.values).size());
    });
    return {own.name.bytes == 0 ? "" : array<char>(own.name).data(),
            values,
            {own.scale, own.zero_point, array<float>(own.channel_scales)}};
  }

 private:
  Status check_whole(std::span<const std::byte> bytes) {
    if (bytes.empty()) return "the weight file is empty";
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (!text.starts_with(weight_magic) && !weight_magic.starts_with(text))
      return "this is not a weight file of ingot's";
    __builtin_memcpy(static_cast<void*>(&header), bytes.data(), min(bytes.size(), sizeof header));
    if (bytes.size() < header.size()) return "the weight file is cut short";
    if (header.version < 1 || header.version > weight_format_version)
      return "the weight file is damaged, or of a later version of ingot";
    if (header.version == 1) header.source = header.level = header.unused = 0;
    if (header.file_bytes > bytes.size()) return "the weight file is cut short";
    const bool intact =
        header.file_bytes >= header.size() &&
        crc32_of(bytes.first(header.file_bytes).subspan(first_summed_byte)) == header.checksum;
    return intact ? "" : "the weight file is damaged: its checksum is wrong";
  }

  [[nodiscard]] std::size_t entry_size() const {
    return header.version == 1 ? offsetof(WeightEntry, name) : sizeof(WeightEntry);
  }

  [[nodiscard]] bool holds(Region region, std::size_t element_size) const {
    return region.offset % weight_array_alignment == 0 && region.bytes % element_size == 0 &&
           region.offset <= bytes_.size() && region.bytes <= bytes_.size() - region.offset;
  }

  [[nodiscard]] bool is_sound(const WeightEntry& own) const {
    const auto type = static_cast<ElementType>(own.type);
    if (own.type >= element_type_count || !holds(own.values, size_of(type)) ||
        !holds(own.channel_scales, sizeof(float)) || !holds(own.name, 1) ||
        !holds(own.dims, sizeof(std::int32_t)) || own.role > WeightRole::follows_shapes ||
        (own.name.bytes > 0 && array<char>(own.name).back() != '\0'))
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

// Reads NumPy's .npz format: a zip archive of .npy files.
#pragma once

#if defined(INGOT_USE_ZLIB)
#include <zlib.h>
#endif

#include "ingot/core/byte_reader.hpp"
#include "ingot/weights/crc32.hpp"
#include "ingot/weights/npy.hpp"

namespace ingot::inline INGOT_ISA::detail::npz {

inline constexpr std::string_view magic = "PK";
inline constexpr const char* damaged = "the archive is damaged or cut short";

// One file, as the archive's directory describes it.
struct Member {
  std::string_view name;
  std::uint64_t method = 0;
  std::uint64_t checksum = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;

  bool read(ByteReader& directory) {
    const bool is_entry = directory.take(4) == "PK\1\2";
    directory.take(6);
    method = directory.u16();
    directory.take(4);
    checksum = directory.u32();
    stored_bytes = directory.u32();
    bytes = directory.u32();
    const std::uint64_t name_length = directory.u16();
    const std::uint64_t rest = directory.u16() + directory.u16();  // extra fields and a comment
    directory.take(8);
    offset = directory.u32();
    name = directory.take(name_length);
    directory.take(rest);
    return is_entry && !directory.overrun;
  }

  [[nodiscard]] std::string_view stored_in(const ByteReader& archive) const {
    ByteReader local = archive.from(offset + 26);
    local.take(local.u16() + local.u16());  // its name and extra fields
    return local.take(stored_bytes);
  }
};

#if defined(INGOT_USE_ZLIB)
inline std::string expand(std::string_view stored, std::uint64_t bytes, std::string& content) {
  constexpr std::uint64_t deflates_best_ratio = 1032;
  if (bytes > stored.size() * deflates_best_ratio) return damaged;
  content.resize(bytes);
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stored.data()));
  stream.avail_in = static_cast<uInt>(stored.size());
  stream.next_out = reinterpret_cast<Bytef*>(content.data());
  stream.avail_out = static_cast<uInt>(bytes);
  const bool whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return whole ? "" : damaged;
}
#else
inline std::string expand(std::string_view /*stored*/, std::uint64_t /*bytes*/, std::string& /*content*/) {
  return "it is compressed: write it with numpy.savez, or define INGOT_USE_ZLIB and link zlib";
}
#endif

inline std::string read_member(const ByteReader& archive, const Member& member, FileArray& array) {
  constexpr std::uint64_t deflated = 8;
  if (member.method != 0 && member.method != deflated)
    return "it is compressed in a way that NumPy does not use";
  std::string_view content = member.stored_in(archive);
  std::string expanded;
  if (member.method == deflated) {
    if (std::string failure = expand(content, member.bytes, expanded); !failure.empty()) return failure;
    content = expanded;
  }
  if (crc32_of(std::as_bytes(std::span(content))) != member.checksum)
    return "it is damaged: its checksum is wrong";
  return npy::read(content, array);
}

// `subject` becomes the name of the array at fault.
inline std::string read(std::string_view bytes, FileArrays& arrays, std::string& subject) {
  const ByteReader archive{std::as_bytes(std::span(bytes))};
  const std::size_t end = bytes.rfind("PK\5\6");
  if (end == std::string_view::npos) return damaged;
  ByteReader summary = archive.from(end + 10);
  const std::uint64_t count = summary.u16();
  summary.take(4);
  ByteReader directory = archive.from(summary.u32());
  summary.take(summary.u16());  // a comment
  if (summary.overrun) return damaged;
  for (std::uint64_t index = 0, total = 0; index < count; ++index) {
    Member member;
    if (!member.read(directory)) return damaged;
    total += member.stored_bytes;
    if (total > bytes.size()) return damaged;  // members that share their bytes could fill any memory
    subject = member.name;
    if (!subject.ends_with(".npy"))
      return "it is no NumPy array; a PyTorch or Keras file must be saved as .npz or .safetensors";
    subject.resize(subject.size() - 4);
    if (arrays.contains(subject)) return "the file holds it twice";
    if (std::string failure = read_member(archive, member, arrays[subject]); !failure.empty()) return failure;
    subject.clear();
  }
  return "";
}

}  // namespace ingot::inline INGOT_ISA::detail::npz

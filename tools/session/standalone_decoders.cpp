// What a runner from `ingot build` has in place of the command's libraries. See io/decoders.hpp.
#include <algorithm>

#include "error.hpp"
#include "io/decoders.hpp"

namespace ingot::tool {
namespace {

// stb fills in what a JPEG lacks, without a word. Before 2.28 it also writes past a Huffman table that is too
// long.
void check_segments(std::string_view bytes) {
  const auto byte = [&](std::size_t at) -> std::size_t {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
  };
  constexpr std::size_t huffman_tables = 0xc4;
  constexpr std::size_t end_of_image = 0xd9;
  for (std::size_t at = 2; (at = bytes.find('\xff', at)) != std::string_view::npos;) {
    const std::size_t marker = byte(++at);
    if (marker == end_of_image) return;
    if (marker < 0xc0 || marker == 0xff || (marker >= 0xd0 && marker < end_of_image))
      continue;  // no length follows
    const std::size_t end = at + 1 + byte(at + 1) * 256 + byte(at + 2);
    for (std::size_t table = at + 3; marker == huffman_tables && table < end;) {
      std::size_t codes = 0;
      for (std::size_t length = 1; length <= 16; ++length) codes += byte(table + length);
      if (codes > 256) throw Error("the image is damaged: a Huffman table is too long");
      table += 17 + codes;
    }
    at = end;
  }
  throw Error("the image is cut short");
}

}  // namespace

Bitmap decode_jpeg(std::string_view bytes) {
  check_segments(bytes);
  return decode_with_stb(bytes);
}

// The entry for the orientation always starts with the same bytes, in one byte order or the other.
int exif_orientation(std::string_view image) {
  using namespace std::string_view_literals;
  const std::size_t start = std::min({image.find("Exif\0\0"sv), image.find("eXIf"), image.size()});
  const std::string_view exif = image.substr(start, 1 << 16);
  for (const std::string_view entry : {"\x12\1\3\0\1\0\0\0"sv, "\1\x12\0\3\0\0\0\1\0"sv}) {
    if (const std::size_t at = exif.find(entry); at < exif.size() && at + entry.size() < exif.size())
      return exif[at + entry.size()];
  }
  return 1;
}

Sound decode_wav(std::string_view /*bytes*/) {
  throw Error(
      "a runner from `ingot build` reads no WAV files; give the samples as a .raw file, with --sequence");
}

detail::FileArrays read_npz(std::string_view /*bytes*/) {
  throw Error("a runner from `ingot build` reads no .npz files; save the array with numpy.save");
}

}  // namespace ingot::tool

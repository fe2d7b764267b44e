// An image as its file stores it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ingot::tool {

inline constexpr std::string_view png_magic = "\x89PNG";
inline constexpr std::string_view jpeg_magic = "\xff\xd8\xff";

struct Bitmap {
  int width = 0;
  int height = 0;
  bool is_deep = false;  // otherwise each value is 257 times one of 8 bits
  std::vector<std::uint16_t> rgba{};

  // The number of its values. Throws an Error if that is none, or past the limit.
  [[nodiscard]] std::size_t checked_size() const;
  // The same picture, upright. `orientation` is Exif's.
  [[nodiscard]] Bitmap upright(int orientation) &&;
};

// These throw an Error.
Bitmap decode_with_stb(std::string_view bytes);
[[noreturn]] void fail_to_decode(const char* reason);

}  // namespace ingot::tool

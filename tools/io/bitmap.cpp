#include "io/bitmap.hpp"

#include <algorithm>
#include <climits>
#include <memory>

#include "error.hpp"
#include "format.hpp"
#include "io/stb.hpp"
#include "limits.hpp"

namespace ingot::tool {
namespace {

// stb reads zeros past a file's end, without a word. Through these callbacks that shows.
struct WatchedBytes {
  std::string_view rest;
  bool ran_out = false;

  static int read(void* self, char* to, int size) {
    auto& own = *static_cast<WatchedBytes*>(self);
    const auto count = static_cast<int>(own.rest.copy(to, size));
    own.ran_out = own.ran_out || (count == 0 && size > 0);
    own.rest.remove_prefix(count);
    return count;
  }
  static void skip(void* self, int size) {
    std::string_view& rest = static_cast<WatchedBytes*>(self)->rest;
    rest.remove_prefix(std::min<std::size_t>(size, rest.size()));
  }
  static int is_at_end(void* self) { return static_cast<WatchedBytes*>(self)->rest.empty() ? 1 : 0; }
};

}  // namespace

void fail_to_decode(const char* reason) {
  throw Error(
      cat("the image is damaged, cut short or of a rare kind: ", printable(reason == nullptr ? "" : reason)));
}

std::size_t Bitmap::checked_size() const {
  const std::int64_t pixels = std::int64_t{width} * height;
  if (width <= 0 || height <= 0) fail_to_decode("it has no pixels");
  if (static_cast<std::uint64_t>(pixels) > limits::image_pixels)
    throw Error(cat("the image has ", width, "x", height, " pixels, more than the limit of ",
                    grouped(limits::image_pixels)));
  return 4 * static_cast<std::size_t>(pixels);
}

Bitmap Bitmap::upright(int orientation) && {
  if (orientation < 2 || orientation > 8) return std::move(*this);
  const bool swaps = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Bitmap turned{swaps ? height : width, swaps ? width : height, is_deep, rgba};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int across = from_right ? width - 1 - x : x;
      const int down = from_bottom ? height - 1 - y : y;
      const int place = swaps ? across * height + down : down * width + across;
      std::copy_n(&rgba[4 * (y * width + x)], 4, &turned.rgba[4 * place]);
    }
  }
  return turned;
}

Bitmap decode_with_stb(std::string_view bytes) {
  if (bytes.size() > INT_MAX) throw Error("the image is too large");
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto size = static_cast<int>(bytes.size());
  Bitmap bitmap{.is_deep = stbi_is_16_bit_from_memory(data, size) != 0};
  if (stbi_info_from_memory(data, size, &bitmap.width, &bitmap.height, nullptr) == 0)
    fail_to_decode(stbi_failure_reason());
  // A BMP that is stored from the top has a negative height.
  bitmap.height = std::abs(std::max(bitmap.height, -INT_MAX));
  static_cast<void>(bitmap.checked_size());
  WatchedBytes source{bytes};
  const stbi_io_callbacks callbacks{WatchedBytes::read, WatchedBytes::skip, WatchedBytes::is_at_end};
  const std::unique_ptr<std::uint16_t, void (*)(void*)> values(
      stbi_load_16_from_callbacks(&callbacks, &source, &bitmap.width, &bitmap.height, nullptr, 4),
      stbi_image_free);
  if (!values) fail_to_decode(stbi_failure_reason());
  if (source.ran_out) throw Error("the image is cut short");
  bitmap.rgba.assign(values.get(), values.get() + bitmap.checked_size());
  return bitmap;
}

}  // namespace ingot::tool

// The parts of stb that ingot uses. stb.cpp compiles them.
#pragma once

#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_SIMD  // every target then decodes to the same pixels
#include <stb/stb_image.h>

// Later releases of stb replace the resizer.
#if __has_include(<stb/stb_image_resize2.h>)
#include <stb/stb_image_resize2.h>
#else
#include <stb/stb_image_resize.h>
#endif

namespace ingot::tool {

inline bool resize_pixels(const unsigned char* from, int width, int height, int row_bytes, unsigned char* to,
                          int new_width, int new_height, int channels) {
#if __has_include(<stb/stb_image_resize2.h>)
  const auto layout = channels == 4 ? STBIR_4CHANNEL : static_cast<stbir_pixel_layout>(channels);
  return stbir_resize_uint8_linear(from, width, height, row_bytes, to, new_width, new_height, 0, layout) !=
         nullptr;
#else
  return stbir_resize_uint8(from, width, height, row_bytes, to, new_width, new_height, 0, channels) != 0;
#endif
}

}  // namespace ingot::tool

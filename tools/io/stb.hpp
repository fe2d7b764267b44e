// The parts of stb that ingot uses. stb.cpp compiles them.
#pragma once

#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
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

inline bool resize_pixels(const float* from, int width, int height, int row_values, float* to, int new_width,
                          int new_height, int channels) {
  const int row_bytes = row_values * static_cast<int>(sizeof(float));
#if __has_include(<stb/stb_image_resize2.h>)
  const auto layout = channels == 4 ? STBIR_4CHANNEL : static_cast<stbir_pixel_layout>(channels);
  return stbir_resize_float_linear(from, width, height, row_bytes, to, new_width, new_height, 0, layout) !=
         nullptr;
#else
  return stbir_resize_float(from, width, height, row_bytes, to, new_width, new_height, 0, channels) != 0;
#endif
}

}  // namespace ingot::tool

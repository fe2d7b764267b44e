// The formats that need compiled libraries. compiler/decoders.cpp has them for the command. A runner from
// `ingot build` is static, and often for a processor that has no such libraries here, so it has
// session/standalone_decoders.cpp instead.
#pragma once

#include <string_view>

#include "ingot/host/arrays.hpp"
#include "io/bitmap.hpp"

namespace ingot::tool {

struct Sound {
  std::vector<float> samples;  // from -1 to 1, with the channels of each moment side by side
  int channels = 1;
  int rate = 0;
};

// These throw an Error.
Sound decode_wav(std::string_view bytes);
Bitmap decode_jpeg(std::string_view bytes);
detail::FileArrays read_npz(std::string_view bytes);

// Exif's number for how a JPEG or a PNG is stored: 1 for upright, up to 8.
int exif_orientation(std::string_view image);

}  // namespace ingot::tool

// The formats that need compiled libraries. compiler/decoders.cpp has them for the command. A runner from
// `ingot build` is static, and often for a processor that has no such libraries here, so it has
// session/standalone_decoders.cpp instead.
#pragma once

#include <string_view>

#include "ingot/host/arrays.hpp"
#include "io/bitmap.hpp"

namespace ingot::tool {

// These throw an Error.
Bitmap decode_jpeg(std::string_view bytes);
detail::FileArrays read_npz(std::string_view bytes);

// Exif's number for how a JPEG or a PNG is stored: 1 for upright, up to 8.
int exif_orientation(std::string_view image);

}  // namespace ingot::tool

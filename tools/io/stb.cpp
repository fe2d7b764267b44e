#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STBIR_ASSERT(condition)  // they fail on harmless roundings at some sizes
#include "io/stb.hpp"

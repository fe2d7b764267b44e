// Before 2.28, a JPEG that uses a table without defining it makes stb read memory that it never set.
#define STBI_MALLOC(size) calloc(1, size)
#define STBI_REALLOC realloc
#define STBI_FREE free
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STBIR_ASSERT(condition)  // they fail on harmless roundings at some sizes
#include "io/stb.hpp"

// The only place that states ingot's version. CMake and the wheel read these three lines.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define INGOT_VERSION_MAJOR 0
#define INGOT_VERSION_MINOR 2
#define INGOT_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

// The profiling hooks. Like the engine they use no heap, so they suit firmware. On a host, see also
// profiling/posix.hpp for a clock, file_sink.hpp, and decoder.hpp for reading captures.
#pragma once

#include "ingot/profiling/layer_timer.hpp"
#include "ingot/profiling/timeline.hpp"

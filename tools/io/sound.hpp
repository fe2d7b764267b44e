// WAV files as the frames of a model's input.
#pragma once

#include <optional>
#include <string_view>

#include "io/files.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

struct SoundOptions {
  std::optional<int> hop;  // from one frame to the next, in samples
  std::optional<int> sample_rate;
};

bool is_wav(std::string_view bytes);
bool has_wav_name(const fs::path& path);

// Returns all whole frames, or only the first. They are floats from -1 to 1, or PCM for a plain int16 input.
TensorData read_sound(std::string_view bytes, const PortInfo& port, const SoundOptions& options,
                      bool all_frames);

}  // namespace ingot::tool

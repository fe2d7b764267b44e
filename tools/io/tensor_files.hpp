// A model's inputs and outputs as files: NumPy's, text, raw bytes, or for an input an image or a sound.
#pragma once

#include "io/files.hpp"
#include "io/image.hpp"
#include "io/sound.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

struct ReadOptions {
  bool sequence = false;        // a file has a leading axis of steps
  bool quantize = false;        // the file of a quantized input holds floats
  bool shares_archive = false;  // one .npz file holds all the inputs, by their names
  ImageOptions image{};
  SoundOptions sound{};
};

struct InputFile {
  TensorData data;  // of the port's type
  bool is_image = false;
  Shape shape{};  // of one step, with its real lengths
  bool is_sound = false;
};

InputFile read_input(const fs::path& path, const PortInfo& bounded, const ReadOptions& options);

bool is_shared_archive(const std::vector<fs::path>& files, std::size_t inputs);

// What a file of zeros would give.
TensorData zero_input(const PortInfo& port, bool quantize);

// Of the port's type, or floats. With `real`, a file that does not say its type holds floats.
TensorData read_output(const fs::path& path, const PortInfo& port, bool sequence, bool real);

// NumPy's format if the name ends in .npy, raw bytes for .bin or .raw, and otherwise text.
FileContent output_file(const fs::path& path, const PortInfo& port, const TensorData& data, bool sequence);

// Throws an Error for a name whose extension promises a format that `output_file` does not write.
void check_output_format(const fs::path& path);

}  // namespace ingot::tool

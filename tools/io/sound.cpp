#include "io/sound.hpp"

#include <algorithm>
#include <cmath>

#include "io/decoders.hpp"
#include "messages.hpp"

namespace ingot::tool {

bool is_wav(std::string_view bytes) { return bytes.size() >= 12 && bytes.substr(8, 4) == "WAVE"; }

bool has_wav_name(const fs::path& path) { return extension_of(path) == ".wav"; }

TensorData read_sound(std::string_view bytes, const PortInfo& port, const SoundOptions& options,
                      bool all_frames) {
  const bool is_pcm = port.info.type == ElementType::int16;
  const std::size_t size = port.elements();
  if (!(is_pcm || port.info.type == ElementType::float32 || is_quantized(port.info.type)) ||
      !port.lengths.empty() || std::ranges::count(dims_of(port.info.shape), port.info.shape.elements()) == 0)
    throw Error(cat("it is sound, but ", port.subject(), ", ", describe(port.info),
                    ", is not one fixed row of float, int16 or quantized samples"));
  Sound sound = decode_wav(bytes);
  if (sound.rate != options.sample_rate.value_or(16000))
    throw Error(cat("it has ", sound.rate, " samples per second, not ", options.sample_rate.value_or(16000),
                    "; resample it, or give --sample-rate ", sound.rate, " if the model takes that"));
  const auto channels = static_cast<std::size_t>(sound.channels);
  const std::size_t length = sound.samples.size() / channels;
  if (length == 0) throw Error("it has no samples");
  if (channels > 1) note("the sound's ", channels, " channels are averaged");
  if (length < size)
    note("the sound has ", counted(length, "sample"), ", and is padded with silence to ", size);
  sound.samples.resize(std::max(length, size) * channels);

  const std::size_t hop = options.hop.value_or(size);
  const std::size_t frames = all_frames ? (std::max(length, size) - size) / hop + 1 : 1;
  if (const std::size_t used = (frames - 1) * hop + size; used < length)
    note("the sound's last ", counted(length - used, "sample"), " are left out");
  TensorData data{is_pcm ? ElementType::int16 : ElementType::float32};
  for (std::size_t i = 0; i < frames * size; ++i) {
    double mean = 0;
    for (const float one : std::span(sound.samples).subspan((i / size * hop + i % size) * channels, channels))
      mean += one / static_cast<double>(channels);
    if (!std::isfinite(mean)) throw Error("a sample is not finite");
    data.append(is_pcm ? std::clamp(std::round(mean * 32768), -32768.0, 32767.0) : mean);
  }
  return data;
}

}  // namespace ingot::tool

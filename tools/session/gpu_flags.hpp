// The flags that are for GpuAcc alone.
#pragma once

#include "io/files.hpp"
#include "messages.hpp"

namespace ingot::tool {

struct GpuFlags {
  std::size_t device = 0;
  bool half = false;
  fs::path cache_file;
  bool saves_cache_file = false;
  fs::path tuning_path;
  int tuning_level = 0;

  // As runner/hosted.hpp reads them. `usual_cache` serves where the flags name none.
  [[nodiscard]] std::vector<std::string> words(const fs::path& usual_cache) const {
    return {std::to_string(device),
            half ? "1" : "0",
            cache_file.empty() ? usual_cache : cache_file,
            !cache_file.empty() && !saves_cache_file ? "1" : "0",
            tuning_path,
            std::to_string(tuning_level)};
  }

  // Checks their files, or notes that they have no effect. `inputs` must not be overwritten.
  void check(bool uses_gpu, const std::vector<fs::path>& inputs) const {
    const std::pair<const char*, bool> flags[] = {{"--gpu-device", device != 0},
                                                  {"--fp16-turbo-mode", half},
                                                  {"--cached-network-filepath", !cache_file.empty()},
                                                  {"--save-cached-network", saves_cache_file},
                                                  {"--tuning-path", !tuning_path.empty()},
                                                  {"--tuning-level", tuning_level != 0}};
    for (const auto& [name, is_given] : flags) {
      if (is_given && !uses_gpu) note(name, " is ignored: it is for GpuAcc, which this run does not use");
    }
    if (!uses_gpu) return;
    if (saves_cache_file)
      check_writable(cache_file, inputs);
    else if (!cache_file.empty())
      read_file(cache_file);
    if (tuning_level > 0 && !tuning_path.empty()) check_writable(tuning_path, inputs);
  }
};

}  // namespace ingot::tool

// PNG, JPEG and BMP files as a model's input.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/tensor_data.hpp"

namespace ingot::tool {

// A pixel from 0 to 255 is mapped onto `range`; then `mean` is taken off, and the rest divided by
// `deviation`.
struct ImageOptions {
  std::vector<float> range;      // low and high; 0 and 255 if only the other two are given
  std::vector<float> mean;       // one, or one per channel
  std::vector<float> deviation;  // the same
  std::string fit;               // "stretch" (the default), "crop" or "exact"
  bool bgr = false;
  std::optional<float> background{};  // the grey behind transparent parts; white by default

  [[nodiscard]] bool scales() const { return !range.empty() || !mean.empty() || !deviation.empty(); }
  [[nodiscard]] bool any() const { return scales() || !fit.empty() || bgr || background; }
};

bool is_image(std::string_view bytes);

// Real values as floats, or the port's own integers where there is no scaling to apply. Throws an Error.
TensorData read_image(std::string_view bytes, const PortInfo& port, const ImageOptions& options);

}  // namespace ingot::tool

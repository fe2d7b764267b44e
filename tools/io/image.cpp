#include "io/image.hpp"

#include <algorithm>
#include <cmath>

#include "io/decoders.hpp"
#include "io/npy.hpp"
#include "io/stb.hpp"
#include "messages.hpp"

namespace ingot::tool {
namespace {

// Its mark is two letters, so the reserved bytes that follow count too.
bool is_bmp(std::string_view bytes) {
  return bytes.size() > 10 && bytes.starts_with("BM") &&
         bytes.substr(6, 4) == std::string_view("\0\0\0\0", 4);
}

struct Picture {
  int height = 0;
  int width = 0;
  int channels = 1;
  bool planar = false;
};

Picture picture_for(const PortInfo& port) {
  const Shape& shape = port.info.shape;
  const auto is_channels = [](int dim) { return dim == 1 || dim == 3 || dim == 4; };
  if (shape.rank == 2 && shape[0] > 1) return {shape[0], shape[1]};
  if (shape.rank == 3 || (shape.rank == 4 && shape[0] == 1)) {
    const int* dims = shape.dims + shape.rank - 3;
    if (is_channels(dims[2])) return {dims[0], dims[1], dims[2]};
    if (is_channels(dims[0])) return {dims[1], dims[2], dims[0], true};
  }
  throw Error(cat("it is an image, but ", port.subject(), " is ", describe(port.info),
                  ", not one image of 1, 3 or 4 channels"));
}

// The values from 0 to 255, in the input's channels. Without one for alpha, the image lies on a background.
std::vector<float> flattened(const Bitmap& bitmap, int channels, std::optional<float> background) {
  std::vector<float> values;
  values.reserve(bitmap.rgba.size() / 4 * channels);
  bool alpha_varies = false;
  for (std::size_t at = 0; at < bitmap.rgba.size(); at += 4) {
    const std::uint16_t* pixel = &bitmap.rgba[at];
    const double cover = channels == 4 ? 1 : pixel[3] / 65535.0;
    alpha_varies = alpha_varies || pixel[3] != bitmap.rgba[3];
    const int unit = bitmap.is_deep ? 1 : 257;
    const int grey = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / (256 * unit) * unit;
    for (int channel = 0; channel < channels; ++channel) {
      const double own = (channels == 1 ? grey : pixel[channel]) / 257.0;
      values.push_back(static_cast<float>(own * cover + background.value_or(255) * (1 - cover)));
    }
  }
  if (channels == 4 || !alpha_varies || background) return values;
  if (std::ranges::min(values) > 254.5F)
    throw Error("the image is white on a transparent background; --image-background 0 puts it on black");
  note("the image's transparent parts become white; --image-background chooses");
  return values;
}

std::vector<float> fitted(std::vector<float> pixels, int width, int height, const Picture& wanted,
                          const PortInfo& port, const std::string& fit) {
  if (width == wanted.width && height == wanted.height) return pixels;

  const std::string sizes =
      cat(width, "x", height, " pixels, and ", port.subject(), " takes ", wanted.width, "x", wanted.height);
  if (fit == "exact") throw Error("it has " + sizes);
  if (fit.empty()) note("the image is stretched: it has ", sizes, "; --image-fit chooses");
  const auto cropped = [&](int length, int other, int share, int other_share) {
    const std::int64_t fitting = std::max<std::int64_t>(std::int64_t{other} * share / other_share, 1);
    return fit == "crop" ? static_cast<int>(std::min<std::int64_t>(length, fitting)) : length;
  };
  const int used_width = cropped(width, height, wanted.width, wanted.height);
  const int used_height = cropped(height, width, wanted.height, wanted.width);
  const int row_values = width * wanted.channels;
  const float* corner =
      pixels.data() + (height - used_height) / 2 * row_values + (width - used_width) / 2 * wanted.channels;
  std::vector<float> resized(port.elements());
  if (used_width == wanted.width && used_height == wanted.height) {
    const int kept = used_width * wanted.channels;
    for (int row = 0; row < used_height; ++row)
      std::copy_n(corner + row * row_values, kept, resized.begin() + row * kept);
    return resized;
  }
  if (!resize_pixels(corner, used_width, used_height, row_values, resized.data(), wanted.width, wanted.height,
                     wanted.channels))
    throw Error("there is not enough memory to resize the image");
  return resized;
}

std::vector<float> decode(std::string_view bytes, const Picture& wanted, const PortInfo& port,
                          const ImageOptions& options) {
  if (!is_image(bytes)) throw Error("this is not a PNG, JPEG or BMP image");
  const Bitmap bitmap = (bytes.starts_with(jpeg_magic) ? decode_jpeg(bytes) : decode_with_stb(bytes))
                            .upright(is_bmp(bytes) ? 1 : exif_orientation(bytes));
  std::vector<float> pixels = fitted(flattened(bitmap, wanted.channels, options.background), bitmap.width,
                                     bitmap.height, wanted, port, options.fit);
  for (float& pixel : pixels) pixel = std::clamp(bitmap.is_deep ? pixel : std::round(pixel), 0.0F, 255.0F);
  return pixels;
}

std::vector<float> per_channel(std::vector<float> values, float otherwise, int channels, const char* flag) {
  const auto count = static_cast<std::size_t>(channels);
  if (values.size() > 1 && values.size() != count)
    throw Error(
        cat(flag, " gives ", values.size(), " values, but the input has ", counted(count, "channel")));
  values.resize(count, values.empty() ? otherwise : values.front());
  return values;
}

}  // namespace

bool is_image(std::string_view bytes) {
  return bytes.starts_with(png_magic) || bytes.starts_with(jpeg_magic) || is_bmp(bytes);
}

TensorData read_image(std::string_view bytes, const PortInfo& port, const ImageOptions& options) {
  const Picture picture = picture_for(port);
  if (!is_quantized(port.info.type) &&
      !detail::is_one_of(port.info.type, ElementType::float32, ElementType::uint8))
    throw Error(cat("it is an image, but ", port.subject(), " is ", numpy_type(port.info.type)));
  if (options.bgr && picture.channels < 3)
    throw Error(cat("--image-bgr: ", port.subject(), " has one channel"));
  const std::vector<float> means = per_channel(options.mean, 0, picture.channels, "--image-mean");
  const std::vector<float> deviations = per_channel(options.deviation, 1, picture.channels, "--image-std");
  const std::vector<float> pixels = decode(bytes, picture, port, options);

  const bool is_raw = !options.scales() && size_of(port.info.type) == 1;
  const double lowest = range_of(port.info.type).low;
  const Range range = !options.range.empty() ? Range{options.range[0], options.range[1]}
                      : options.scales()     ? Range{0, 255}
                      : is_raw               ? Range{lowest, lowest + 255}
                                             : Range{0, 1};
  if (!options.scales())
    note("pixels become ", range.low, " to ", range.high, " in ", port.subject(), "; --image-range chooses");

  TensorData data{is_raw ? port.info.type : ElementType::float32};
  const auto channels = static_cast<std::size_t>(picture.channels);
  const std::size_t area = pixels.size() / channels;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::size_t channel = picture.planar ? i / area : i % channels;
    const std::size_t place = picture.planar ? i % area : i / channels;
    const double pixel = pixels[place * channels + (options.bgr && channel < 3 ? 2 - channel : channel)];
    const Exact value =
        (range.low + pixel * (range.high - range.low) / 255 - means[channel]) / deviations[channel];
    data.append(is_raw ? std::round(value) : value);
  }
  return data;
}

}  // namespace ingot::tool

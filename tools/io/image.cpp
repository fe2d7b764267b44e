#include "io/image.hpp"

#include <algorithm>
#include <climits>
#include <memory>

#include "io/npy.hpp"
#include "io/stb.hpp"
#include "limits.hpp"
#include "messages.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view png_magic = "\x89PNG";
constexpr std::string_view jpeg_magic = "\xff\xd8\xff";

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

// stb fills in what a JPEG lacks, without a word. Before 2.28 it also writes past a Huffman table that is too
// long.
void check_segments(std::string_view bytes) {
  if (!bytes.starts_with(jpeg_magic)) return;
  const auto byte = [&](std::size_t at) -> std::size_t {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
  };
  constexpr std::size_t huffman_tables = 0xc4;
  constexpr std::size_t end_of_image = 0xd9;
  for (std::size_t at = 2; (at = bytes.find('\xff', at)) != std::string_view::npos;) {
    const std::size_t marker = byte(++at);
    if (marker == end_of_image) return;
    if (marker < 0xc0 || marker == 0xff || (marker >= 0xd0 && marker < end_of_image))
      continue;  // no length follows
    const std::size_t end = at + 1 + byte(at + 1) * 256 + byte(at + 2);
    for (std::size_t table = at + 3; marker == huffman_tables && table < end;) {
      std::size_t codes = 0;
      for (std::size_t length = 1; length <= 16; ++length) codes += byte(table + length);
      if (codes > 256) throw Error("the image is damaged: a Huffman table is too long");
      table += 17 + codes;
    }
    at = end;
  }
  throw Error("the image is cut short");
}

// A PNG's data may begin with empty chunks, which stb copies to a null pointer.
std::string without_empty_chunks(std::string_view bytes) {
  if (!bytes.starts_with(png_magic)) return std::string(bytes);
  constexpr std::size_t frame = 12;  // a chunk's length, name and checksum
  std::string kept(bytes.substr(0, 8));
  for (bytes.remove_prefix(kept.size()); !bytes.empty();) {
    std::size_t length = 0;
    for (const char byte : bytes.substr(0, 4)) length = length * 256 + static_cast<unsigned char>(byte);
    const std::string_view chunk = bytes.substr(0, frame + std::min(length, bytes.size()));
    if (!chunk.starts_with({"\0\0\0\0IDAT", 8})) kept += chunk;
    bytes.remove_prefix(chunk.size());
  }
  return kept;
}

std::vector<unsigned char> decode(std::string_view bytes, const Picture& wanted, const PortInfo& port,
                                  const std::string& fit) {
  if (!is_image(bytes)) throw Error("this is neither a PNG nor a JPEG image");
  if (bytes.size() > INT_MAX) throw Error("the image is too large");
  check_segments(bytes);
  int width = 0;
  int height = 0;
  stbi_info_from_memory(reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()),
                        &width, &height, nullptr);
  if (static_cast<std::uint64_t>(width) * static_cast<std::uint64_t>(height) > limits::image_pixels)
    throw Error(cat("the image has ", width, "x", height, " pixels, more than the limit of ",
                    grouped(limits::image_pixels)));
  const std::unique_ptr<unsigned char, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const unsigned char*>(bytes.data()),
                            static_cast<int>(bytes.size()), &width, &height, nullptr, wanted.channels),
      stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    throw Error(cat("the image is damaged, cut short or of a rare kind: ",
                    printable(reason == nullptr ? "" : reason)));
  }
  if (width == wanted.width && height == wanted.height) return {pixels.get(), pixels.get() + port.elements()};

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
  const int row_bytes = width * wanted.channels;
  const unsigned char* corner =
      pixels.get() + (height - used_height) / 2 * row_bytes + (width - used_width) / 2 * wanted.channels;
  std::vector<unsigned char> resized(port.elements());
  if (used_width == wanted.width && used_height == wanted.height) {
    const int kept = used_width * wanted.channels;
    for (int row = 0; row < used_height; ++row)
      std::copy_n(corner + row * row_bytes, kept, resized.begin() + row * kept);
    return resized;
  }
  if (!resize_pixels(corner, used_width, used_height, row_bytes, resized.data(), wanted.width, wanted.height,
                     wanted.channels))
    throw Error("there is not enough memory to resize the image");
  return resized;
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
  return bytes.starts_with(png_magic) || bytes.starts_with(jpeg_magic);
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
  const std::vector<unsigned char> pixels = decode(without_empty_chunks(bytes), picture, port, options.fit);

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
    data.append((range.low + pixel * (range.high - range.low) / 255 - means[channel]) / deviations[channel]);
  }
  return data;
}

}  // namespace ingot::tool

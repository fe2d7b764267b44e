#include "io/tensor_files.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>

#include "io/formats.hpp"
#include "io/npy.hpp"
#include "io/text_tensor.hpp"
#include "messages.hpp"

namespace ingot::tool {
namespace {

using detail::same_layout;
using Dims = std::vector<std::int64_t>;

Dims dims_for_numpy(const Shape& shape) { return {shape.dims, shape.dims + shape.rank}; }

bool has_image_name(const fs::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg" || extension == ".bmp";
}

TensorData with_plain_bools(TensorData data) {
  if (data.type == ElementType::boolean)
    std::ranges::replace_if(data.bytes, [](char byte) { return byte != 0; }, 1);
  return data;
}

// Floats could be a quantized tensor's real values or its steps, and so could bytes of the other sign.
bool may_convert(const Array& array, ElementType type) {
  if (!is_quantized(type)) return true;
  return !array.is_real() && !(size_of(type) == 1 && (array.type == "int8" || array.type == "uint8"));
}

// A real number is rounded to a narrower type, but every other value must stay as it is.
TensorData converted(const Array& array, ElementType type, const PortInfo& port) {
  TensorData data{type};
  const Range range = range_of(type);
  array.each_value([&](auto stored) {
    const auto value = static_cast<Exact>(stored);
    const std::size_t index = data.size();
    const bool is_storable = is_floating(type) || (value >= range.low && value <= range.high);
    data.append(is_storable ? value : 0);
    const Exact kept = data.exact_at(index);
    if (array.is_real() && is_floating(type) ? std::isfinite(kept) == std::isfinite(value) : kept == value)
      return;
    throw Error(cat("it holds ", array.type, ", and element ", index, ", which is ", std::setprecision(19),
                    value, ", does not fit the ", numpy_type(type), " that ", port.subject(), " needs"));
  });
  return data;
}

TensorData from_array(Array array, const PortInfo& port, const Wanted& wanted) {
  const ElementType type = wanted.may_say_float && array.is_real() ? ElementType::float32 : wanted.type;
  const Dims dims = dims_for_numpy(port.info.shape);
  const bool has_steps = !array.dims.empty() && array.dims.front() > 0;
  const bool fits_steps = has_steps && same_layout({array.dims.begin() + 1, array.dims.end()}, dims);
  if (wanted.steps ? fits_steps : same_layout(array.dims, dims)) {
    if (array.type == numpy_type(type)) return with_plain_bools({type, std::move(array.data)});
    if (may_convert(array, type)) return converted(array, type, port);
  }
  throw Error(cat("it holds ", array.type, "[", join(array.dims, ","), "], but ", port.subject(), " needs ",
                  numpy_type(type), "[", wanted.steps ? (dims.empty() ? "steps" : "steps,") : "",
                  join(dims, ","), "]",
                  array.is_real() && type != ElementType::float32 ? wanted.float_advice : "",
                  !wanted.steps && fits_steps && array.dims.front() > 1
                      ? "; --sequence runs one step for each along the first axis"
                      : ""));
}

TensorData from_raw(std::string_view bytes, const PortInfo& port, const Wanted& wanted) {
  const TensorInfo info{wanted.type, port.info.shape};
  if (wanted.steps ? !bytes.empty() && bytes.size() % info.bytes() == 0 : bytes.size() == info.bytes())
    return with_plain_bools({wanted.type, std::string(bytes)});
  throw Error(cat("it has ", counted(bytes.size(), "byte"), ", but ", port.subject(), ", as raw ",
                  describe(info), ", needs ", wanted.steps ? "a multiple of " : "", info.bytes(),
                  bytes.size() == port.elements() * sizeof(float) ? wanted.float_advice : ""));
}

TensorData from_numbers(const fs::path& path, std::string_view bytes, const PortInfo& port,
                        const Wanted& wanted, bool shares_archive = false) {
  const std::string extension = extension_of(path);
  const bool is_raw = has_raw_name(path) && !is_npy(bytes);
  if (!is_raw && extension != ".npy" && extension != ".npz" && !is_npy(bytes) && !detail::is_zip(bytes))
    return parse_text_tensor(path, bytes, port, wanted);
  return about(path.string(), [&] {
    return is_raw ? from_raw(bytes, port, wanted)
                  : from_array(array_in(bytes, port.name, shares_archive), port, wanted);
  });
}

TensorData quantized(const fs::path& path, const TensorData& real, const PortInfo& port) {
  TensorData data{port.info.type};
  const Range range = range_of(data.type);
  std::size_t saturated = 0;
  for (std::size_t i = 0; i < real.size(); ++i) {
    if (std::isnan(real.at(i)))
      throw Error(
          cat(path.string(), ": element ", i, " is NaN, which cannot be quantized for ", port.subject()));
    const Exact steps = port.quantization().quantize<std::int32_t>(static_cast<float>(real.at(i)));
    if (steps < range.low - 1 || steps > range.high + 1) ++saturated;
    data.append(std::clamp(steps, range.low, range.high));
  }
  if (saturated > 0) {
    const auto real_at = [&](Exact end) {
      return shortest(port.quantization().dequantize(static_cast<std::int32_t>(end)));
    };
    warn(path.string(), ": ", counted(saturated, "value"), " saturated: ", port.subject(), " holds ",
         real_at(range.low), " to ", real_at(range.high));
  }
  return data;
}

// An array says its lengths. Otherwise their one axis is as long as the file's numbers make it.
Shape real_shape(const fs::path& path, std::string_view bytes, const PortInfo& port,
                 const ReadOptions& options) {
  Shape shape = port.info.shape;
  if (port.lengths.empty() || is_image(bytes) || is_wav(bytes)) return shape;
  const bool is_raw = has_raw_name(path) && !is_npy(bytes);
  std::int64_t count = is_raw ? std::ssize(bytes) / size_of(port.info.type) : 0;
  if (!is_raw && (is_npy(bytes) || detail::is_zip(bytes))) {
    Dims dims = about(path.string(), [&] { return array_in(bytes, port.name, options.shares_archive).dims; });
    if (options.sequence && !dims.empty()) dims.erase(dims.begin());
    count = std::accumulate(dims.begin(), dims.end(), std::uint64_t{1}, std::multiplies{}) % max_elements;
    for (const PortLength& length : port.lengths) {
      if (std::ssize(dims) == shape.rank) shape.dims[length.axis] = detail::to_dimension(dims[length.axis]);
    }
    if (std::ssize(dims) == shape.rank) return shape;
  } else if (options.sequence) {
    throw Error(
        cat(path.string(), ": the length of ", port.subject(), " varies, so --sequence needs a .npy file"));
  } else if (!is_raw) {
    count = count_numbers(path, bytes, port, {port.info.type});
  }
  if (port.lengths.size() > 1)
    throw Error(cat(path.string(), ": several lengths of ", port.subject(),
                    " vary, so it needs a .npy file with ", counted(shape.rank, "dimension")));
  int& size = shape.dims[port.lengths.front().axis];
  size = detail::to_dimension(std::max<std::int64_t>(count / (shape.elements() / size), 1));
  return shape;
}

}  // namespace

InputFile read_input(const fs::path& path, const PortInfo& bounded, const ReadOptions& options) {
  const std::string bytes = read_file_of(Content::tensor, path);
  PortInfo port = bounded;
  port.info.shape = real_shape(path, bytes, bounded, options);
  const bool is_scaled = is_quantized(port.info.type);
  InputFile file{{}, (is_image(bytes) && !has_raw_name(path)) || has_image_name(path), port.info.shape};
  file.is_sound = (is_wav(bytes) && !has_raw_name(path)) || has_wav_name(path);
  if (file.is_sound) {
    file.data =
        about(path.string(), [&] { return read_sound(bytes, port, options.sound, options.sequence); });
  } else if (file.is_image) {
    file.data = about(path.string(), [&] { return read_image(bytes, port, options.image); });
  } else {
    file.data = from_numbers(path, bytes, port,
                             {.type = options.quantize && is_scaled ? ElementType::float32 : port.info.type,
                              .steps = options.sequence,
                              .float_advice = is_scaled ? "; -q quantizes floats" : ""},
                             options.shares_archive);
  }
  if (file.data.type != port.info.type) file.data = quantized(path, file.data, port);
  return file;
}

bool is_shared_archive(const std::vector<fs::path>& files, std::size_t inputs) {
  return files.size() == 1 && inputs > 1 && extension_of(files.front()) == ".npz";
}

TensorData zero_input(const PortInfo& port, bool quantize) {
  TensorData data{port.info.type};
  for (std::size_t i = 0; i < port.elements(); ++i)
    data.append(port.range.is_length() ? port.range.most : quantize ? port.zero_point : 0);
  return data;
}

TensorData read_output(const fs::path& path, const PortInfo& port, bool sequence, bool real) {
  const bool is_scaled = is_quantized(port.info.type);
  return from_numbers(path, read_file_of(Content::tensor, path), port,
                      {.type = real && is_scaled ? ElementType::float32 : port.info.type,
                       .steps = sequence,
                       .may_say_float = is_scaled,
                       .float_advice = is_scaled ? "; -l compares floats" : ""});
}

FileContent output_file(const fs::path& path, const PortInfo& port, const TensorData& data, bool sequence) {
  if (has_raw_name(path)) return {path, data.bytes};
  if (extension_of(path) != ".npy") return {path, format_text_tensor(port.name, data)};
  Array array{numpy_type(data.type), dims_for_numpy(port.info.shape), data.bytes};
  if (sequence)
    array.dims.insert(array.dims.begin(),
                      static_cast<std::int64_t>(data.size() / std::max<std::size_t>(port.elements(), 1)));
  return {path, format_npy(array)};
}

void check_output_format(const fs::path& path) {
  if (has_image_name(path) || has_wav_name(path) || extension_of(path) == ".npz")
    throw Error(
        cat(path.string(), ": an output is written as text, .npy or .bin, not as ", extension_of(path)));
}

}  // namespace ingot::tool

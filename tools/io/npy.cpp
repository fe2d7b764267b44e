#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

const std::map<std::string, std::string>& type_names() {
  static const std::map<std::string, std::string> names = {
      {"b1", "bool"},   {"i1", "int8"},    {"i2", "int16"},   {"i4", "int32"},
      {"i8", "int64"},  {"u1", "uint8"},   {"u2", "uint16"},  {"u4", "uint32"},
      {"u8", "uint64"}, {"f2", "float16"}, {"f4", "float32"}, {"f8", "float64"}};
  return names;
}

// The text from the value of `key` on, in a header such as {'descr': '<f4', 'shape': (2, 3), }.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) throw Error(cat("its .npy header has no '", key, "'"));
  return header.substr(start);
}

std::vector<std::int64_t> parse_dims(std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos)
    throw Error("its .npy header has no valid shape");
  std::vector<std::int64_t> dims;
  for (const char* at = text.data() + 1; at < text.data() + close;) {
    if (*at == ' ' || *at == ',' || *at == 'L') {
      ++at;
      continue;
    }
    const auto [next, failure] = std::from_chars(at, text.data() + close, dims.emplace_back());
    if (failure != std::errc{} || dims.back() < 0) throw Error("its .npy header has no valid shape");
    at = next;
  }
  return dims;
}

std::string from_fortran_order(const Array& array, std::size_t size) {
  std::string reordered(array.data.size(), '\0');
  for (std::size_t index = 0; index < array.data.size() / size; ++index) {
    std::size_t rest = index;
    std::size_t place = 0;
    for (const std::int64_t signed_dim : array.dims) {
      const auto dim = static_cast<std::size_t>(signed_dim);
      place = place * dim + rest % dim;
      rest /= dim;
    }
    array.data.copy(&reordered[place * size], size, index * size);
  }
  return reordered;
}

// Takes the header off the front of `bytes`.
std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(magic)) throw Error(bytes.empty() ? "the file is empty" : "this is not a .npy file");
  if (bytes.size() < 12) throw Error("the file is cut short inside its header");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3)
    throw Error(cat("it has .npy format version ", version, "; ingot reads 1 to 3"));
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i-- > 8;) length = length * 256 + static_cast<unsigned char>(bytes[i]);
  if (length > bytes.size() - start) throw Error("the file is cut short inside its header");
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return header;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

std::string numpy_type(ElementType type) {
  if (type == ElementType::boolean) return "bool";
  // NumPy has no bfloat16, so a file holds its bits.
  const bool is_unsigned =
      detail::is_one_of(detail::stored_as(type), ElementType::uint8, ElementType::bfloat16);
  return cat(is_unsigned ? "uint" : is_floating(type) ? "float" : "int", 8 * size_of(type));
}

Array parse_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  const std::string_view code = value_of(header, "descr").substr(0, 5);
  const auto type = type_names().find(
      code.size() == 5 && code.front() == code.back() ? std::string(code.substr(2, 2)) : "");
  if (type == type_names().end()) throw Error("it does not hold plain numbers");
  const auto size = static_cast<std::size_t>(type->first.back() - '0');

  Array array{type->second, parse_dims(value_of(header, "shape")), std::string(bytes)};
  std::size_t expected = size;
  for (const std::int64_t dim : array.dims) {
    if (__builtin_mul_overflow(expected, dim, &expected)) throw Error("its .npy header has no valid shape");
  }
  if (expected != bytes.size()) {
    throw Error(cat("it has ", bytes.size(), " bytes of data, but its header promises ", expected));
  }
  for (std::size_t first = 0; code[1] == '>' && first < expected; first += size) {
    std::reverse(&array.data[first], &array.data[first] + size);
  }
  if (value_of(header, "fortran_order").starts_with("True")) array.data = from_fortran_order(array, size);
  return array;
}

std::string format_npy(const Array& array) {
  const auto type =
      std::ranges::find_if(type_names(), [&](const auto& entry) { return entry.second == array.type; });
  std::string header = cat("{'descr': '", type->first.back() == '1' ? '|' : '<', type->first,
                           "', 'fortran_order': False, 'shape': (", join(array.dims),
                           array.dims.size() == 1 ? "," : "", "), }");
  header.append(63 - (10 + header.size()) % 64, ' ') += '\n';
  return cat(magic, '\x01', '\0', static_cast<char>(header.size() % 256),
             static_cast<char>(header.size() / 256), header) +
         array.data;
}

}  // namespace ingot::tool

// Reads the .safetensors format: a length, a JSON object that describes the arrays, and their bytes.
#pragma once

#include <charconv>

#include "ingot/core/byte_reader.hpp"
#include "ingot/weights/arrays.hpp"

namespace ingot::inline INGOT_ISA::detail::safetensors {

// As much of JSON as the format uses. After a mistake, `failed` is set and every list ends.
struct Json {
  std::string_view rest;
  bool failed = false;

  bool take(std::string_view mark) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (failed || !rest.starts_with(mark)) return false;
    rest.remove_prefix(mark.size());
    return true;
  }
  void expect(std::string_view mark) { failed = !take(mark); }

  void list(std::string_view open, std::string_view close, auto item) {
    expect(open);
    if (failed || take(close)) return;
    do item();
    while (take(","));
    expect(close);
  }
  void object(auto member) {
    list("{", "}", [&] {
      const std::string key = text();
      expect(":");
      member(key);
    });
  }

  std::vector<std::int64_t> sizes() {
    std::vector<std::int64_t> values;
    list("[", "]", [&] {
      take("");
      const auto [end, failure] =
          std::from_chars(rest.data(), rest.data() + rest.size(), values.emplace_back());
      failed = failure != std::errc{} || values.back() < 0;
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    });
    return values;
  }

  // Escapes other than those of a quote, a slash or a backslash stay as they are written.
  std::string text() {
    std::string value;
    for (expect("\""); !failed && !rest.empty() && rest.front() != '"'; rest.remove_prefix(1)) {
      if (rest.starts_with("\\\"") || rest.starts_with("\\\\") || rest.starts_with("\\/"))
        rest.remove_prefix(1);
      value += rest.front();
    }
    expect("\"");
    return value;
  }
};

struct Type {
  std::string_view code;
  std::string_view name;
  std::size_t size;
};
inline constexpr Type types[] = {{"BOOL", "bool", 1},   {"I8", "int8", 1},       {"U8", "uint8", 1},
                                 {"I16", "int16", 2},   {"I32", "int32", 4},     {"I64", "int64", 8},
                                 {"F16", "float16", 2}, {"BF16", "bfloat16", 2}, {"F32", "float32", 4},
                                 {"F64", "float64", 8}};

inline bool looks_like_one(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

// `unclaimed` counts down the data's bytes: arrays that shared them could fill any memory.
inline std::string read_array(Json& json, std::string_view data, std::size_t& unclaimed, FileArray& array) {
  std::string code;
  std::vector<std::int64_t> ends;
  json.object([&](const std::string& key) {
    if (key == "dtype") code = json.text();
    if (key == "shape") array.dims = json.sizes();
    if (key == "data_offsets") ends = json.sizes();
  });
  if (json.failed || ends.size() != 2 || ends[0] > ends[1]) return "its description is damaged";
  const Type* type = std::ranges::find(types, code, &Type::code);
  if (type == std::end(types)) return "its type is not supported";
  if (ends[1] > std::ssize(data)) return "the file is cut short before its end";
  array.type = type->name;
  array.data = data.substr(static_cast<std::size_t>(ends[0]), static_cast<std::size_t>(ends[1] - ends[0]));
  if (array.data.size() > unclaimed) return "it overlaps another array";
  unclaimed -= array.data.size();
  return array.check_size(type->size);
}

// `subject` becomes the name of the array at fault.
inline std::string read(std::string_view bytes, FileArrays& arrays, std::string& subject) {
  ByteReader file{std::as_bytes(std::span(bytes))};
  Json json{file.take(file.u64())};
  if (file.overrun) return "the file is cut short inside its header";
  const std::string_view data = file.take(file.left());
  std::size_t unclaimed = data.size();
  std::string failure;
  json.object([&](const std::string& name) {
    if (name == "__metadata__") {
      if (!json.take("null")) json.object([&](const std::string& /*key*/) { json.text(); });
      return;
    }
    if (json.failed) return;
    failure =
        arrays.contains(name) ? "the file holds it twice" : read_array(json, data, unclaimed, arrays[name]);
    json.failed = !failure.empty();
    if (json.failed) subject = name;
  });
  return !failure.empty() ? failure : json.failed ? "the file's header is damaged" : "";
}

}  // namespace ingot::inline INGOT_ISA::detail::safetensors

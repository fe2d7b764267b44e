// Reads the .safetensors format: a length, a JSON object that describes the arrays, and their bytes.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "ingot/host/arrays.hpp"
#include "ingot/host/byte_reader.hpp"

namespace ingot::inline INGOT_ISA::detail::safetensors {

struct Type {
  std::string_view code;
  std::string_view name;
  std::size_t size;
};
inline constexpr Type types[] = {{"BOOL", "bool", 1},   {"I8", "int8", 1},       {"U8", "uint8", 1},
                                 {"I16", "int16", 2},   {"I32", "int32", 4},     {"I64", "int64", 8},
                                 {"F16", "float16", 2}, {"BF16", "bfloat16", 2}, {"F32", "float32", 4},
                                 {"F64", "float64", 8}};

// Nothing unless it is a list of sizes.
inline std::optional<std::vector<std::int64_t>> sizes_in(const nlohmann::json& entry, const char* key) {
  const auto is_size = [](const nlohmann::json& item) {
    return item.is_number_unsigned() && item <= INT64_MAX;
  };
  if (!entry.contains(key) || !entry[key].is_array() ||
      !std::all_of(entry[key].begin(), entry[key].end(), is_size))
    return std::nullopt;
  return entry[key].get<std::vector<std::int64_t>>();
}

// `unclaimed` counts down the data's bytes: arrays that shared them could fill any memory.
inline std::string read_array(const nlohmann::json& entry, std::string_view data, std::size_t& unclaimed,
                              FileArray& array) {
  const auto dims = sizes_in(entry, "shape");
  const auto ends = sizes_in(entry, "data_offsets").value_or(std::vector<std::int64_t>{});
  if (!dims || ends.size() != 2 || ends[0] > ends[1] || !entry.contains("dtype") ||
      !entry["dtype"].is_string())
    return "its description is damaged";
  array.dims = *dims;
  const auto code = entry["dtype"].get<std::string>();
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
  const std::string_view text = file.take(file.u64());
  if (file.overrun) return "the file is cut short inside its header";
  const std::string_view data = file.take(file.left());
  std::size_t unclaimed = data.size();
  std::set<std::string> names;
  const auto note_repeats = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& key) {
    if (depth == 1 && event == nlohmann::json::parse_event_t::key &&
        !names.insert(key.get<std::string>()).second)
      subject = key.get<std::string>();
    return true;
  };
  const auto header = nlohmann::json::parse(text, note_repeats, false);
  if (!subject.empty()) return "the file holds it twice";
  if (!header.is_object()) return "the file's header is damaged";
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    subject = name;
    if (std::string failure = read_array(entry, data, unclaimed, arrays[name]); !failure.empty())
      return failure;
  }
  subject.clear();
  return "";
}

}  // namespace ingot::inline INGOT_ISA::detail::safetensors

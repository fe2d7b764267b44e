#include "emit/tuning_file.hpp"

#include <nlohmann/json.hpp>

#include "error.hpp"
#include "format.hpp"
#include "io/text.hpp"

namespace ingot::tool {
namespace {

constexpr int tuning_format_version = 1;

KernelChoice choice_in(const nlohmann::json& entry) {
  const auto name = entry.at("method").get<std::string>();
  const auto* method = std::ranges::find(method_names, name);
  if (method == std::end(method_names)) throw Error(cat("there is no method '", printable(name), "'"));
  const auto count = [&](const char* key) {
    const nlohmann::json& value = entry.at(key);
    if (!value.is_number_unsigned() || value > 64)
      throw Error(cat("'", key, "' must be a small whole number, not ", printable(value.dump())));
    return value.get<int>();
  };
  return {static_cast<KernelMethod>(method - method_names), count("rows"), count("vectors")};
}

}  // namespace

std::string format_tuning_file(const TunedLayers& tuned, std::uint64_t architecture) {
  nlohmann::ordered_json layers = nlohmann::ordered_json::object();
  for (const auto& [description, choice] : tuned.choices) {
    layers[description] = {{"method", method_names[static_cast<int>(choice.method)]},
                           {"rows", choice.rows},
                           {"vectors", choice.vectors}};
  }
  const nlohmann::ordered_json file = {{"ingot_tuning", tuning_format_version},
                                       {"architecture", cat(std::hex, architecture)},
                                       {"instruction_set", tuned.instruction_set},
                                       {"layers", layers}};
  return file.dump(2) + '\n';
}

TunedLayers parse_tuning_file(std::string_view bytes, std::uint64_t architecture) try {
  const nlohmann::json file = nlohmann::json::parse(plain_lines(bytes));
  if (file.at("ingot_tuning") != tuning_format_version) throw Error("a later release of ingot wrote it");
  if (file.at("architecture") != cat(std::hex, architecture))
    throw Error("it was measured on another model, or on other sizes of this one's inputs");
  TunedLayers tuned{file.at("instruction_set").get<std::string>(), {}};
  if (detail::Machine::named(tuned.instruction_set).family == detail::Family::small)
    throw Error(cat("'", printable(tuned.instruction_set), "' is no instruction set of x86 or NEON"));
  for (const auto& [description, entry] : file.at("layers").get_ref<const nlohmann::json::object_t&>())
    tuned.choices[description] = choice_in(entry);
  return tuned;
} catch (const nlohmann::json::exception& error) {
  throw Error(cat("it is not a file of `ingot tune`: ", printable(error.what())));
}

}  // namespace ingot::tool

#include "emit/weight_file.hpp"

#include <map>

#include "error.hpp"
#include "format.hpp"
#include "ingot/weights/format.hpp"
#include "limits.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

using detail::WeightEntry;
using detail::WeightHeader;

bool has_numbers(const ModelTensor& tensor) { return tensor.is_constant() || is_quantized(tensor.info.type); }

detail::Region append_region(std::string& file, std::string_view bytes, std::size_t alignment) {
  if (bytes.empty()) return {};
  file.resize(detail::round_up(file.size(), alignment));
  if (file.size() + bytes.size() > limits::file_bytes)
    throw Error("its weights are larger than the limit of 2 GiB");
  const detail::Region region{static_cast<std::uint32_t>(file.size()),
                              static_cast<std::uint32_t>(bytes.size())};
  file += bytes;
  return region;
}

std::string weight_file_of(const Model& model, std::uint64_t architecture, std::string_view packed) {
  const std::vector<int> order = declared_tensors(model);
  WeightHeader header{.version = detail::weight_format_version, .architecture = architecture, .packed = {}};
  detail::weight_magic.copy(header.magic, sizeof header.magic);
  for (const int id : order) header.entry_count += has_numbers(model.tensor(id)) ? 1 : 0;
  std::string file(sizeof header + header.entry_count * sizeof(WeightEntry), '\0');
  for (std::size_t place = 0, at = sizeof header; place < order.size(); ++place) {
    const ModelTensor& tensor = model.tensor(order[place]);
    if (!has_numbers(tensor)) continue;
    const std::string_view scales(reinterpret_cast<const char*>(tensor.channel_scales.data()),
                                  tensor.channel_scales.size() * sizeof(float));
    const WeightEntry entry{static_cast<std::uint32_t>(place),
                            static_cast<std::uint32_t>(tensor.info.type),
                            append_region(file, tensor.values, detail::weight_array_alignment),
                            append_region(file, scales, detail::weight_array_alignment),
                            tensor.scale,
                            tensor.zero_point};
    std::memcpy(&file[std::exchange(at, at + sizeof entry)], &entry, sizeof entry);
  }
  if (!packed.empty()) {
    packed.copy(reinterpret_cast<char*>(&header.packed_key), sizeof header.packed_key);
    header.packed = append_region(file, packed.substr(sizeof header.packed_key), weight_file_alignment);
  }
  header.file_bytes = static_cast<std::uint32_t>(file.size());
  std::memcpy(file.data(), &header, sizeof header);
  header.checksum = detail::crc32_of(std::as_bytes(std::span(file)).subspan(detail::first_summed_byte));
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

// Without what changes how a layer computes but not what its numbers mean, and is newer than the format.
Layer as_digested(Layer layer) {
  std::visit(
      [](auto& options) {
        if constexpr (requires { options.shifts; }) options.shifts = false;
        if constexpr (requires { options.rounding = InputRounding::none; })
          options.rounding = InputRounding::none;
      },
      layer);
  return std::holds_alternative<If>(layer) ? Select{} : layer;
}

bool same_numbers(const ModelTensor& a, const ModelTensor& b) {
  return a.values == b.values && a.channel_scales == b.channel_scales && a.scaling() == b.scaling();
}

}  // namespace

// Stored weight files hold this, so the text that it digests must not change.
// NOLINTNEXTLINE(misc-no-recursion): loops nest no deeper than an importer allows
std::uint64_t architecture_of(const Model& model) {
  std::map<int, std::size_t> places;
  std::string text = cat(model.inputs.size(), " inputs;");
  for (const int id : declared_tensors(model)) {
    places.emplace(id, places.size());
    text += spell(model.tensor(id).info) + (model.tensor(id).is_constant() ? " constant;" : ";");
  }
  for (const ModelNode& node : model.nodes) {
    text += spell(as_digested(node.layer), "body");
    if (const auto* loop = node.as<LoopLayer>())
      text += weight_file_of(*loop->body, architecture_of(*loop->body), {});
    for (const int input : node.inputs) text += cat(" ", places[input]);
    text += ';';
  }
  for (const Port& output : model.outputs) text += cat(" ", places[output.tensor]);
  return detail::fingerprint(text);
}

std::string format_weight_file(const Model& model, std::string_view packed) {
  return weight_file_of(model, architecture_of(model), packed);
}

void apply_weight_file(const std::string& bytes, Model& model) {
  const std::vector<int> order = declared_tensors(model);
  detail::WeightFile file;
  if (const Status status = file.open(std::as_bytes(std::span(bytes)), architecture_of(model), order.size());
      !status.ok())
    throw Error(status.reason());
  bool fits = file.header.file_bytes == bytes.size();
  std::uint32_t index = 0;
  for (std::size_t place = 0; fits && place < order.size(); ++place) {
    ModelTensor& tensor = model.tensors[order[place]];
    if (!has_numbers(tensor)) continue;
    const WeightEntry entry = index < file.header.entry_count ? file.entry(index) : WeightEntry{};
    const Quantization quantization = file.numbers(entry).quantization;
    fits = index++ < file.header.entry_count && entry.tensor == place &&
           entry.type == static_cast<std::uint32_t>(tensor.info.type) &&
           entry.values.bytes == tensor.values.size() &&
           detail::check_quantization(tensor.info.type, quantization).ok();
    tensor.values = bytes.substr(entry.values.offset, entry.values.bytes);
    tensor.channel_scales.assign(quantization.channel_scales.begin(), quantization.channel_scales.end());
    static_cast<Scaling&>(tensor) = {entry.scale, entry.zero_point};
  }
  if (!fits || index != file.header.entry_count)
    throw Error("the weight file is damaged: its entries do not fit the model");
}

bool is_weight_file_for(const std::string& bytes, const Model& model) {
  return detail::WeightFile{}
      .open(std::as_bytes(std::span(bytes)), architecture_of(model), declared_tensors(model).size())
      .ok();
}

void migrate_weight_file(const std::string& bytes, const Model& earlier, Model& model) {
  Model stored = earlier;
  apply_weight_file(bytes, stored);
  std::map<std::string, ModelTensor*> by_name;
  for (const int id : declared_tensors(model)) by_name[model.tensor(id).name] = &model.tensors[id];
  for (const int id : declared_tensors(earlier)) {
    const ModelTensor& given = stored.tensor(id);
    // What the file leaves as it was may be one of the mistakes.
    if (same_numbers(given, earlier.tensor(id))) continue;
    ModelTensor* tensor = by_name[given.name];
    if (tensor == nullptr || tensor->info.type != given.info.type ||
        tensor->values.size() != given.values.size())
      throw Error(cat("the weight file holds '", given.name,
                      "' as ingot 0.1.0 misread it; write the file again from its model"));
    tensor->values = given.values;
    tensor->channel_scales = given.channel_scales;
    static_cast<Scaling&>(*tensor) = given.scaling();
  }
}

}  // namespace ingot::tool

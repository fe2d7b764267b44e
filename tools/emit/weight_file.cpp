#include "emit/weight_file.hpp"

#include <map>

#include "error.hpp"
#include "format.hpp"
#include "ingot/weights/format.hpp"
#include "limits.hpp"
#include "model/builder.hpp"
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

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Inputs are named after their labels, which may differ between the files of one model.
std::string entry_name(const Model& model, int id) {
  const auto input = std::ranges::find(model.inputs, id, &Port::tensor);
  return input == model.inputs.end() ? model.tensor(id).name : cat("#", input - model.inputs.begin());
}

detail::WeightRole role_of(const ModelTensor& tensor) {
  using detail::WeightRole;
  return tensor.follows_shapes          ? WeightRole::follows_shapes
         : tensor.inherits_quantization ? WeightRole::inherited
                                        : WeightRole::own;
}

std::string weight_file_of(const Model& model, WeightHeader header, std::string_view packed) {
  const std::vector<int> order = declared_tensors(model);
  const std::size_t entry_size = header.version == 1 ? offsetof(WeightEntry, name) : sizeof(WeightEntry);
  detail::weight_magic.copy(header.magic, sizeof header.magic);
  for (const int id : order) header.entry_count += has_numbers(model.tensor(id)) ? 1 : 0;
  std::string file(header.size() + header.entry_count * entry_size, '\0');
  const auto append = [&](std::string_view bytes) {
    return append_region(file, bytes, detail::weight_array_alignment);
  };
  for (std::size_t place = 0, at = header.size(); place < order.size(); ++place) {
    const ModelTensor& tensor = model.tensor(order[place]);
    if (!has_numbers(tensor)) continue;
    WeightEntry entry{static_cast<std::uint32_t>(place),
                      static_cast<std::uint32_t>(tensor.info.type),
                      append(tensor.values),
                      append(bytes_of<float>(tensor.channel_scales)),
                      tensor.scale,
                      tensor.zero_point,
                      {},
                      {},
                      role_of(tensor)};
    if (header.version > 1) {
      entry.name = append(entry_name(model, order[place]) + '\0');
      entry.dims =
          append(bytes_of<int>({tensor.info.shape.dims, static_cast<std::size_t>(tensor.info.shape.rank)}));
    }
    std::memcpy(&file[std::exchange(at, at + entry_size)], &entry, entry_size);
  }
  if (!packed.empty()) {
    packed.copy(reinterpret_cast<char*>(&header.packed_key), sizeof header.packed_key);
    header.packed = append_region(file, packed.substr(sizeof header.packed_key), weight_file_alignment);
  }
  header.file_bytes = static_cast<std::uint32_t>(file.size());
  std::memcpy(file.data(), &header, header.size());
  header.checksum = detail::crc32_of(std::as_bytes(std::span(file)).subspan(detail::first_summed_byte));
  std::memcpy(file.data(), &header, header.size());
  return file;
}

// A loop's weights cannot be replaced, so they count among its options.
// NOLINTNEXTLINE(misc-no-recursion): loops nest no deeper than an importer allows
std::string loop_as_digested(const LoopLayer& loop) {
  return weight_file_of(*loop.body, {.version = 1, .architecture = architecture_of(*loop.body), .packed = {}},
                        {});
}

Status open_for(detail::WeightFile& file, const std::string& bytes, const Model& model) {
  return file.open(std::as_bytes(std::span(bytes)),
                   {architecture_of(model), source_of(model), declared_tensors(model).size()});
}

// Without what changes how a layer computes but not what its numbers mean, and is newer than the format.
Layer as_digested(Layer layer) {
  std::visit(
      [](auto& options) {
        if constexpr (requires { options.shifts; }) options.shifts = false;
        if constexpr (requires { options.weight_bits; }) options.weight_bits = 8;
        if constexpr (requires { options.tuning; }) options.tuning = {};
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
    if (const auto* loop = node.as<LoopLayer>()) text += loop_as_digested(*loop);
    for (const int input : node.inputs) text += cat(" ", places[input]);
    text += ';';
  }
  for (const Port& output : model.outputs) text += cat(" ", places[output.tensor]);
  return detail::fingerprint(text);
}

// Stored weight files hold this too.
std::uint64_t source_of(const Model& model) {
  std::set<std::string> options;  // that an importer may have taken from constants
  for (const ModelNode& node : model.nodes) {
    if (node.as<UnaryOptions>() != nullptr || node.as<LayerNormOptions>() != nullptr ||
        node.as<L2NormOptions>() != nullptr)
      options.insert(node.name + spell(node.layer));
    if (const auto* own = node.as<AttentionOptions>())
      options.insert(cat(node.name, " ", shortest(own->scale), " ", shortest(own->softcap)));
    if (Layer layer = node.layer; activation_of(layer) != nullptr)
      options.insert(cat(node.name, " ", static_cast<int>(*activation_of(layer))));
    if (const auto* loop = node.as<LoopLayer>()) options.insert(loop_as_digested(*loop));
  }
  return detail::fingerprint(cat(model.level, ";", model.source, join(model.settings), join(options)));
}

std::string format_weight_file(const Model& model, std::string_view packed) {
  // Programs that were built with release 0.1.0 read only version 1.
  return weight_file_of(model,
                        {.version = model.level == first_level ? 1 : detail::weight_format_version,
                         .architecture = architecture_of(model),
                         .packed = {},
                         .source = source_of(model),
                         .level = static_cast<std::uint32_t>(model.level)},
                        packed);
}

void apply_weight_file(const std::string& bytes, Model& model) {
  detail::WeightFile file;
  if (const Status status = open_for(file, bytes, model); !status.ok()) throw Error(status.reason());
  if (file.header.file_bytes != bytes.size())
    throw Error("the weight file is damaged: other bytes follow it");
  // Entries go by their places in the same graph, and otherwise by their names.
  const auto is_wanted = [&](detail::WeightRole role) {
    return file.is_of_same_graph || role == detail::WeightRole::own;
  };
  std::map<std::string, WeightEntry> entries;
  for (std::uint32_t index = 0; index < file.header.entry_count; ++index) {
    const WeightEntry entry = file.entry(index);
    if (is_wanted(entry.role))
      entries[file.is_of_same_graph ? cat(entry.tensor) : file.numbers(entry).name] = entry;
  }
  const auto refuse = [&](const std::string& name) {
    return Error(file.is_of_same_graph
                     ? "the weight file is damaged: its entries do not fit the model"
                     : cat("the weight file differs from the model in '", printable(name),
                           "', which its numbers or its input sizes decide; write it for this model's own"));
  };
  for (int place = -1; const int id : declared_tensors(model)) {
    ++place;
    ModelTensor& tensor = model.tensors[id];
    if (!has_numbers(tensor) || !is_wanted(role_of(tensor))) continue;
    const auto found = entries.extract(file.is_of_same_graph ? cat(place) : entry_name(model, id));
    const WeightEntry entry = found.empty() ? WeightEntry{} : found.mapped();
    const Quantization quantization = file.numbers(entry).quantization;
    if (found.empty() || entry.type != static_cast<std::uint32_t>(tensor.info.type) ||
        entry.values.bytes != tensor.values.size() ||
        !detail::check_quantization(tensor.info.type, quantization).ok())
      throw refuse(tensor.name);
    tensor.values = bytes.substr(entry.values.offset, entry.values.bytes);
    tensor.channel_scales.assign(quantization.channel_scales.begin(), quantization.channel_scales.end());
    static_cast<Scaling&>(tensor) = {entry.scale, entry.zero_point};
  }
  if (!entries.empty()) throw refuse(entries.begin()->first);
  check_numbers(model);
}

bool is_weight_file_for(const std::string& bytes, const Model& model) {
  detail::WeightFile file;
  return open_for(file, bytes, model).ok();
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
  check_numbers(model);
}

}  // namespace ingot::tool

#include "format.hpp"
#include "tflite/file.hpp"

namespace ingot::tool::tflite {
namespace {

// Returns a table's field offsets and its own bytes, which need no schema. The verifier skips the options
// that the schema lacks, so this keeps within the file by itself.
std::string bytes_of_table(std::string_view file, const void* table) {
  const auto part = [&](std::int64_t at, std::size_t size) {
    return at < 0 || at > std::ssize(file) ? std::string_view() : file.substr(at, size);
  };
  const auto number = [&]<class T>(std::int64_t at, T value) {
    part(at, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  const std::int64_t start = static_cast<const char*>(table) - file.data();
  const std::int64_t offsets = start - number(start, std::int32_t{});
  return cat(part(offsets, number(offsets, std::uint16_t{})),
             part(start + 4, std::max(number(offsets + 2, std::uint16_t{}) - 4, 0)));
}

}  // namespace

// A few integers are axes, sizes or indices, unless they are a bias.
std::string File::outline_of(int index, bool may_be_setting) const {
  if (index < 0 || graph().tensors() == nullptr ||
      static_cast<std::size_t>(index) >= graph().tensors()->size())
    return "none;";
  const wire::Tensor& stored = stored_tensor(index);
  const auto element = static_cast<Element>(stored.element());
  const std::string_view data = buffer(stored.buffer());
  if (data.empty()) return cat(index, " ", static_cast<int>(element), ";");
  const bool is_setting =
      may_be_setting && (element == Element::int32 || element == Element::int64) && data.size() <= 96;
  return cat("constant ", static_cast<int>(element), " ", join(to_vector(stored.dims())),
             is_setting ? data : "", ";");
}

std::string File::outline_of(const wire::Operator& op) const {
  const std::string name = operator_name(op);
  const bool has_weights =
      std::ranges::any_of(std::array{"CONV", "FULLY", "LSTM", "RNN", "SVDF"},
                          [&](const char* word) { return name.find(word) != std::string::npos; });
  std::string text = name + "(";
  for (const auto* list : {op.inputs(), op.outputs()}) {
    for (const int index : to_vector(list)) text += outline_of(index, !has_weights);
  }
  const std::vector<std::uint8_t> custom = to_vector(op.custom_options());
  return text.append(custom.begin(), custom.end()) +
         (op.options() == nullptr ? "" : bytes_of_table(bytes_, op.options()));
}

std::string File::outline() const {
  std::string text = cat("TFLite ", subgraph_, ";");
  for (flatbuffers::uoffset_t index = 0; index < root_->graphs()->size(); ++index) {
    const File own = at(static_cast<int>(index));
    text += cat(join(to_vector(own.graph().inputs())), ";", join(to_vector(own.graph().outputs())), ";");
    for (flatbuffers::uoffset_t i = 0;
         own.graph().operators() != nullptr && i < own.graph().operators()->size(); ++i)
      text += own.outline_of(*own.graph().operators()->Get(i));
  }
  return text;
}

}  // namespace ingot::tool::tflite

#include "tflite/context.hpp"

#include <algorithm>

#include "format.hpp"
#include "tflite/names.hpp"

namespace ingot::tool::tflite {
namespace {

ElementType element_type_of(const FileTensor& tensor) {
  if (*tensor.unsupported != '\0') throw Refusal{cat(tensor.unsupported, " is not supported")};
  if (tensor.element == Element::float32) return ElementType::float32;
  if (tensor.element == Element::int32) return ElementType::int32;
  const std::string name = element_name(static_cast<int>(tensor.element));
  if (tensor.element != Element::int8 && tensor.element != Element::uint8 &&
      tensor.element != Element::int16) {
    throw Refusal{cat(name, " tensors are not supported")};
  }
  if (tensor.scales.empty()) throw Refusal{cat(name, " tensors without a scale are not supported")};
  if (tensor.element == Element::int16) return ElementType::qsymm_s16;
  return tensor.element == Element::int8 ? ElementType::qasymm_s8 : ElementType::qasymm_u8;
}

ModelTensor weights_of(const FileTensor& tensor, int channel_axis) {
  if (tensor.element != Element::int8 || tensor.scales.empty()) return element_and_scale(tensor);
  element_type_of(tensor);
  if (std::ranges::any_of(tensor.zero_points, [](std::int64_t point) { return point != 0; })) {
    throw Refusal{"int8 weights with a zero point other than 0 are not supported"};
  }
  ModelTensor result;
  result.info.type = ElementType::qsymm_s8;
  if (tensor.scales.size() == 1)
    result.scale = tensor.scales.front();
  else if (tensor.scale_axis == channel_axis)
    result.channel_scales = tensor.scales;
  else
    throw Refusal{"the weights' scales must run along their output channels"};
  return result;
}

}  // namespace

ModelTensor element_and_scale(const FileTensor& tensor) {
  ModelTensor result;
  result.info.type = element_type_of(tensor);
  if (!is_quantized(result.info.type)) return result;
  if (tensor.scales.size() > 1) throw Refusal{"only constant weights may have a scale per channel"};
  result.scale = tensor.scales.front();
  result.zero_point = tensor.zero_points.empty() ? 0 : detail::saturate_to_int32(tensor.zero_points.front());
  return result;
}

Shape to_shape(const std::vector<int>& dims) {
  if (dims.size() > max_rank) throw Refusal{cat("more than ", max_rank, " dimensions are not supported")};
  Shape shape;
  for (const int dim : dims) shape.append(dim);
  return shape;
}

FileTensor Translation::declared(int index) const {
  const auto found = folded.find(index);
  return found != folded.end() ? found->second : file.tensor(index);
}

void Translation::claim(int index) const {
  if (computed.contains(index) || folded.contains(index) || unusable.contains(index) ||
      !file.tensor(index).data.empty()) {
    throw Error(cat("the model is damaged: tensor ", index, " gets its value twice"));
  }
}

int Translation::tensor(int index, const std::string& name, std::optional<int> channel_axis) {
  if (const auto found = computed.find(index); found != computed.end()) return found->second;
  if (const auto found = unusable.find(index); found != unusable.end()) throw found->second;
  const std::pair key(index, channel_axis.value_or(-1));
  if (const auto found = constants.find(key); found != constants.end()) return found->second;

  FileTensor source = declared(index);
  ModelTensor constant = channel_axis ? weights_of(source, *channel_axis) : element_and_scale(source);
  constant.info.shape = to_shape(source.dims);
  if (!constant.info.shape.valid()) throw Refusal{detail::invalid_shape};
  if (source.data.empty()) {
    throw Error(
        cat("the model is damaged: tensor ", index, " ('", source.name, "') is read before it has a value"));
  }
  source.check_data(static_cast<std::size_t>(size_of(constant.info.type)));
  constant.values = std::move(source.data);
  constant.name = builder.unique_name(name);
  return constants[key] = builder.add_tensor(std::move(constant));
}

Context::Context(Translation& translation, const wire::Operator& op, const std::string& name)
    : translation_(translation),
      op_(op),
      name_(translation.builder.unique_name(name)),
      inputs_(to_vector(op.inputs())),
      outputs_(to_vector(op.outputs())) {
  if (outputs_.empty()) throw Refusal{"it has no output"};
}

int Context::required_input(int position) const {
  if (!has_input(position)) throw Refusal{cat("its input ", position, " is missing")};
  return input_index(position);
}

int Context::input(int position, const char* role, std::optional<int> channel_axis) {
  return translation_.tensor(required_input(position), cat(name_, ".", role), channel_axis);
}

FileTensor Context::declared_input(int position) const {
  return translation_.declared(required_input(position));
}

std::vector<int> Context::integers(int position) const {
  const FileTensor source = declared_input(position);
  const bool is_empty = std::ranges::find(source.dims, 0) != source.dims.end();
  if (source.data.empty() && !is_empty)
    throw Refusal{cat("its input ", position, " decides a shape, so it must be a constant")};
  if (source.element == Element::int32) return elements_of<int>(source);
  if (source.element != Element::int64) throw Refusal{cat("its input ", position, " must hold integers")};
  std::vector<int> narrow;
  for (const std::int64_t value : elements_of<std::int64_t>(source))
    narrow.push_back(detail::saturate_to_int32(value));
  return narrow;
}

std::vector<ModelTensor> Context::declared_outputs() const {
  std::vector<ModelTensor> outputs;
  outputs.reserve(outputs_.size());
  for (const int index : outputs_) outputs.push_back(element_and_scale(translation_.file.tensor(index)));
  return outputs;
}

void Context::record(const std::vector<int>& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    translation_.claim(outputs_[i]);
    translation_.computed[outputs_[i]] = tensors[i];
  }
}

void Context::fold(Element element, std::vector<int> dims, std::string data) {
  translation_.claim(outputs_.front());
  FileTensor& constant = translation_.folded[outputs_.front()];
  constant.element = element;
  constant.dims = std::move(dims);
  constant.data = std::move(data);
}

}  // namespace ingot::tool::tflite

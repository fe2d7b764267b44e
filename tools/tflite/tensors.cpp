#include "tflite/tensors.hpp"

#include "tflite/names.hpp"

namespace ingot::tool::tflite {
namespace {

ElementType stored_type_of(const FileTensor& tensor) {
  if (*tensor.unsupported != '\0') throw Refusal{cat(tensor.unsupported, " is not supported")};
  using enum ElementType;
  constexpr std::pair<Element, ElementType> types[] = {
      {Element::float32, float32},  {Element::float16, float16}, {Element::bfloat16, bfloat16},
      {Element::int64, int64},      {Element::int32, int32},     {Element::int16, int16},
      {Element::int8, int8},        {Element::int4, int8},       {Element::uint8, uint8},
      {Element::boolean, boolean},  {Element::uint32, uint32},   {Element::uint64, uint64},
      {Element::complex64, float32}};  // each of its parts
  for (const auto& [element, type] : types) {
    if (element == tensor.element) return type;
  }
  throw Refusal{cat(element_name(static_cast<int>(tensor.element)), " tensors are not supported")};
}

// Its stored values, without any scale.
ModelTensor plain_constant(FileTensor& tensor) {
  require(tensor.element != Element::complex64, "it does not take complex64 constants");
  ModelTensor constant;
  constant.info = {stored_type_of(tensor), to_shape(tensor.dims)};
  require(is_valid_or_empty(constant.info.shape), detail::invalid_shape);
  if (tensor.element == Element::int4 && tensor.data.size() == (constant.info.bytes() + 1) / 2) {
    const std::string pairs = std::exchange(tensor.data, {});
    for (std::size_t i = 0; i < constant.info.bytes(); ++i)
      tensor.data += static_cast<char>(static_cast<std::int8_t>(pairs[i / 2] << (i % 2 == 0 ? 4 : 0)) >> 4);
  }
  tensor.check_data(static_cast<std::size_t>(size_of(constant.info.type)));
  constant.values = std::move(tensor.data);
  if (tensor.element == Element::boolean)
    std::ranges::replace_if(constant.values, [](char byte) { return byte != 0; }, 1);
  return constant;
}

}  // namespace

ModelTensor element_and_scale(const FileTensor& tensor) {
  using enum ElementType;
  ModelTensor result;
  const ElementType type = result.info.type = stored_type_of(tensor);
  require(tensor.element != Element::int4 || !tensor.data.empty(), "int4 activations are not supported");
  if (tensor.scales.empty() || !detail::is_one_of(type, int8, uint8, int16)) return result;
  require(tensor.scales.size() == 1, "only constant weights may have a scale per channel");
  result.scale = tensor.scales.front();
  result.zero_point = tensor.zero_points.empty() ? 0 : detail::saturate_to_int32(tensor.zero_points.front());
  result.info.type = type == int8             ? qasymm_s8
                     : type == uint8          ? qasymm_u8
                     : result.zero_point == 0 ? qsymm_s16
                                              : qasymm_s16;
  return result;
}

ModelTensor constant_from(FileTensor tensor) {
  const ModelTensor kind = element_and_scale(tensor);
  ModelTensor constant = plain_constant(tensor);
  constant.info.type = kind.info.type;
  static_cast<Scaling&>(constant) = kind.scaling();
  return constant;
}

ModelTensor weights_from(FileTensor tensor, int channel_axis) {
  const bool is_symmetric =
      std::ranges::all_of(tensor.zero_points, [](std::int64_t point) { return point == 0; });
  if (stored_type_of(tensor) != ElementType::int8 || tensor.scales.empty() ||
      (!is_symmetric && tensor.scales.size() == 1))
    return constant_from(std::move(tensor));
  require(is_symmetric, "weights with a scale per channel and a zero point other than 0 are not supported");
  require(tensor.scales.size() == 1 || tensor.scale_axis == channel_axis,
          "the weights' scales must run along their output channels");
  ModelTensor weights = plain_constant(tensor);
  weights.info.type = ElementType::qsymm_s8;
  if (tensor.scales.size() == 1)
    weights.scale = tensor.scales.front();
  else
    weights.channel_scales = tensor.scales;
  return weights;
}

std::pair<ModelTensor, ModelTensor> parts_of(FileTensor tensor) {
  const Shape shape = to_shape(tensor.dims);
  tensor.element = Element::float32;
  tensor.dims.push_back(2);
  const ModelTensor pairs = plain_constant(tensor);
  return {rearranged(pairs, shape, [](int i) { return 2 * i; }),
          rearranged(pairs, shape, [](int i) { return 2 * i + 1; })};
}

FileTensor as_signed_bytes(FileTensor tensor) {
  require(std::ranges::all_of(tensor.zero_points, [](std::int64_t point) { return point == 0; }),
          "a float layer's UINT8 weights must have the zero point 0");
  tensor.element = Element::int8;
  return tensor;
}

ModelTensor real_values_of(const FileTensor& tensor) {
  FileTensor copy = tensor;
  const ModelTensor stored = plain_constant(copy);
  const Shape& shape = stored.info.shape;
  std::vector<float> values = elements_of<float>(stored);
  const std::size_t channels = tensor.scales.size();
  if (is_integer(stored.info.type)) {
    const int axis = tensor.scale_axis;
    const bool along_axis =
        axis >= 0 && axis < shape.rank && static_cast<std::size_t>(shape[axis]) == channels;
    require(tensor.zero_points.size() == channels && (channels == 1 || along_axis),
            "its scales do not fit its input");
    const std::size_t run = channels == 1 ? 1 : detail::stride_of(shape, axis);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = tensor.scales[i / run % channels] *
                  (values[i] - static_cast<float>(tensor.zero_points[i / run % channels]));
  }
  return constant_of({ElementType::float32, shape}, values);
}

}  // namespace ingot::tool::tflite

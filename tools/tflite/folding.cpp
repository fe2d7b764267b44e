#include "tflite/folding.hpp"

#include <algorithm>
#include <cmath>

#include "format.hpp"
#include "tflite/names.hpp"

namespace ingot::tool::tflite {
namespace {

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

template <class T>
std::vector<float> dequantized(const FileTensor& constant) {
  const std::vector<T> stored = elements_of<T>(constant);
  const Shape shape = to_shape(constant.dims);
  const std::size_t channels = constant.scales.size();
  const int axis = constant.scale_axis;
  const bool along_axis = axis >= 0 && axis < shape.rank && static_cast<std::size_t>(shape[axis]) == channels;
  if (!shape.valid() || constant.zero_points.size() != channels || (channels != 1 && !along_axis)) {
    throw Refusal{"its scales do not fit its input"};
  }
  const auto run = static_cast<std::size_t>(channels == 1 ? 1 : shape.product(axis + 1, shape.rank));
  std::vector<float> values(stored.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t channel = i / run % channels;
    values[i] = constant.scales[channel] *
                (static_cast<float>(stored[i]) - static_cast<float>(constant.zero_points[channel]));
  }
  return values;
}

// A list of integers that is known now.
std::vector<int> shape_operand(const Context& context, int position, std::size_t rank) {
  const FileTensor source = context.declared_input(position);
  if (source.element != Element::int32 || source.data.empty() || source.dims.size() != rank) {
    throw Refusal{"supported only in arithmetic on shapes"};
  }
  return context.integers(position);
}

}  // namespace

void fold_dequantize(Context& context) {
  const FileTensor source = context.declared_input(0);
  if (*source.unsupported != '\0') throw Refusal{cat(source.unsupported, " is not supported")};
  std::vector<float> values;
  switch (source.element) {
    case Element::float16:
      std::ranges::transform(elements_of<std::uint16_t>(source), std::back_inserter(values), from_half);
      break;
    case Element::int8:
      values = dequantized<std::int8_t>(source);
      break;
    case Element::uint8:
      values = dequantized<std::uint8_t>(source);
      break;
    case Element::int16:
      values = dequantized<std::int16_t>(source);
      break;
    default:
      throw Refusal{cat(element_name(static_cast<int>(source.element)), " constants are not supported")};
  }
  context.fold(Element::float32, source.dims, bytes_of(values));
}

void fold_shape(Context& context) {
  const Shape shape = context.info(context.input(0)).shape;
  context.fold(Element::int32, {shape.rank}, bytes_of(std::vector(shape.dims, shape.dims + shape.rank)));
}

void fold_strided_slice(Context& context) {
  const std::vector<int> list = shape_operand(context, 0, 1);
  const auto& options = context.options<wire::StridedSlice>();
  const bool plain = options.ellipsis_mask() == 0 && options.new_axis_mask() == 0 && !options.end_is_offset();
  if (!plain || shape_operand(context, 3, 1) != std::vector{1})
    throw Refusal{"a shape can only be sliced in steps of 1"};

  const auto size = static_cast<int>(list.size());
  const auto bound = [&](int position) {
    const int index = shape_operand(context, position, 1).front();
    return std::clamp(index < 0 ? index + size : index, 0, size);
  };
  const bool shrinks = (options.shrink_mask() & 1) != 0;
  const int begin = (options.begin_mask() & 1) != 0 ? 0 : bound(1);
  const int stop = (options.end_mask() & 1) != 0 ? size : bound(2);
  const int end = shrinks ? begin + 1 : stop;
  if (begin >= end || end > size) throw Refusal{"the slice is empty"};
  context.fold(Element::int32, shrinks ? std::vector<int>{} : std::vector{end - begin},
               bytes_of(std::vector(list.begin() + begin, list.begin() + end)));
}

void fold_pack(Context& context) {
  std::vector<int> list(static_cast<std::size_t>(context.input_count()));
  for (int position = 0; int& value : list) value = shape_operand(context, position++, 0).front();
  context.fold(Element::int32, {context.input_count()}, bytes_of(list));
}

void fold_gather(Context& context) {
  const std::vector<int> list = shape_operand(context, 0, 1);
  const std::vector<int> dims = context.declared_input(1).dims;
  std::vector<int> picked = shape_operand(context, 1, dims.empty() ? 0 : 1);
  for (int& value : picked) {
    if (value < 0 || value >= std::ssize(list)) throw Refusal{"an index is outside its input"};
    value = list[static_cast<std::size_t>(value)];
  }
  context.fold(Element::int32, dims, bytes_of(picked));
}

void fold_product(Context& context) {
  int product = 1;
  for (const int factor : shape_operand(context, 0, 1)) {
    product = detail::saturate_to_int32(std::int64_t{product} * factor);
  }
  if (context.integers(1).empty()) throw Refusal{"it needs an axis"};
  const auto* options = context.optional<wire::Reduce>();
  const bool keeps_dims = options != nullptr && options->keep_dims();
  context.fold(Element::int32, keeps_dims ? std::vector{1} : std::vector<int>{},
               bytes_of(std::vector{product}));
}

void fold_concatenation(Context& context) {
  std::vector<int> list;
  for (int position = 0; position < context.input_count(); ++position) {
    std::ranges::copy(shape_operand(context, position, 1), std::back_inserter(list));
  }
  context.fold(Element::int32, {static_cast<int>(list.size())}, bytes_of(list));
}

}  // namespace ingot::tool::tflite

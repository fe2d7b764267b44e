#include "model/shorthand.hpp"

#include <cmath>
#include <numeric>

namespace ingot::tool {

int existing_axis(std::int64_t axis, int rank) {
  const int resolved = detail::resolve_axis(detail::saturate_to_int32(axis), rank);
  require(resolved >= 0, detail::axis_outside);
  return resolved;
}

Shape all_axes(int rank, int first) {
  Shape axes;
  for (int axis = first; axis < rank; ++axis) axes.append(axis);
  return axes;
}

Shape filled(int rank, int value) { return to_shape(std::vector<int>(std::max(rank, 0), value)); }

int scalar(ModelBuilder& b, float value, ElementType type) {
  return b.add_constant(constant_of({type}, std::vector{value}));
}

int zeros(ModelBuilder& b, const TensorInfo& info, const char* role) {
  require(is_valid_or_empty(info.shape), detail::invalid_shape);
  Budget::check_affordable(info.bytes());
  return b.add_constant(constant_of(info, std::vector<int>(info.shape.elements())), role);
}

int integers(ModelBuilder& b, const std::vector<std::int64_t>& values, ElementType type) {
  return b.add_constant(constant_of({type, {static_cast<int>(values.size())}}, values));
}

int unary(ModelBuilder& b, Function function, int x, float alpha, float beta) {
  return b.add(UnaryOptions{function, Clamp::none, alpha, beta}, {x});
}

int binary(ModelBuilder& b, Operation operation, int x, int y) {
  return b.add(BinaryOptions{operation}, {x, y});
}

int select(ModelBuilder& b, int condition, int x, int y) {
  return b.add(Select{}, {condition, x, y}, b[x].scaling());
}

int reduce(ModelBuilder& b, Reduction kind, int x, const Shape& axes, bool keep_dims, Scaling scaling) {
  if (axes.rank == 0) return x;
  const Layer layers[] = {MeanOptions{axes, keep_dims}, ReduceOptions<Reduction::sum>{axes, keep_dims},
                          ReduceOptions<Reduction::max>{axes, keep_dims},
                          ReduceOptions<Reduction::min>{axes, keep_dims},
                          ReduceOptions<Reduction::product>{axes, keep_dims}};
  return b.add(layers[static_cast<int>(kind)], {x}, scaling);
}

int cast(ModelBuilder& b, int x, ElementType type, Scaling scaling) {
  const auto is_it = [&](int id) { return b.type(id) == type && b[id].scaling() == scaling; };
  if (is_it(x)) return x;
  if (b[x].is_empty() && !is_quantized(type)) return zeros(b, {type, b.shape(x)});
  if (const ModelNode* earlier = b.producer_of_kind<CastOptions>(x);
      earlier != nullptr && detail::stored_as(b.type(earlier->inputs[0])) == detail::stored_as(b.type(x)))
    x = earlier->inputs[0];
  return is_it(x) ? x : b.add(CastOptions{type}, {x}, scaling);
}

int dequantize(ModelBuilder& b, int x) {
  return is_quantized(b.type(x)) ? b.add(Dequantize::options, {x}) : cast(b, x, ElementType::float32);
}

int reshape(ModelBuilder& b, int x, const Shape& shape) {
  if (b.shape(x) == shape) return x;
  if (b[x].is_empty() && is_valid_or_empty(shape) && shape.elements() == 0)
    return zeros(b, {b.type(x), shape});
  return b.add(ReshapeOptions{shape}, {x});
}

int with_rank(ModelBuilder& b, int x, int rank) {
  const Shape& shape = b.shape(x);
  return reshape(b, x, filled(rank - shape.rank, 1).then(shape, 0, shape.rank));
}

int insert_axis(ModelBuilder& b, int x, std::int64_t axis) {
  const Shape& shape = b.shape(x);
  const int place = existing_axis(axis, shape.rank + 1);
  return reshape(b, x, shape.part(0, place).then({1}, 0, 1).then(shape, place, shape.rank));
}

int remove_axes(ModelBuilder& b, int x, const Shape& axes) {
  const detail::Axes removed(axes, b.shape(x).rank);
  require(removed.valid, detail::axis_outside);
  return reshape(b, x, removed.removed(b.shape(x)));
}

int transpose(ModelBuilder& b, int x, const Shape& order) {
  return order == all_axes(b.shape(x).rank) ? x : b.add(TransposeOptions{order}, {x});
}

int to_channels_last(ModelBuilder& b, int x) {
  return transpose(b, x, detail::channels_to_last(b.shape(x).rank).order);
}

int to_channels_first(ModelBuilder& b, int x) {
  return transpose(b, x, detail::channels_to_last(b.shape(x).rank).inverse().order);
}

int broadcast(ModelBuilder& b, int x, const Shape& shape) {
  if (is_valid_or_empty(shape) && shape.elements() == 0) return zeros(b, {b.type(x), shape});
  return b.shape(x) == shape ? x : b.add(BroadcastToOptions{shape}, {x});
}

SliceOptions whole(const Shape& shape) { return {filled(shape.rank, 0), shape, filled(shape.rank, 1)}; }

void set_range(SliceOptions& options, int axis, std::int64_t start, std::int64_t stop, std::int64_t step) {
  require(step != 0, "a step is 0");
  const std::int64_t length = options.size[axis];
  step = std::clamp<std::int64_t>(step, -max_elements, max_elements);
  const auto bound = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + length : index, step > 0 ? 0 : -1,
                                    step > 0 ? length : length - 1);
  };
  const std::int64_t distance = (bound(stop) - bound(start)) * (step > 0 ? 1 : -1);
  options.begin.dims[axis] = static_cast<int>(bound(start));
  options.size.dims[axis] =
      static_cast<int>(detail::ceil_div(std::max<std::int64_t>(distance, 0), std::abs(step)));
  options.step.dims[axis] = static_cast<int>(step);
}

int slice(ModelBuilder& b, int x, SliceOptions options) {
  if (is_valid_or_empty(options.size) && options.size.elements() == 0)
    return zeros(b, {detail::stored_as(b.type(x)), options.size});
  if (options.step == filled(options.step.rank, 1)) options.step = {};
  const bool is_whole =
      options.size == b.shape(x) && options.step.rank == 0 && options.begin == filled(options.size.rank, 0);
  return is_whole ? x : b.add(options, {x});
}

int slice_axis(ModelBuilder& b, int x, int axis, int begin, int size) {
  SliceOptions options = whole(b.shape(x));
  axis = existing_axis(axis, options.size.rank);
  options.begin.dims[axis] = begin;
  options.size.dims[axis] = size;
  return slice(b, x, options);
}

int concat(ModelBuilder& b, Ids parts, int axis) {
  require(!parts.empty(), "it has no input");
  const int first = parts.front();
  std::erase_if(parts, [&](int part) { return b[part].is_empty(); });
  return parts.empty() ? first : parts.size() == 1 ? parts.front() : b.add(ConcatOptions{axis}, parts);
}

int stack(ModelBuilder& b, Ids parts, int axis) {
  for (int& part : parts) part = insert_axis(b, part, axis);
  return concat(b, parts, axis);
}

int one_hot(ModelBuilder& b, int indices, int depth, int axis, int on, int off) {
  require(depth > 0 && depth <= 1 << 24, "the depth must be from 1 to 2^24");
  const int column = insert_axis(b, indices, axis);
  Shape along = filled(b.shape(column).rank, 1);
  along.dims[existing_axis(axis, along.rank)] = depth;
  std::vector<int> places(depth);
  std::iota(places.begin(), places.end(), 0);
  return select(
      b, binary(b, Operation::equal, column, b.add_constant(constant_of({b.type(indices), along}, places))),
      on, off);
}

int range(ModelBuilder& b, int start, int limit, int step) {
  for (const int operand : {start, limit, step})
    require(scalar_value(b, operand).has_value(), "its inputs decide a shape, so each must be one constant");
  const auto in = [&]<class T>(T) {
    const auto value = [&](int id) { return elements_of<T>(b[id]).front(); };
    const double count = std::ceil((static_cast<double>(value(limit)) - static_cast<double>(value(start))) /
                                   static_cast<double>(value(step)));
    require(value(step) != 0 && count <= 1 << 24, "the range is endless or too long");
    std::vector<T> values(static_cast<std::size_t>(std::max(count, 0.0)));
    const T first = value(start);
    const T apart = value(step);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = first + static_cast<T>(i) * apart;
    return b.add_constant(constant_of({b.type(start), {static_cast<int>(values.size())}}, values));
  };
  return is_floating(b.type(start)) ? in(float{}) : in(std::int64_t{});
}

std::optional<float> scalar_value(const ModelBuilder& b, int x) {
  if (!b[x].is_constant() || b.shape(x).elements() != 1) return std::nullopt;
  return elements_of<float>(b[x]).front();
}

}  // namespace ingot::tool

// Constants, shapes, and the operators that move elements.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

Integers needed_list(Context& c, const char* name, int position) {
  std::optional<Integers> values = c.list(name, position);
  if (!values) throw Refusal{cat("it needs its ", name)};
  return *values;
}

int attribute_tensor(Context& c, const Attribute& attribute) {
  if (!attribute.tensor) throw Refusal{"its value is no tensor"};
  return c.scope.add_constant(*attribute.tensor);
}

void constant(Context& c) {
  if (const Attribute* value = c.attribute("value")) return c.give(attribute_tensor(c, *value));
  for (const std::string name : {"value_float", "value_floats", "value_int", "value_ints"}) {
    const Attribute* value = c.attribute(name);
    if (value == nullptr) continue;
    const Shape shape = name.ends_with('s')
                            ? Shape{static_cast<int>(value->floats.size() + value->integers.size())}
                            : Shape{};
    c.give(c.b.add_constant(name[6] == 'f' ? constant_of({ElementType::float32, shape}, value->floats)
                                           : constant_of({ElementType::int64, shape}, value->integers)));
  }
}

void constant_of_shape(Context& c) {
  const Attribute* value = c.attribute("value");
  c.give(broadcast(c.b, value == nullptr ? scalar(c.b, 0) : reshape(c.b, attribute_tensor(c, *value), {}),
                   to_shape(needed_list(c, "shape", 0))));
}

void shape_of(Context& c) {
  const Shape& shape = c.shape();
  SliceOptions part = whole({shape.rank});
  set_range(part, 0, c.integer("start", 0), c.integer("end", shape.rank), 1);
  c.give(integers(c.b, {shape.dims + part.begin[0], shape.dims + part.begin[0] + part.size[0]}));
}

void new_shape(Context& c) {
  Shape shape = to_shape(needed_list(c, "shape", 1));
  const bool keeps_zeros = c.integer("allowzero", 0) != 0;
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.dims[axis] = shape[axis] == 0 && !keeps_zeros ? c.shape()[axis] : shape[axis];
  c.give(reshape(c.b, c.input(), shape));
}

void flatten(Context& c) {
  const Shape& shape = c.shape();
  const int given = c.integer("axis", 1);
  const int axis = given == shape.rank ? given : existing_axis(given, shape.rank);
  c.give(reshape(c.b, c.input(), {shape.product(0, axis), shape.product(axis, shape.rank)}));
}

void squeeze(Context& c) {
  Integers ones;
  for (int axis = 0; axis < c.shape().rank; ++axis) {
    if (c.shape()[axis] == 1) ones.push_back(axis);
  }
  c.give(remove_axes(c.b, c.input(), to_shape(c.list("axes", 1).value_or(ones))));
}

void unsqueeze(Context& c) {
  const Shape list = to_shape(needed_list(c, "axes", 1));
  Shape shape = filled(c.shape().rank + list.rank, 1);
  const detail::Axes added(list, shape.rank);
  require(added.valid, detail::axis_outside);
  for (int axis = 0, next = 0; axis < shape.rank; ++axis)
    shape.dims[axis] = added.has(axis) ? 1 : c.shape()[next++];
  c.give(reshape(c.b, c.input(), shape));
}

void permute(Context& c) {
  Integers reversed;
  for (int axis = c.shape().rank; axis-- > 0;) reversed.push_back(axis);
  c.give(transpose(c.b, c.input(), to_shape(c.integers("perm", reversed))));
}

void split(Context& c) {
  const int axis = c.axis(0);
  const int length = c.shape()[axis];
  const int count = c.integer("num_outputs", c.output_count());
  require(count == c.output_count() && count > 0, "has a wrong number of outputs");
  Integers even(count, detail::ceil_div(length, count));
  even.back() = length - (count - 1) * even.front();
  const Integers sizes = c.list("split", 1).value_or(even);
  require(sizes.size() == even.size(), "has a wrong number of outputs");
  int begin = 0;
  for (int position = 0; const std::int64_t size : sizes) {
    require(size >= 0 && size <= length - begin, "the sizes do not add up to the axis");
    c.give(slice_axis(c.b, c.input(), axis, begin, static_cast<int>(size)), position++);
    begin += static_cast<int>(size);
  }
  require(begin == length, "the sizes do not add up to the axis");
}

void strided_slice(Context& c) {
  const Integers starts = needed_list(c, "starts", 1);
  const Integers ends = needed_list(c, "ends", 2);
  const std::optional<Integers> axes = c.list("axes", 3);
  const Integers steps = c.list("steps", 4).value_or(Integers(starts.size(), 1));
  require(ends.size() == starts.size() && steps.size() == starts.size() &&
              axes.value_or(starts).size() == starts.size(),
          "its lists differ in length");
  SliceOptions options = whole(c.shape());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const int axis = existing_axis(axes ? (*axes)[i] : static_cast<std::int64_t>(i), c.shape().rank);
    set_range(options, axis, std::max<std::int64_t>(starts[i], -c.shape()[axis]), ends[i], steps[i]);
  }
  c.give(slice(c.b, c.input(), options));
}

// A negative amount crops.
void pad(Context& c) {
  const Integers amounts = needed_list(c, "pads", 1);
  const int rank = c.shape().rank;
  const Shape axes = c.has_input(3) ? to_shape(needed_list(c, "axes", 3)) : all_axes(rank);
  require(std::ssize(amounts) == 2 * axes.rank, "it needs two amounts per axis");
  PadOptions options{filled(rank, 0), filled(rank, 0)};
  SliceOptions crop = whole(c.shape());
  for (int i = 0; i < axes.rank; ++i) {
    const int axis = existing_axis(axes[i], rank);
    const auto amount = [&](int place, int sign) {
      return detail::to_dimension(sign * std::int64_t{detail::saturate_to_int32(amounts[place])});
    };
    options.before.dims[axis] = amount(i, 1);
    options.after.dims[axis] = amount(axes.rank + i, 1);
    crop.begin.dims[axis] = amount(i, -1);
    crop.size.dims[axis] -= amount(i, -1) + amount(axes.rank + i, -1);
  }
  const int x = slice(c.b, c.input(), crop);
  const std::string mode = c.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const int value =
      c.has_input(2) && !c.b[c.input(2)].is_empty() ? c.input(2) : c.like(x, c.real("value", 0));
  if (options.before == filled(rank, 0) && options.after == options.before) return c.give(x);
  if (mode == "constant")
    return c.give(c.b.add(options, scalar_value(c.b, value) == 0 ? Ids{x} : Ids{x, value}));
  c.give(c.b.add(MirrorPadOptions{options.before, options.after,
                                  mode == "edge"   ? Mirror::edge
                                  : mode == "wrap" ? Mirror::wrap
                                                   : Mirror::reflect},
                 {x}));
}

void expand(Context& c) {
  Shape shape = to_shape(needed_list(c, "shape", 1));
  require(detail::broadcast_with(shape, c.shape()), "the shapes do not broadcast");
  c.give(broadcast(c.b, c.input(), shape));
}

// One known index is a slice.
void gather(Context& c) {
  const int axis = c.axis(0);
  if (c.shape(1).rank > 0 || !c.b[c.input(1)].is_constant())
    return c.give(c.b.add(GatherOptions{axis}, c.all_inputs()));
  const std::int64_t index = c.known_integer(1);
  c.give(remove_axes(c.b,
                     slice_axis(c.b, c.input(), axis,
                                detail::saturate_to_int32(index + (index < 0 ? c.shape()[axis] : 0)), 1),
                     {axis}));
}

template <Addressing How>
void scatter(Context& c) {
  static const std::map<std::string, Update> updates = {{"none", Update::replace},
                                                        {"add", Update::add},
                                                        {"mul", Update::multiply},
                                                        {"max", Update::maximum},
                                                        {"min", Update::minimum}};
  const std::string name = c.choice("reduction", {"none", "add", "mul", "max", "min"});
  c.give(c.b.add(ScatterOptions{updates.at(name), How, How == Addressing::elements ? c.axis(0) : 0},
                 c.all_inputs()));
}

void compress(Context& c) {
  const bool is_flat = c.attribute("axis") == nullptr;
  Integers picked;
  for (std::int64_t place = 0; const std::int64_t holds : elements_of<std::int64_t>(c.known(1))) {
    if (holds != 0) picked.push_back(place);
    ++place;
  }
  c.give(c.b.add(GatherOptions{is_flat ? 0 : c.axis(0)},
                 {is_flat ? reshape(c.b, c.input(), {-1}) : c.input(), integers(c.b, picked)}));
}

void hot_places(Context& c) {
  const int depth = detail::saturate_to_int32(c.known_integer(1));
  int indices = cast(c.b, c.input(), ElementType::int64);
  const int from_end = binary(c.b, Operation::add, indices,
                              c.b.add_constant(constant_of({ElementType::int64}, std::vector{depth})));
  indices = select(c.b, binary(c.b, Operation::less, indices, c.like(indices, 0)), from_end, indices);
  const int off = slice_axis(c.b, c.input(2), 0, 0, 1);
  const int on = slice_axis(c.b, c.input(2), 0, 1, 1);
  c.give(one_hot(c.b, indices, depth, c.integer("axis", -1), on, off));
}

// Column minus row, over the input's last two axes.
int diagonals(Context& c) {
  const Shape& shape = c.shape();
  require(shape.rank >= 2, "the input needs 2 dimensions or more");
  const auto places = [&](int axis) {
    const int count = shape[axis];
    if (c.b.varies(c.input(), axis)) return positions(c.b, c.b.length(c.input(), axis));
    const int limit = c.b.add_constant(constant_of({ElementType::int64}, std::vector{count}));
    return range(c.b, c.like(limit, 0), limit, c.like(limit, 1));
  };
  const int rows = insert_axis(c.b, places(shape.rank - 2), 1);
  return binary(c.b, Operation::subtract, places(shape.rank - 1), rows);
}

void triangle(Context& c) {
  const int offset = c.has_input(1) ? c.input(1) : scalar(c.b, 0, ElementType::int64);
  const int inside =
      binary(c.b, c.integer("upper", 1) != 0 ? Operation::greater_equal : Operation::less_equal, diagonals(c),
             offset);
  c.give(select(c.b, inside, c.input(), c.like(c.input(), 0)));
}

void eye(Context& c) {
  const int on_diagonal = binary(c.b, Operation::equal, diagonals(c),
                                 scalar(c.b, static_cast<float>(c.integer("k", 0)), ElementType::int64));
  const ElementType type =
      c.attribute("dtype") != nullptr ? element_type_of(c.integer("dtype")) : c.b.type(c.input());
  c.give(cast(c.b, on_diagonal, is_floating(type) ? ElementType::float32 : type));
}

template <bool ToDepth>
void blocks(Context& c) {
  const int block = c.integer("blocksize");
  int x = to_channels_last(c.b, c.input());
  if (c.choice("mode", {"DCR", "CRD"}) == "CRD") {
    require(!ToDepth && block > 0 && block < 1 << 14, "this mode is not supported");
    const Shape shape = c.b.shape(x);
    x = reshape(
        c.b, transpose(c.b, reshape(c.b, x, {shape.elements() / shape.back(), -1, block * block}), {0, 2, 1}),
        shape);
  }
  c.give(to_channels_first(c.b, c.b.add(BlockOptions<ToDepth>{block}, {x})));
}

void crop_or_pad(Context& c) {
  const Integers wanted = needed_list(c, "shape", 1);
  const Shape axes = c.attribute("axes") != nullptr ? to_shape(c.integers("axes")) : all_axes(c.shape().rank);
  require(std::ssize(wanted) == axes.rank, "it needs one size per axis");
  Integers amounts(std::size_t{2} * axes.rank);
  for (int i = 0; i < axes.rank; ++i) {
    const std::int64_t more =
        detail::to_dimension(wanted[i]) - c.shape()[existing_axis(axes[i], c.shape().rank)];
    amounts[i] = more / 2;
    amounts[axes.rank + i] = more - more / 2;
  }
  const int pads = integers(c.b, amounts);
  c.give_all(c.delegate("Pad", {c.input(), pads, -1, integers(c.b, {axes.dims, axes.dims + axes.rank})}));
}

void reverse_sequences(Context& c) {
  const int time_axis = c.integer("time_axis", 0);
  require(
      c.shape().rank >= 2 && time_axis + c.integer("batch_axis", 1) == 1 && time_axis >= 0 && time_axis <= 1,
      "time and the batch must be its first two axes");
  Shape order = all_axes(c.shape().rank);
  std::swap(order.dims[0], order.dims[time_axis]);
  c.give(transpose(c.b, reversed_sequences(c.b, transpose(c.b, c.input(), order), c.input(1)), order));
}

constexpr Translator movement[] = {
    {"CenterCropPad", crop_or_pad},
    {"Compress", compress},
    {"Concat", [](Context& c) { c.give(concat(c.b, c.all_inputs(), c.integer("axis"))); }},
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"DepthToSpace", blocks<false>},
    {"Expand", expand},
    {"EyeLike", eye},
    {"Flatten", flatten},
    {"Gather", gather},
    {"GatherElements",
     [](Context& c) { c.give(c.b.add(GatherOptions{c.axis(0), 0, Addressing::elements}, c.all_inputs())); }},
    {"GatherND",
     [](Context& c) {
       c.give(c.b.add(GatherOptions{0, c.integer("batch_dims", 0), Addressing::coordinates}, c.all_inputs()));
     }},
    {"OneHot", hot_places},
    {"Pad", pad},
    {"Range",
     [](Context& c) {
       c.ignore({"stash_type"});  // of 16-bit floats
       c.give(range(c.b, c.input(), c.input(1), c.input(2)));
     }},
    {"Reshape", new_shape},
    {"ReverseSequence", reverse_sequences},
    {"Scatter", scatter<Addressing::elements>},
    {"ScatterElements", scatter<Addressing::elements>},
    {"ScatterND", scatter<Addressing::coordinates>},
    {"Shape", shape_of},
    {"Size", [](Context& c) { c.give(reshape(c.b, integers(c.b, {c.shape().elements()}), {})); }},
    {"Slice", strided_slice},
    {"SpaceToDepth", blocks<true>},
    {"Split", split},
    {"Squeeze", squeeze},
    {"Tile",
     [](Context& c) { c.give(c.b.add(TileOptions{to_shape(needed_list(c, "repeats", 1))}, {c.input()})); }},
    {"Transpose", permute},
    {"Trilu", triangle},
    {"Unsqueeze", unsqueeze},
};

}  // namespace

std::span<const Translator> movement_translators() { return movement; }

}  // namespace ingot::tool::onnx

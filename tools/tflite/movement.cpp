// Shapes, and the operators that move elements.
#include <bit>

#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

Shape shape_input(Context& c, int position) { return to_shape(c.integers(position)); }

// The amounts before and after each axis.
std::pair<Shape, Shape> margins(Context& c, int position, int axes) {
  const std::vector<int> amounts = c.integers(position);
  require(std::ssize(amounts) == 2 * axes, "it needs two amounts per axis");
  std::pair<Shape, Shape> result;
  for (std::size_t i = 0; i < amounts.size(); ++i)
    (i % 2 == 0 ? result.first : result.second).append(amounts[i]);
  return result;
}

void new_shape(Context& c) {
  const bool from_input = c.has_input(1) && c.b.shape(c.input(1)).rank == 1;
  std::vector<int> dims = from_input ? c.integers(1) : to_vector(c.options<wire::Reshape>().dims());
  if (!from_input && dims == std::vector{0}) dims.clear();  // how old files spell a scalar
  c.emit(ReshapeOptions{to_shape(dims)}, {c.input(0)});
}

void squeeze(Context& c) {
  const Shape& shape = c.b.shape(c.input(0));
  Shape axes = to_shape(to_vector(c.option(&wire::Squeeze::axes)));
  for (int axis = 0, all = axes.rank == 0 ? shape.rank : 0; axis < all; ++axis) {
    if (shape[axis] == 1) axes.append(axis);
  }
  c.give(remove_axes(c.b, c.input(0), axes));
}

void pad(Context& c) {
  Ids inputs = {c.input(0)};
  if (c.has_input(2))
    inputs.push_back(cast(c.b, c.input(2, "value"), c.b.type(inputs[0]), c.b[inputs[0]].scaling()));
  const auto [before, after] = margins(c, 1, c.b.shape(inputs[0]).rank);
  c.emit(PadOptions{before, after}, inputs);
}

void mirror_pad(Context& c) {
  const auto [before, after] = margins(c, 1, c.b.shape(c.input(0)).rank);
  c.emit(MirrorPadOptions{before, after,
                          c.option(&wire::MirrorPad::symmetric) != 0 ? Mirror::symmetric : Mirror::reflect},
         {c.input(0)});
}

template <bool ToBatch>
void batch_blocks(Context& c) {
  const Shape block = shape_input(c, 1);
  const auto [before, after] = margins(c, 2, block.rank);
  c.emit(BatchBlockOptions<ToBatch>{block, before, after}, {c.input(0)});
}

Ids inputs_at_output_scale(Context& c) {
  const ModelTensor output = c.declared_output();
  const ConvertOptions rescale{output.info.type,
                               size_of(output.info.type) == 1 ? Rounding::in_float : Rounding::ties_away};
  Ids parts = c.all_inputs();
  for (int& part : parts) {
    if (is_quantized(c.b.type(part)) && c.b[part].scaling() != output.scaling())
      part = c.b.add(rescale, {part}, output.scaling());
  }
  return parts;
}

void concatenation(Context& c) {
  const int joined = concat(c.b, inputs_at_output_scale(c), c.option(&wire::Concatenation::axis));
  const Clamp bounds = clamp_of(c.option(&wire::Concatenation::activation));
  c.give(bounds == Clamp::none ? joined : c.b.add(UnaryOptions{.bounds = bounds}, {joined}));
}

void split(Context& c) {
  if (c.output_count() == 1) return c.give(c.input(1));
  c.emit(SplitOptions{c.integer(0), c.options<wire::Split>().count()}, {c.input(1)});
}

void split_unevenly(Context& c) {
  const int axis = existing_axis(c.integer(2), c.b.shape(c.input(0)).rank);
  const std::vector<int> sizes = c.integers(1);
  std::int64_t rest = c.b.shape(c.input(0))[axis];
  for (const int size : sizes) rest -= std::max(size, 0);
  require(rest >= 0 && (rest == 0 || std::ranges::count(sizes, -1) == 1),
          "the sizes do not add up to the axis");
  Ids parts;
  for (int begin = 0; const int size : sizes) {
    parts.push_back(slice_axis(c.b, c.input(0), axis, begin, size == -1 ? static_cast<int>(rest) : size));
    begin += c.b.shape(parts.back())[axis];
  }
  c.give_all(parts);
}

void unpack(Context& c) {
  const int axis = existing_axis(c.option(&wire::Unpack::axis), c.b.shape(c.input(0)).rank);
  require(c.b.shape(c.input(0))[axis] == c.output_count(), "has a wrong number of outputs");
  for (int i = 0; i < c.output_count(); ++i)
    c.give(remove_axes(c.b, slice_axis(c.b, c.input(0), axis, i, 1), {axis}), i);
}

void plain_slice(Context& c) {
  SliceOptions options{shape_input(c, 1), shape_input(c, 2)};
  const Shape& shape = c.b.shape(c.input(0));
  for (int axis = 0; axis < options.size.rank; ++axis) {
    if (options.size[axis] == -1)
      options.size.dims[axis] = detail::to_dimension(std::int64_t{shape[axis]} - options.begin[axis]);
  }
  c.give(slice(c.b, c.input(0), options));
}

void strided_slice(Context& c) {
  const auto& stored = c.options<wire::StridedSlice>();
  const Shape& shape = c.b.shape(c.input(0));
  const std::vector<int> begin = c.integers(1);
  const std::vector<int> end = c.integers(2);
  const std::vector<int> steps = c.integers(3);
  const auto count = static_cast<int>(begin.size());
  require(end.size() == begin.size() && steps.size() == begin.size() && count < 31,
          "its lists differ in length");
  const int named =
      count - std::popcount<unsigned>((stored.new_axis_mask() | stored.ellipsis_mask()) & ((1 << count) - 1));
  require(named <= shape.rank && std::popcount<unsigned>(stored.ellipsis_mask()) <= 1,
          "it slices more axes than its input has");

  SliceOptions options = whole(shape);
  Shape result;
  int axis = 0;
  for (int i = 0; i < count; ++i) {
    const auto has = [&](int mask) { return (mask >> i & 1) != 0; };
    if (has(stored.ellipsis_mask())) {
      result = result.then(shape, axis, axis + shape.rank - named);
      axis += shape.rank - named;
    } else if (has(stored.new_axis_mask())) {
      result.append(1);
    } else if (has(stored.shrink_mask())) {
      options.begin.dims[axis] = has(stored.begin_mask()) ? 0 : begin[i] + (begin[i] < 0 ? shape[axis] : 0);
      options.size.dims[axis++] = 1;
    } else {
      const std::int64_t far = steps[i] > 0 ? INT32_MAX : INT32_MIN;
      const std::int64_t start = has(stored.begin_mask()) ? -far : begin[i];
      std::int64_t offset =
          stored.end_is_offset() ? std::int64_t{begin[i]} + (begin[i] < 0 ? shape[axis] : 0) : 0;
      // An offset counts from where the slice really starts.
      SliceOptions rest = options;
      set_range(rest, axis, start, far, steps[i]);
      if (stored.end_is_offset() && offset != rest.begin[axis] && c.corrects()) offset = rest.begin[axis];
      set_range(options, axis, start, has(stored.end_mask()) ? far : end[i] + offset, steps[i]);
      result.append(options.size[axis++]);
    }
  }
  c.give(reshape(c.b, slice(c.b, c.input(0), options), result.then(shape, axis, shape.rank)));
}

void permute(Context& c) {
  Shape order = shape_input(c, 1);
  for (int axis = 0; axis < order.rank; ++axis) order.dims[axis] = existing_axis(order[axis], order.rank);
  c.give(transpose(c.b, c.input(0), order));
}

void embedding(Context& c) {
  FileTensor table = c.declared_input(1);
  const bool dequantizes = is_floating(c.declared_output().info.type) && table.element != Element::float32;
  const bool is_mistyped =
      dequantizes && table.element == Element::uint8 && !table.data.empty() && c.corrects();
  if (is_mistyped) table = as_signed_bytes(table);
  if (dequantizes && table.scales.size() > 1)
    return c.emit(GatherOptions{}, {c.b.add_constant(real_values_of(table)), c.input(0)});
  const int values = is_mistyped ? c.b.add_constant(constant_from(table), "table") : c.input(1, "table");
  const int rows = c.b.add(GatherOptions{}, {values, c.input(0)});
  c.give(dequantizes ? dequantize(c.b, rows) : rows);
}

void scatter(Context& c) {
  const int updates = c.input(1);
  const int empty = zeros(c.b, {c.b.type(updates), {}});
  c.emit(ScatterOptions{Update::add}, {broadcast(c.b, empty, shape_input(c, 2)), c.input(0), updates});
}

void sparse_to_dense(Context& c) {
  const int given = c.input(0);
  const int indices =
      c.b.shape(given).rank == 2 ? given : reshape(c.b, given, {c.b.shape(given).elements(), 1});
  c.emit(ScatterOptions{}, {broadcast(c.b, c.input(3), shape_input(c, 1)), indices,
                            broadcast(c.b, c.input(2), {c.b.shape(indices)[0]})});
}

void shape_of(Context& c) {
  const auto dims = dims_of(c.b.shape(c.input(0)));
  c.give(integers(c.b, {dims.begin(), dims.end()}, c.declared_output().info.type));
}

void common_shape(Context& c) {
  Shape shape = shape_input(c, 0);
  require(detail::broadcast_with(shape, shape_input(c, 1)), "the shapes do not broadcast");
  c.give(integers(c.b, {shape.dims, shape.dims + shape.rank}, c.declared_output().info.type));
}

constexpr Translator movement[] = {
    {"BATCH_TO_SPACE_ND", "to_space", batch_blocks<false>},
    {"BROADCAST_ARGS", "shape", common_shape},
    {"BROADCAST_TO", "broadcast", [](Context& c) { c.give(broadcast(c.b, c.input(0), shape_input(c, 1))); }},
    {"CONCATENATION", "concat", concatenation},
    {"DEPTH_TO_SPACE", "to_space",
     [](Context& c) { c.emit(BlockOptions<false>{c.option(&wire::DepthToSpace::block)}, {c.input(0)}); }},
    {"EMBEDDING_LOOKUP", "embedding", embedding},
    {"EXPAND_DIMS", "reshape", [](Context& c) { c.give(insert_axis(c.b, c.input(0), c.integer(1))); }},
    {"FILL", "fill", [](Context& c) { c.give(broadcast(c.b, c.input(1), shape_input(c, 0))); }},
    {"GATHER", "gather",
     [](Context& c) {
       const int batch_dims = c.option(&wire::Gather::batch_dims);
       c.emit(GatherOptions{c.option(&wire::Gather::axis),
                            batch_dims + (batch_dims < 0 ? c.b.shape(c.input(1)).rank : 0)},
              c.all_inputs());
     }},
    {"GATHER_ND", "gather", [](Context& c) { c.emit(GatherNd::options, c.all_inputs()); }},
    {"MIRROR_PAD", "pad", mirror_pad},
    {"ONE_HOT", "one_hot",
     [](Context& c) {
       c.give(
           one_hot(c.b, c.input(0), c.integer(1), c.options<wire::OneHot>().axis(), c.input(2), c.input(3)));
     }},
    {"PACK", "pack",
     [](Context& c) { c.give(stack(c.b, inputs_at_output_scale(c), c.option(&wire::Pack::axis))); }},
    {"PAD", "pad", pad},
    {"PADV2", "pad", pad},
    {"RANGE", "range", [](Context& c) { c.give(range(c.b, c.input(0), c.input(1), c.input(2))); }},
    {"RANK", "rank",
     [](Context& c) {
       c.give(scalar(c.b, static_cast<float>(c.b.shape(c.input(0)).rank), ElementType::int32));
     }},
    {"RESHAPE", "reshape", new_shape},
    {"REVERSE_V2", "reverse", [](Context& c) { c.emit(ReverseOptions{shape_input(c, 1)}, {c.input(0)}); }},
    {"SCATTER_ND", "scatter", scatter},
    {"SHAPE", "shape", shape_of},
    {"SLICE", "slice", plain_slice},
    {"SPACE_TO_BATCH_ND", "to_batch", batch_blocks<true>},
    {"SPACE_TO_DEPTH", "to_depth",
     [](Context& c) { c.emit(BlockOptions<true>{c.option(&wire::SpaceToDepth::block)}, {c.input(0)}); }},
    {"SPARSE_TO_DENSE", "scatter", sparse_to_dense},
    {"SPLIT", "split", split},
    {"SPLIT_V", "split", split_unevenly},
    {"SQUEEZE", "reshape", squeeze},
    {"STRIDED_SLICE", "slice", strided_slice},
    {"TILE", "tile", [](Context& c) { c.emit(TileOptions{shape_input(c, 1)}, {c.input(0)}); }},
    {"TRANSPOSE", "transpose", permute},
    {"UNPACK", "unpack", unpack},
    {"ZEROS_LIKE", "zeros",
     [](Context& c) {
       c.give(zeros(c.b, {detail::stored_as(c.b.type(c.input(0))), c.b.shape(c.input(0))}));
     }},
};

}  // namespace

std::span<const Translator> movement_translators() { return movement; }

}  // namespace ingot::tool::tflite

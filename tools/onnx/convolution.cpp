// Convolutions and pooling. They run channels-last, between transpositions that mostly cancel later.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

// A window's attributes. With one spatial axis there is a second, of 1, after it.
struct Geometry {
  int axes;
  Shape size, stride, dilation, before, after;
  std::string automatic;

  Geometry(Context& c, const Shape& input, const Integers& kernel)
      : axes(input.rank - 2),
        automatic(c.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {
    require(axes >= 1 && axes <= 3, "it needs 1 to 3 spatial axes");
    const Integers pads = c.integers("pads", Integers(2 * axes));
    require(std::ssize(pads) == 2 * axes, "it needs two pads per axis");
    size = listed(kernel, 1);
    stride = listed(c.integers("strides", Integers(axes, 1)), 1);
    dilation = listed(c.integers("dilations", Integers(axes, 1)), 1);
    before = listed({pads.begin(), pads.begin() + axes}, 0);
    after = listed({pads.begin() + axes, pads.end()}, 0);
  }

  [[nodiscard]] Shape listed(Integers values, int neutral) const {
    require(std::ssize(values) == axes, "a list needs one value per spatial axis");
    require(
        std::ranges::all_of(values, [&](std::int64_t value) { return value >= neutral && value <= 1 << 14; }),
        "a size, stride, dilation or pad is out of range");
    if (axes == 1) values.push_back(neutral);
    return to_shape(values);
  }
  [[nodiscard]] bool is_same() const { return automatic.starts_with("SAME"); }
  [[nodiscard]] int span(int axis) const { return (size[axis] - 1) * dilation[axis] + 1; }

  void share(int axis, std::int64_t total, bool more_after) {
    const int amount = detail::to_dimension(total);
    before.dims[axis] = more_after ? amount / 2 : amount - amount / 2;
    after.dims[axis] = amount - before[axis];
  }
  void pad_like(const ModelTensor& image) {
    for (int axis = 0; is_same() && axis < axes; ++axis) {
      require(stride[axis] == 1 || !image.lengths.contains(axis + 1),
              "auto_pad with a stride is not supported on an axis whose length varies");
      const int length = image.info.shape[axis + 1];
      share(axis, (length - 1) / stride[axis] * stride[axis] + span(axis) - length,
            automatic == "SAME_UPPER");
    }
  }

  template <class Options>
  void fill(Options& options) const {
    fill(options.stride, stride);
    fill(options.dilation, dilation);
    if constexpr (std::is_same_v<decltype(options.padding), Padding>)
      options.padding = {before[0], after[0], before[1], after[1]};
    else
      options.padding = {before[0], after[0], before[1], after[1], before[2], after[2]};
  }
  static void fill(Size2d& to, const Shape& list) { to = {list[0], list[1]}; }
  static void fill(Size3d& to, const Shape& list) { to = {list[0], list[1], list[2]}; }

  int image(ModelBuilder& b, int x) const {
    return axes == 1 ? insert_axis(b, to_channels_last(b, x), 2) : to_channels_last(b, x);
  }
  int result(ModelBuilder& b, int image) const {
    return to_channels_first(b, axes == 1 ? remove_axes(b, image, {2}) : image);
  }
};

Geometry geometry_of(Context& c, int x, int weights) {
  c.ignore({"kernel_shape"});
  const auto dims = dims_of(c.b.shape(weights));
  require(dims.size() > 2, "the weights need 3 dimensions or more");
  return {c, c.b.shape(x), {dims.begin() + 2, dims.end()}};
}

// Applies `one(image, weights)` to each group of the image's channels and of the weights' first axis.
int by_groups(ModelBuilder& b, int image, int weights, int groups, auto one) {
  const int last = b.shape(image).rank - 1;
  require(groups >= 1 && groups <= 1024 && b.shape(image).back() % groups == 0 &&
              b.shape(weights)[0] % groups == 0,
          "the groups do not fit the channels");
  const int channels = b.shape(image).back() / groups;
  const int filters = b.shape(weights)[0] / groups;
  Ids parts;
  for (int group = 0; group < groups; ++group) {
    const int own_filters = slice_axis(b, weights, 0, group * filters, filters);
    parts.push_back(one(slice_axis(b, image, last, group * channels, channels), own_filters));
  }
  return concat(b, parts, last);
}

int biased(ModelBuilder& b, int sums, int bias) {
  return bias < 0 ? sums : binary(b, Operation::add, sums, bias);
}

int convolve(Context& c, int x, int weights, int bias) {
  ModelBuilder& b = c.b;
  Geometry geometry = geometry_of(c, x, weights);
  const int image = geometry.image(b, x);
  geometry.pad_like(b[image]);
  weights = geometry.image(b, weights);
  const int groups = c.integer("group", 1);
  const auto add = [&](auto options, int input, int filters, int offsets) {
    geometry.fill(options);
    return b.add(options, offsets < 0 ? Ids{input, filters} : Ids{input, filters, offsets});
  };
  if (geometry.axes == 3) {
    const auto one = [&](int part, int filters) { return add(Conv3dOptions{}, part, filters, -1); };
    return geometry.result(b, biased(b, by_groups(b, image, weights, groups, one), bias));
  }
  const bool is_depthwise = groups > 1 && groups == b.shape(image).back() && b.shape(weights).back() == 1;
  return geometry.result(
      b, is_depthwise ? add(DepthwiseConv2dOptions{}, image, transpose(b, weights, {3, 1, 2, 0}), bias)
                      : add(Conv2dOptions{.groups = groups}, image, weights, bias));
}

void linear_convolution(Context& c) {
  const int x = dequantized(c, c.input(), 1, 1);
  const int weights = dequantized(c, c.input(3), 4, 0);
  int bias = -1;
  if (c.has_input(8)) {
    const int scale = binary(c.b, Operation::multiply, c.input(1), c.input(4));
    bias = binary(c.b, Operation::multiply, dequantize(c.b, c.input(8)), scale);
  }
  c.give(quantized(c, convolve(c, x, weights, bias), 6, 1));
}

// All groups share the one range of their input.
int dynamic_convolution(Context& c) {
  ModelBuilder& b = c.b;
  Geometry g = geometry_of(c, c.input(), c.input(1));
  require(g.axes < 3, "it has too many axes");
  const int image = g.image(b, c.input());
  g.pad_like(b[image]);
  const int groups = c.integer("group", 1);
  const int filters = g.image(b, c.input(1));
  const bool is_depthwise = groups > 1 && groups == b.shape(image).back() && b.shape(filters).back() == 1;
  const DynamicWeights weights{is_depthwise ? transpose(b, filters, {3, 1, 2, 0}) : filters, c.input(2),
                               c.optional_input(3)};
  const Shape scales = b.shape(with_rank(b, weights.scales, c.shape().rank));
  require(scales.elements() == scales[1], "its scales must run along its output channels");
  require(
      groups == 1 || is_depthwise || weights.zero_points < 0 || b.shape(weights.zero_points).elements() == 1,
      "groups need one zero point");
  const auto add = [&](auto options, const Ids& inputs) {
    g.fill(options);
    return b.add(options, inputs);
  };
  return g.result(b, dynamic_layer(c, image, weights, is_depthwise ? 3 : 0, [&](const Ids& inputs) {
                    return is_depthwise ? add(DepthwiseConv2dOptions{}, inputs)
                                        : add(Conv2dOptions{.groups = groups}, inputs);
                  }));
}

// Each output pixel's patch is a row of a matrix.
void integer_convolution(Context& c) {
  if (c.node.is_dynamic) return c.give(dynamic_convolution(c));
  ModelBuilder& b = c.b;
  Geometry g = geometry_of(c, c.input(), c.input(1));
  require(g.axes < 3 && g.size.elements() <= 1024, "it has too many axes or taps");
  int image = g.image(b, centered(c, c.input(), 2, 1));
  g.pad_like(b[image]);
  image = b.add(PadOptions{{0, g.before[0], g.before[1], 0}, {0, g.after[0], g.after[1], 0}}, {image});
  const auto one = [&](int part, int filters) {
    Ids taps;
    for (int tap = 0; tap < g.size.elements(); ++tap) {
      SliceOptions options = whole(b.shape(part));
      for (const int axis : {0, 1}) {
        const int first = detail::coordinate_of(g.size, axis, tap) * g.dilation[axis];
        set_range(options, axis + 1, first, std::max(first + options.size[axis + 1] - g.span(axis) + 1, 0),
                  g.stride[axis]);
      }
      taps.push_back(slice(b, part, options));
    }
    return b.add(MatMulOptions{.transpose_b = true},
                 {concat(b, taps, 3), reshape(b, filters, {b.shape(filters)[0], -1})});
  };
  c.give(g.result(
      b, by_groups(b, image, g.image(b, centered(c, c.input(1), 3, 0)), c.integer("group", 1), one)));
}

template <class Options>
int spread(Context& c, Geometry& g, int image) {
  const Shape extra = g.listed(c.integers("output_padding", Integers(g.axes)), 0);
  Integers wanted = c.integers("output_shape");
  require(wanted.empty() || !c.b.varies(image), "an output_shape is not supported where a length varies");
  if (std::ssize(wanted) == g.axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  Shape output = wanted.empty() ? extra : g.listed(wanted, 1);
  for (int axis = 0; axis < output.rank; ++axis) {
    const std::int64_t input = c.b.shape(image)[axis + 1];
    const std::int64_t full = g.stride[axis] * (input - 1) + extra[axis] + g.span(axis);
    if (wanted.empty())
      output.dims[axis] =
          detail::to_dimension(g.is_same() ? input * g.stride[axis] : full - g.before[axis] - g.after[axis]);
    if (!wanted.empty() || g.is_same()) g.share(axis, full - output[axis], g.automatic == "SAME_UPPER");
  }
  require(output.valid(), detail::invalid_shape);
  Options options;
  g.fill(options);
  Geometry::fill(options.output, output);
  return by_groups(c.b, image, g.image(c.b, c.input(1)), c.integer("group", 1), [&](int part, int filters) {
    Shape order = all_axes(c.b.shape(filters).rank);
    std::swap(order.dims[0], order.dims[order.rank - 1]);
    return c.b.add(options, {part, transpose(c.b, filters, order)});
  });
}

void transposed_convolution(Context& c) {
  Geometry g = geometry_of(c, c.input(), c.input(1));
  const int image = g.image(c.b, c.input());
  const int sums =
      g.axes == 3 ? spread<TransposeConv3dOptions>(c, g, image) : spread<TransposeConv2dOptions>(c, g, image);
  c.give(g.result(c.b, biased(c.b, sums, c.has_input(2) ? c.input(2) : -1)));
}

template <Pooling Kind>
int pooled(Context& c, int x, bool counts_padding) {
  Geometry g(c, c.b.shape(x), c.integers("kernel_shape"));
  const int image = g.image(c.b, x);
  g.pad_like(c.b[image]);
  const auto add = [&](auto options) {
    g.fill(options);
    Geometry::fill(options.window, g.size);
    options.rounds_up = c.integer("ceil_mode", 0) != 0;
    options.counts_padding = counts_padding;
    const int result = c.b.add(options, {image});
    // ONNX's reference counts the taps past the padding, and PyTorch, which has no dilation here, does not.
    for (int axis = 0; counts_padding && c.b.level() >= attention_level && axis < g.axes; ++axis) {
      const int reach = (c.b.shape(result)[axis + 1] - 1) * g.stride[axis] + g.span(axis);
      require(Kind != Pooling::average || g.dilation[axis] == 1 ||
                  reach <= g.before[axis] + c.b.shape(image)[axis + 1] + g.after[axis],
              "count_include_pad is ambiguous where ceil_mode takes a dilated window past the padding");
    }
    return g.result(c.b, result);
  };
  return g.axes == 3 ? add(PoolOptions<Kind, 3>{}) : add(PoolOptions<Kind, 2>{});
}

// Returns the place in the input of each element of `largest`.
int places_of_largest(Context& c, int x, const Shape& largest) {
  ModelBuilder& b = c.b;
  require(!b.varies(x), "its indices are not supported where a length varies");
  const Shape image = b.shape(x).part(2, largest.rank);
  const Shape pixels = largest.part(2, largest.rank);
  Geometry g(c, b.shape(x), c.integers("kernel_shape"));
  g.pad_like(b[g.image(b, x)]);
  const bool by_columns = c.integer("storage_order", 0) != 0;
  const int taps = g.size.elements();
  const Shape table{pixels.elements(), taps};
  require(table.valid(), detail::invalid_shape);
  Budget::check_affordable(16 * static_cast<std::size_t>(table.elements()));
  // A tap in the padding reads the nearest that is not, so that it changes neither the largest nor its first
  // place.
  std::vector<int> read(table.elements());
  std::vector<int> told(read.size());
  for (int i = 0; i < table.elements(); ++i) {
    for (int axis = 0; axis < image.rank; ++axis) {
      const detail::WindowAxis own{image[axis],    pixels[axis],     g.size[axis],
                                   g.stride[axis], g.dilation[axis], g.before[axis]};
      const int position = detail::coordinate_of(pixels, axis, i / taps);
      const int at = own.source(position, detail::clamp(detail::coordinate_of(g.size, axis, i % taps),
                                                        own.first_tap(position), own.end_tap(position) - 1));
      read[i] += at * detail::stride_of(image, axis);
      told[i] += at * (by_columns ? image.product(0, axis) : detail::stride_of(image, axis));
    }
  }
  const int planes = largest.product(0, 2);
  const int windows =
      b.add(GatherOptions{1},
            {reshape(b, x, {planes, -1}), b.add_constant(constant_of({ElementType::int32, table}, read))});
  const int tap = b.add(ArgOptions<true>{.axis = 2, .int64 = true}, {windows});
  const int entry = binary(b, Operation::add, tap, positions(b, pixels.elements(), 0, taps));
  const int within = b.add(
      GatherOptions{}, {b.add_constant(constant_of({ElementType::int64, {table.elements()}}, told)), entry});
  return reshape(
      b, binary(b, Operation::add, within, insert_axis(b, positions(b, planes, 0, image.elements()), 1)),
      largest);
}

void max_unpool(Context& c) {
  ModelBuilder& b = c.b;
  const Geometry g(c, c.shape(), c.integers("kernel_shape"));
  Shape shape = c.shape();
  for (int axis = 0; axis < g.axes; ++axis)
    shape.dims[axis + 2] = detail::to_dimension(std::int64_t{shape[axis + 2] - 1} * g.stride[axis] +
                                                g.size[axis] - g.before[axis] - g.after[axis]);
  if (c.has_input(2)) shape = to_shape(elements_of<std::int64_t>(c.known(2)));
  require(shape.valid(), detail::invalid_shape);
  const int empty = broadcast(b, c.like(c.input(), 0), {shape.elements()});
  const int places = reshape(b, c.input(1), {-1});
  c.give(reshape(
      b,
      b.add(ScatterOptions{Update::replace, Addressing::axis}, {empty, places, reshape(b, c.input(), {-1})}),
      shape));
}

// A pixel is the sum of the columns' elements that cover it, so each round gathers one more of those.
void columns_to_image(Context& c) {
  ModelBuilder& b = c.b;
  const Shape image = to_shape(elements_of<std::int64_t>(c.known(1)));
  const Shape block = to_shape(elements_of<std::int64_t>(c.known(2)));
  const Shape strides = to_shape(c.integers("strides", Integers(image.rank, 1)));
  const Shape dilations = to_shape(c.integers("dilations", Integers(image.rank, 1)));
  const Integers pads = c.integers("pads", Integers(std::size_t{2} * image.rank));
  require(c.shape().rank == 3 && image.valid() && block.valid() && block.rank == image.rank &&
              strides.rank == image.rank && dilations.rank == image.rank &&
              std::ssize(pads) == 2 * image.rank,
          "its lists need one value per spatial axis");
  std::vector<detail::WindowAxis> axes;
  Shape places;
  for (int axis = 0; axis < image.rank; ++axis) {
    detail::WindowAxis& own =
        axes.emplace_back(detail::WindowAxis{image[axis], 1, block[axis], strides[axis], dilations[axis]});
    const Status status = own.place(detail::saturate_to_int32(pads[axis]),
                                    detail::saturate_to_int32(pads[image.rank + axis]), false);
    require(status.ok(), status.reason());
    places.append(own.output);
  }
  require(places.valid() && places.elements() == c.shape()[2] && c.shape()[1] % block.elements() == 0,
          "its input does not fit the image and the blocks");
  const int count = block.elements() * places.elements();
  Budget::check_affordable(std::size_t{32} * image.elements() + std::size_t{4} * count);
  std::vector<std::vector<int>> rounds;
  std::vector<std::size_t> covers(image.elements());
  for (int i = 0; i < count; ++i) {
    int pixel = 0;
    for (int axis = 0; axis < image.rank && pixel >= 0; ++axis) {
      const int at = axes[axis].source(detail::coordinate_of(places, axis, i % places.elements()),
                                       detail::coordinate_of(block, axis, i / places.elements()));
      pixel = axes[axis].inside(at) ? pixel * image[axis] + at : -1;
    }
    if (pixel < 0) continue;
    if (covers[pixel] == rounds.size()) rounds.emplace_back(image.elements(), count);
    rounds[covers[pixel]++][pixel] = i;
  }
  require(!rounds.empty(), "no block covers the image");
  const int rows = b.add(PadOptions{{0, 0, 0}, {0, 1, 0}},
                         {to_channels_last(b, reshape(b, c.input(), {c.shape()[0], -1, count}))});
  int sum = -1;
  for (const std::vector<int>& round : rounds) {
    const int term =
        b.add(GatherOptions{1}, {rows, b.add_constant(constant_of({ElementType::int32, image}, round))});
    sum = sum < 0 ? term : binary(b, Operation::add, sum, term);
  }
  c.give(to_channels_first(b, sum));
}

void max_pool(Context& c) {
  c.ignore({"storage_order"});  // of the second output
  const ElementType type = c.b.type(c.input());
  const int x =
      size_of(type) > 1
          ? c.input()
          : cast(c.b, c.input(), type == ElementType::uint8 ? ElementType::qasymm_u8 : ElementType::qasymm_s8,
                 {1, 0});
  const int largest = cast(c.b, pooled<Pooling::max>(c, x, false), type);
  c.give(largest);
  if (c.has_output(1)) c.give(places_of_largest(c, c.input(), c.b.shape(largest)), 1);
}

void lp_pool(Context& c) {
  require(c.integer("ceil_mode", 0) == 0, "ceil_mode is not supported");
  const auto p = static_cast<float>(c.integer("p", 2));
  const int powers = binary(c.b, Operation::power, unary(c.b, Function::abs, c.input()), scalar(c.b, p));
  const int mean = pooled<Pooling::average>(c, powers, true);
  const int sum = binary(c.b, Operation::multiply, mean,
                         scalar(c.b, static_cast<float>(to_shape(c.integers("kernel_shape")).elements())));
  c.give(binary(c.b, Operation::power, sum, scalar(c.b, 1 / p)));
}

constexpr Translator convolutions[] = {
    {"AveragePool",
     [](Context& c) {
       c.give(pooled<Pooling::average>(c, c.input(), c.integer("count_include_pad", 0) != 0));
     }},
    {"Col2Im", columns_to_image},
    {"Conv",
     [](Context& c) { c.give(convolve(c, c.input(), c.input(1), c.has_input(2) ? c.input(2) : -1)); }},
    {"ConvInteger", integer_convolution},
    {"ConvTranspose", transposed_convolution},
    {"LpPool", lp_pool},
    {"MaxPool", max_pool},
    {"MaxUnpool", max_unpool},
    {"QLinearConv", linear_convolution},
};

}  // namespace

std::span<const Translator> convolution_translators() { return convolutions; }

}  // namespace ingot::tool::onnx

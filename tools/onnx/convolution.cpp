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
  void pad_like(const Shape& image) {
    for (int axis = 0; is_same() && axis < axes; ++axis)
      share(axis, (image[axis + 1] - 1) / stride[axis] * stride[axis] + span(axis) - image[axis + 1],
            automatic == "SAME_UPPER");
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
  geometry.pad_like(b.shape(image));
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

// Each output pixel's patch is a row of a matrix.
void integer_convolution(Context& c) {
  ModelBuilder& b = c.b;
  Geometry g = geometry_of(c, c.input(), c.input(1));
  require(g.axes < 3 && g.size.elements() <= 1024, "it has too many axes or taps");
  int image = g.image(b, centered(c, c.input(), 2, 1));
  g.pad_like(b.shape(image));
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
  g.pad_like(c.b.shape(image));
  const auto add = [&](auto options) {
    g.fill(options);
    Geometry::fill(options.window, g.size);
    options.rounds_up = c.integer("ceil_mode", 0) != 0;
    options.counts_padding = counts_padding;
    return g.result(c.b, c.b.add(options, {image}));
  };
  return g.axes == 3 ? add(PoolOptions<Kind, 3>{}) : add(PoolOptions<Kind, 2>{});
}

void max_pool(Context& c) {
  c.ignore({"storage_order"});  // of the second output
  const ElementType type = c.b.type(c.input());
  const int x =
      size_of(type) > 1
          ? c.input()
          : cast(c.b, c.input(), type == ElementType::uint8 ? ElementType::qasymm_u8 : ElementType::qasymm_s8,
                 {1, 0});
  c.give(cast(c.b, pooled<Pooling::max>(c, x, false), type));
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
    {"Conv",
     [](Context& c) { c.give(convolve(c, c.input(), c.input(1), c.has_input(2) ? c.input(2) : -1)); }},
    {"ConvInteger", integer_convolution},
    {"ConvTranspose", transposed_convolution},
    {"LpPool", lp_pool},
    {"MaxPool", max_pool},
    {"QLinearConv", linear_convolution},
};

}  // namespace

std::span<const Translator> convolution_translators() { return convolutions; }

}  // namespace ingot::tool::onnx

// The operators whose data chooses what they read: GridSample and NonMaxSuppression.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {

namespace {

// It finds the neighbours of all points with vector arithmetic, and gathers each neighbour's channels as one
// row.
class GridSampler {
 public:
  explicit GridSampler(Context& c)
      : b_(&c.b),
        mode_(c.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})),
        padding_(c.choice("padding_mode", {"zeros", "border", "reflection"})),
        aligns_corners_(c.integer("align_corners", 0) != 0) {}

  int sample(int x, int grid) {
    ModelBuilder& b = *b_;
    const Shape& shape = b.shape(x);
    const Shape points = b.shape(grid).part(0, std::max(b.shape(grid).rank - 1, 0));
    const int axes = shape.rank - 2;
    require(axes >= 1 && axes <= 3 && points.rank == axes + 1 && points[0] == shape[0] &&
                b.shape(grid).back() == axes,
            "its grid does not fit its input");
    const ElementType type = b.type(x);
    int image = to_channels_last(b, dequantize(b, x));
    Shape border = filled(shape.rank, 1);
    border.dims[0] = border.dims[axes + 1] = 0;
    if (padding_ == "zeros") image = b.add(PadOptions{border, border}, {image});
    const Shape pixels = b.shape(image).part(0, axes + 1);
    require(pixels.elements() <= 1 << 24, "an input of more than 2^24 pixels is not supported");

    const int coordinates = reshape(b, grid, {shape[0], -1, axes});
    std::vector<Tap> taps = {
        {reshape(b, positions(b, shape[0], 0, pixels.product(1, axes + 1), ElementType::float32), {-1, 1, 1}),
         -1}};
    for (int axis = 0; axis < axes; ++axis) {
      const int own = slice_axis(b, coordinates, 2, axes - 1 - axis, 1);
      taps = crossed(taps, taps_along(own, shape[axis + 2]), detail::stride_of(pixels, axis + 1));
    }
    const int rows = reshape(b, image, {-1, shape[1]});
    int sum = -1;
    for (const Tap& tap : taps) {
      const int picked =
          b.add(GatherOptions{}, {rows, remove_axes(b, cast(b, tap.place, ElementType::int32), {2})});
      const int term = tap.weight < 0 ? picked : binary(b, Operation::multiply, picked, tap.weight);
      sum = sum < 0 ? term : binary(b, Operation::add, sum, term);
    }
    return cast(b, to_channels_first(b, reshape(b, sum, points.then(shape, 1, 2))), type);
  }

 private:
  struct Tap {
    int place;
    int weight;  // or -1
  };

  int line(int x, float slope, float offset) { return unary(*b_, Function::linear, x, slope, offset); }

  std::vector<Tap> crossed(const std::vector<Tap>& outer, const std::vector<Tap>& inner, int stride) {
    std::vector<Tap> all;
    for (const Tap& one : outer) {
      for (const Tap& other : inner) {
        const int place =
            binary(*b_, Operation::add, line(other.place, static_cast<float>(stride), 0), one.place);
        all.push_back({place, one.weight < 0 ? other.weight
                                             : binary(*b_, Operation::multiply, one.weight, other.weight)});
      }
    }
    return all;
  }

  // Brings a whole coordinate into the image, or onto its border of zeros.
  int inside(int place, int size) {
    const auto last = static_cast<float>(size - 1);
    if (padding_ == "zeros") return unary(*b_, Function::clip, line(place, 1, 1), 0, last + 2);
    if (padding_ == "reflection" && size > 1) {
      const float edge = aligns_corners_ ? 0 : -0.5F;
      const float period = 2 * (last - 2 * edge);
      const int from_edge = line(place, 1, -edge);
      const int periods = line(unary(*b_, Function::round, line(from_edge, 1 / period, 0)), period, 0);
      place = line(unary(*b_, Function::abs, binary(*b_, Operation::subtract, from_edge, periods)), 1, edge);
    }
    return unary(*b_, Function::clip, place, 0, last);
  }

  int cubic_weight(int distance, bool is_near) {
    constexpr float a = -0.75F;
    const auto times_distance = [&](int x) { return binary(*b_, Operation::multiply, x, distance); };
    const int inner = is_near ? times_distance(line(distance, a + 2, -(a + 3)))
                              : line(times_distance(line(distance, a, -5 * a)), 1, 8 * a);
    return line(times_distance(inner), 1, is_near ? 1 : -4 * a);
  }

  std::vector<Tap> taps_along(int coordinate, int size) {
    const float half = static_cast<float>(size - (aligns_corners_ ? 1 : 0)) / 2;
    const int x = line(line(coordinate, 1, 1), half, aligns_corners_ ? 0 : -0.5F);
    if (mode_ == "nearest") return {{inside(unary(*b_, Function::round, x), size), -1}};
    // On a whole coordinate either neighbour will do for the one below.
    const int below = unary(*b_, Function::round, line(x, 1, -0.5F));
    const int rest = binary(*b_, Operation::subtract, x, below);
    const bool is_cubic = mode_.ends_with("cubic");
    std::vector<Tap> taps;
    for (int tap = is_cubic ? -1 : 0; tap <= (is_cubic ? 2 : 1); ++tap) {
      const auto offset = static_cast<float>(tap);
      const int distance = tap <= 0 ? line(rest, 1, -offset) : line(rest, -1, offset);
      const int weight = is_cubic ? cubic_weight(distance, tap == 0 || tap == 1) : line(distance, -1, 1);
      taps.push_back({inside(line(below, 1, offset), size), weight});
    }
    return taps;
  }

  ModelBuilder* b_;
  std::string mode_;
  std::string padding_;
  bool aligns_corners_;
};

void suppress(Context& c) {
  ModelBuilder& b = c.b;
  const auto setting = [&](int position, float otherwise, ElementType type) {
    return c.has_input(position) && !b[c.input(position)].is_empty() ? reshape(b, c.input(position), {})
                                                                     : scalar(b, otherwise, type);
  };
  const int most = setting(2, 0, ElementType::int64);
  const int overlap = setting(3, 0, ElementType::float32);
  const int least_score = setting(4, -INFINITY, ElementType::float32);
  const auto boxes = static_cast<float>(c.shape(1).back());
  const SuppressionOptions options{
      static_cast<int>(std::clamp(scalar_value(b, most).value_or(boxes), 1.0F, std::max(boxes, 1.0F))),
      c.integer("center_point_box", 0) != 0};
  if (b[most].is_constant()) b.settle(most);
  const Ids picks = b.add_all(options, {c.input(), c.input(1), most, overlap, least_score});
  const int capacity = b.shape(picks[0])[0];
  c.give(with_length(b, picks[0], 0,
                     b.symbols.add({Symbol::Kind::counted, b.scope(), 0, capacity, capacity, picks[1]})));
}

constexpr Translator samplers[] = {
    {"GridSample", [](Context& c) { c.give(GridSampler(c).sample(c.input(), c.input(1))); }},
    {"NonMaxSuppression", suppress},
};

}  // namespace

std::span<const Translator> sampling_translators() { return samplers; }

}  // namespace ingot::tool::onnx

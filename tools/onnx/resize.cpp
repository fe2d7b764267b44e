// Resize and Upsample. The forms that the resize layers lack are weighted sums of gathers, an axis at a time.
#include <cmath>

#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

// For each output position of one axis, the inputs that it reads and their weights.
using Taps = std::vector<std::map<int, float>>;

class Sampler {
 public:
  explicit Sampler(Context& c)
      : mode_(c.choice("mode", {"nearest", "linear", "bilinear", "cubic"})),
        coordinates_(c.choice(
            "coordinate_transformation_mode",
            {c.opset() < 11 ? "asymmetric" : "half_pixel", "asymmetric", "half_pixel", "half_pixel_symmetric",
             "pytorch_half_pixel", "tf_half_pixel_for_nn", "align_corners"})),
        rounding_(c.choice("nearest_mode", {c.opset() < 11 ? "floor" : "round_prefer_floor", "floor", "ceil",
                                            "round_prefer_floor", "round_prefer_ceil"})),
        cubic_(c.real("cubic_coeff_a", -0.75F)),
        excludes_outside_(c.integer("exclude_outside", 0) != 0),
        rounds_up_(c.opset() < 11 && c.corrects()),
        antialiases_(c.integer("antialias", 0) != 0) {
    c.ignore({"extrapolation_value"});  // of tf_crop_and_resize
    require(!antialiases_ || !is_nearest(), "antialiasing needs a linear or a cubic mode");
  }

  [[nodiscard]] bool is_nearest() const { return mode_ == "nearest"; }

  [[nodiscard]] bool antialiases() const { return antialiases_; }

  [[nodiscard]] Taps taps(int input, int output, float scale) const {
    Taps all(output);
    // Antialiasing stretches the filter over as many inputs as one output replaces.
    const float narrowing = antialiases_ ? std::min(scale, 1.0F) : 1;
    const auto reach = static_cast<int>(std::ceil(2 / narrowing));
    for (int position = 0; auto& own : all) {
      const float x = std::clamp(source(input, output, scale, static_cast<float>(position++)), -2.0F,
                                 static_cast<float>(input + 1));
      const auto below = static_cast<int>(std::floor(x));
      if (is_nearest()) {
        own[std::clamp(below + (rounds_up(x - std::floor(x), scale) ? 1 : 0), 0, input - 1)] = 1;
        continue;
      }
      float total = 0;
      for (int at = below + 1 - reach; at <= below + reach; ++at) {
        const float share = excludes_outside_ && (at < 0 || at >= input)
                                ? 0
                                : weight(std::abs(x - static_cast<float>(at)) * narrowing);
        if (share != 0) own[std::clamp(at, 0, input - 1)] += share;
        total += share;
      }
      for (auto& [at, share] : own) share /= total;
    }
    return all;
  }

 private:
  [[nodiscard]] float source(int input, int output, float scale, float position) const {
    const auto length = static_cast<float>(input);
    const float centre = (position + 0.5F) / scale - 0.5F;
    if (coordinates_ == "half_pixel") return centre;
    if (coordinates_ == "half_pixel_symmetric")
      return centre + length / 2 * (1 - static_cast<float>(output) / (length * scale));
    if (coordinates_ == "pytorch_half_pixel") return output > 1 ? centre : 0;
    if (coordinates_ == "tf_half_pixel_for_nn") return centre + 0.5F;
    if (coordinates_ == "asymmetric") return position / scale;
    // For align_corners, ONNX's own code does not round the output's length, and ONNX Runtime does.
    require(std::abs(length * scale - static_cast<float>(output)) < 1e-3F,
            "align_corners is ambiguous with a scale that gives no whole size");
    return output > 1 ? position * (length - 1) / static_cast<float>(output - 1) : 0;
  }
  [[nodiscard]] bool rounds_up(float rest, float scale) const {
    // Before opset 11 there is no choice, and an axis that shrinks rounds up.
    if (rounds_up_ && scale < 1) return rest > 0;
    return rounding_ == "ceil"                ? rest > 0
           : rounding_ == "round_prefer_ceil" ? rest >= 0.5F
                                              : rounding_ != "floor" && rest > 0.5F;
  }
  [[nodiscard]] float weight(float distance) const {
    if (mode_ != "cubic") return std::max(1 - distance, 0.0F);
    if (distance <= 1) return ((cubic_ + 2) * distance - (cubic_ + 3)) * distance * distance + 1;
    return distance < 2 ? cubic_ * (((distance - 5) * distance + 8) * distance - 4) : 0;
  }

  std::string mode_;
  std::string coordinates_;
  std::string rounding_;
  float cubic_;
  bool excludes_outside_;
  bool rounds_up_;  // where it shrinks, before opset 11
  bool antialiases_;
};

// Whether a resize layer reads what `taps` says.
template <Interpolation Kind>
bool agrees(const ResizeOptions<Kind>& options, int input, const Taps& taps) {
  const auto output = static_cast<int>(taps.size());
  for (int position = 0; position < output; ++position) {
    std::map<int, float> rest = taps[position];
    if constexpr (Kind == Interpolation::nearest) {
      rest[options.nearest(input, output, position)] -= 1;
    } else {
      const auto between = detail::Between<float>::at(options, input, output, position);
      for (const int side : {0, 1}) rest[between.places[side]] -= between.weights[side];
    }
    if (std::ranges::any_of(rest, [](const auto& tap) { return std::abs(tap.second) > 2e-5F; })) return false;
  }
  return true;
}

template <Interpolation Kind>
std::optional<int> with_layer(ModelBuilder& b, int x, const std::vector<Taps>& taps) {
  const Shape& shape = b.shape(x);
  for (const int form : {0, 1, 2}) {
    const ResizeOptions<Kind> options{
        {static_cast<int>(taps[2].size()), static_cast<int>(taps[3].size())}, form == 1, form == 2};
    if (agrees(options, shape[2], taps[2]) && agrees(options, shape[3], taps[3]))
      return to_channels_first(b, b.add(options, {to_channels_last(b, x)}));
  }
  return std::nullopt;
}

int resample_axis(ModelBuilder& b, int x, int axis, Taps taps, bool is_nearest) {
  int sum = -1;
  while (!std::ranges::all_of(taps, &Taps::value_type::empty)) {
    Integers places;
    std::vector<float> weights;
    for (auto& own : taps) {
      places.push_back(own.empty() ? 0 : own.begin()->first);
      weights.push_back(own.empty() ? 0 : own.extract(own.begin()).mapped());
    }
    const int picked = b.add(GatherOptions{axis}, {x, integers(b, places, ElementType::int32)});
    if (is_nearest) return picked;
    const int shares =
        b.add_constant(constant_of({ElementType::float32, {static_cast<int>(weights.size())}}, weights));
    const int term = binary(b, Operation::multiply, picked, along_axis(b, shares, axis, b.shape(x).rank));
    sum = sum < 0 ? term : binary(b, Operation::add, sum, term);
  }
  require(sum >= 0, "it reads nothing");
  return sum;
}

void resize(Context& c) {
  const Sampler sampler(c);
  const std::string policy = c.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const Shape& shape = c.shape();
  const Shape axes = c.attribute("axes") != nullptr ? to_shape(c.integers("axes")) : all_axes(shape.rank);
  const bool has_sizes = c.has_input(3) && !c.known(3).is_empty();
  const Attribute* old_scales = c.attribute("scales");
  const std::vector<float> given = old_scales != nullptr ? old_scales->floats
                                                         : elements_of<float>(c.known(has_sizes        ? 3
                                                                                      : c.opset() < 11 ? 1
                                                                                                       : 2));
  require(std::ssize(given) == axes.rank && shape.valid(), "it needs one scale or size per axis");
  std::vector<float> ratios = given;
  for (int i = 0; i < axes.rank; ++i)
    ratios[i] /= static_cast<float>(shape[existing_axis(axes[i], shape.rank)]);
  const bool keeps_aspect = has_sizes && policy != "stretch" && axes.rank > 0;
  const float common = !keeps_aspect            ? 0
                       : policy == "not_larger" ? std::ranges::min(ratios)
                                                : std::ranges::max(ratios);
  std::vector<Taps> taps(shape.rank);
  for (int i = 0; i < axes.rank; ++i) {
    const int axis = existing_axis(axes[i], shape.rank);
    const auto length = static_cast<float>(shape[axis]);
    const float output = keeps_aspect ? std::floor(length * common + 0.5F)
                         : has_sizes  ? given[i]
                                      : std::floor(length * given[i]);
    require(output >= 1 && output <= 1 << 20, "an output size is out of range");
    if (const float scale = keeps_aspect ? common : has_sizes ? output / length : given[i]; scale != 1)
      taps[axis] = sampler.taps(shape[axis], static_cast<int>(output), scale);
  }
  int x = c.input();
  require(!c.b.varies(x) || (taps[0].empty() && !has_sizes), "a batch whose length varies must keep it");
  if (shape.rank == 4 && taps[0].empty() && taps[1].empty() && !taps[2].empty() && !taps[3].empty()) {
    const auto result = sampler.is_nearest() ? with_layer<Interpolation::nearest>(c.b, x, taps)
                                             : with_layer<Interpolation::bilinear>(c.b, x, taps);
    if (result) return c.give(*result);
  }
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (taps[axis].empty()) continue;
    // With many taps it pays to gather rows, and not single elements.
    const int along = sampler.antialiases() && axis > 0 && axis + 1 == shape.rank ? axis - 1 : axis;
    Shape order = all_axes(shape.rank);
    std::swap(order.dims[axis], order.dims[along]);
    x = transpose(c.b, resample_axis(c.b, transpose(c.b, x, order), along, taps[axis], sampler.is_nearest()),
                  order);
  }
  c.give(x);
}

constexpr Translator resizers[] = {{"Resize", resize}, {"Upsample", resize}};

}  // namespace

std::span<const Translator> resize_translators() { return resizers; }

}  // namespace ingot::tool::onnx

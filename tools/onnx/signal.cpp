// Fourier transforms, windows and mel filters.
#include <cmath>

#include "model/fourier.hpp"
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

int known_length(Context& c, int position) {
  const std::int64_t length = c.known_integer(position);
  require(length >= 1 && length <= 1 << 20, cat("its input ", position, " must be from 1 to 2^20"));
  return static_cast<int>(length);
}

// The last axis of `x` is 1 for real values, or 2. The one before it is transformed.
int transformed(ModelBuilder& b, int x, int length, bool inverse, bool one_sided) {
  const int last = b.shape(x).rank - 1;
  const bool is_real = b.shape(x).back() == 1;
  require(is_real || b.shape(x).back() == 2, "its last axis must be 1 or 2");
  require(!one_sided || is_real != inverse,
          "a one-sided transform takes real values, and its inverse complex ones");
  if (!one_sided) return complex_transform(b, padded_or_cut(b, x, last, 2), length, inverse);
  return inverse ? insert_axis(b, inverse_real_transform(b, x, length), -1)
                 : real_transform(b, remove_axes(b, x, {last}), length);
}

void fourier(Context& c) {
  const int rank = c.shape().rank;
  const int axis = existing_axis(c.opset() < 20   ? c.integer("axis", 1)
                                 : c.has_input(2) ? c.known_integer(2)
                                                  : -2,
                                 rank);
  require(axis < rank - 1, "the last axis holds the parts of a number, and cannot be transformed");
  const bool inverse = c.integer("inverse", 0) != 0;
  const bool one_sided = c.integer("onesided", 0) != 0;
  const int given = c.shape()[axis];
  const int length = c.has_input(1) ? known_length(c, 1) : inverse && one_sided ? 2 * (given - 1) : given;
  Shape order = all_axes(rank);
  std::swap(order.dims[axis], order.dims[rank - 2]);
  c.give(
      transpose(c.b, transformed(c.b, transpose(c.b, c.input(), order), length, inverse, one_sided), order));
}

void short_time_fourier(Context& c) {
  ModelBuilder& b = c.b;
  const int signal = c.shape().rank == 2 ? insert_axis(b, c.input(), -1) : c.input();
  const Shape shape = b.shape(signal);
  require(shape.rank == 3, "its signal must be [batch, samples, 1 or 2]");
  const int step = known_length(c, 1);
  const int length = c.has_input(3) ? known_length(c, 3) : c.has_input(2) ? c.shape(2).elements() : shape[1];
  require(length <= shape[1], "its frame is longer than its signal");
  require(!c.has_input(2) || c.shape(2) == Shape{length}, "its window is not as long as its frame");
  // Frames are gathered in the largest blocks that they share.
  const int frames = (shape[1] - length) / step + 1;
  const int block = std::gcd(step, length);
  const Shape picks{frames, length / block};
  require(picks.valid(), detail::invalid_shape);
  Budget::check_affordable(TensorInfo{ElementType::int32, picks}.bytes());
  std::vector<std::int64_t> places(picks.elements());
  for (int i = 0; i < picks.elements(); ++i) places[i] = i / picks[1] * (step / block) + i % picks[1];
  const int blocks =
      reshape(b, slice_axis(b, signal, 1, 0, shape[1] / block * block), {shape[0], -1, block * shape[2]});
  int x = reshape(b, b.add(GatherOptions{1}, {blocks, integers(b, places, ElementType::int32)}),
                  {shape[0], frames, length, shape[2]});
  if (c.has_input(2)) x = binary(b, Operation::multiply, x, reshape(b, c.input(2), {length, 1}));
  c.give(transformed(b, x, length, false, c.integer("onesided", 1) != 0));
}

void give_table(Context& c, const Shape& shape, const std::vector<float>& values) {
  const int element = c.integer("output_datatype", float_element);
  require(element == float_element, "only float results are supported");
  c.give(c.b.add_constant(constant_of({ElementType::float32, shape}, values)));
}

void cosine_window(Context& c, double constant, double first, double second) {
  const int size = known_length(c, 0);
  const int period = c.integer("periodic", 1) != 0 ? size : size - 1;
  std::vector<float> values(size);
  for (int i = 0; i < size; ++i) {
    const double angle = 2 * detail::pi * i / period;
    values[i] = static_cast<float>(constant - first * std::cos(angle) + second * std::cos(2 * angle));
  }
  give_table(c, {size}, values);
}

void hamming_window(Context& c) {
  if (c.opset() < 29) return cosine_window(c, 25.0 / 46, 21.0 / 46, 0);
  cosine_window(c, c.real("alpha", 0.54F), c.real("beta", 0.46F), 0);
}

// Each band is a triangle between whole bins, whose corners lie evenly on the mel scale.
void mel_weights(Context& c) {
  const int length = known_length(c, 1);
  const Shape shape{length / 2 + 1, known_length(c, 0)};
  require(shape.valid(), detail::invalid_shape);
  Budget::check_affordable(TensorInfo{ElementType::float32, shape}.bytes());
  const auto rate = static_cast<double>(c.known_integer(2));
  const auto mel_at = [&](int position) {
    const std::optional<float> hertz = scalar_value(c.b, c.input(position));
    if (!hertz || !(*hertz >= 0 && std::floor((length + 1) * *hertz / rate) < shape[0]))
      throw Refusal{"its edges must be constants from 0 to half the sample rate"};
    return 2595 * std::log10(1 + *hertz / 700.0);
  };
  const double low = mel_at(3);
  const double high = mel_at(4);
  require(rate > 0 && low <= high, "its sample rate must be positive, and its edges in order");
  const auto corner = [&](int index) {
    const double hertz = 700 * (std::pow(10, (low + (high - low) * index / (shape[1] + 2)) / 2595) - 1);
    return std::clamp(static_cast<int>((length + 1) * hertz / rate), 0, shape[0] - 1);
  };
  std::vector<float> weights(shape.elements());
  for (int band = 0; band < shape[1]; ++band) {
    const int peak = corner(band + 1);
    for (int bin = corner(band); bin <= corner(band + 2); ++bin) {
      const int foot = corner(bin < peak ? band : band + 2);
      weights[bin * shape[1] + band] =
          bin == peak ? 1 : static_cast<float>(bin - foot) / static_cast<float>(peak - foot);
    }
  }
  give_table(c, shape, weights);
}

constexpr Translator signals[] = {
    {"BlackmanWindow", [](Context& c) { cosine_window(c, 0.42, 0.5, 0.08); }},
    {"DFT", fourier},
    {"HammingWindow", hamming_window},
    {"HannWindow", [](Context& c) { cosine_window(c, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", mel_weights},
    {"STFT", short_time_fourier},
};

}  // namespace

std::span<const Translator> signal_translators() { return signals; }

}  // namespace ingot::tool::onnx

#include "model/fourier.hpp"

#include <cmath>

#include "model/shorthand.hpp"

namespace ingot::tool {
namespace {

// A length with a prime factor above 5 becomes a matrix. `weight(output, input, turn)` gives its entries,
// where `turn(k, t)` is the factor of value t in bin k.
int transform_by_matrix(ModelBuilder& b, int x, int outputs, int length, auto weight) {
  require(length <= 4096, "a length above 4,096 must be a product of 2, 3 and 5, and for real values even");
  const Shape shape{outputs, b.shape(x).back()};
  Budget::check_affordable(TensorInfo{ElementType::float32, shape}.bytes());
  const auto turn = [&](int k, int t) { return detail::Transform{length}.twiddle<double>(k * t % length); };
  std::vector<float> weights(shape.elements());
  for (int i = 0; float& own : weights) {
    own = static_cast<float>(weight(i / shape[1], i % shape[1], turn));
    ++i;
  }
  return b.add(FullyConnectedOptions{.keep_dims = true},
               {x, b.add_constant(constant_of({ElementType::float32, shape}, weights), "basis")});
}

int with_last_axes(ModelBuilder& b, int x, int replaced, const Shape& last) {
  const Shape& shape = b.shape(x);
  require(shape.rank - replaced + last.rank <= max_rank, "it has too many dimensions");
  return reshape(b, x, shape.part(0, shape.rank - replaced).then(last, 0, last.rank));
}

int pairs_in_a_row(ModelBuilder& b, int x, int count) {
  return with_last_axes(b, padded_or_cut(b, x, b.shape(x).rank - 2, count), 2, {2 * count});
}

void check_transform(const ModelBuilder& b, int x, int length) {
  require(b.type(x) == ElementType::float32 && b.shape(x).rank > 0, "its input must be float, and no scalar");
  require(length >= 1 && length <= 1 << 20, "its length must be from 1 to 2^20");
}

}  // namespace

int padded_or_cut(ModelBuilder& b, int x, int axis, int length) {
  const Shape& shape = b.shape(x);
  if (shape[axis] >= length) return slice_axis(b, x, axis, 0, length);
  Shape after = filled(shape.rank, 0);
  after.dims[axis] = length - shape[axis];
  return b.add(PadOptions{filled(shape.rank, 0), after}, {x});
}

int real_transform(ModelBuilder& b, int x, int length) {
  check_transform(b, x, length);
  const int bins = length / 2 + 1;
  x = slice_axis(b, x, b.shape(x).rank - 1, 0, std::min(b.shape(x).back(), length));
  const FftOptions options{length};
  x = options.is_possible() ? b.add(options, {x})
                            : transform_by_matrix(b, x, 2 * bins, length, [](int part, int t, auto turn) {
                                return part % 2 == 0 ? turn(part / 2, t).real : turn(part / 2, t).imaginary;
                              });
  return with_last_axes(b, x, 1, {bins, 2});
}

int inverse_real_transform(ModelBuilder& b, int bins, int length) {
  check_transform(b, bins, length);
  const int x = pairs_in_a_row(b, bins, length / 2 + 1);
  if (const FftOptions options{length, true}; options.is_possible()) return b.add(options, {x});
  return transform_by_matrix(b, x, length, length, [&](int t, int part, auto turn) {
    const int k = part / 2;
    const bool is_own_mirror = 2 * k % length == 0;
    const double own = part % 2 == 0 ? turn(k, t).real : is_own_mirror ? 0 : turn(k, t).imaginary;
    return own * (is_own_mirror ? 1 : 2) / length;
  });
}

int complex_transform(ModelBuilder& b, int x, int length, bool inverse) {
  check_transform(b, x, length);
  x = pairs_in_a_row(b, x, length);
  const FftOptions options{length, inverse, true};
  x = options.is_possible() ? b.add(options, {x})
                            : transform_by_matrix(b, x, 2 * length, length, [&](int to, int from, auto turn) {
                                const detail::Complex<double> own = turn(to / 2, from / 2);
                                const double factor = to % 2 == from % 2         ? own.real
                                                      : (to % 2 == 1) == inverse ? -own.imaginary
                                                                                 : own.imaginary;
                                return inverse ? factor / length : factor;
                              });
  return with_last_axes(b, x, 1, {length, 2});
}

}  // namespace ingot::tool

// Softmax over the last axis.
#pragma once

#include <bit>

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct SoftmaxOptions {
  float beta = 1;

  static constexpr const char* name = "Softmax";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    if (beta > 0 && beta <= detail::Bounds::unbounded) return inputs[0];
    return "`beta` must be positive and finite";
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    const Quantization output = numbers.output();
    const bool standard =
        output.zero_point == -128 && output.scale > 0.999F / 256 && output.scale < 1.001F / 256;
    return !is_quantized(inputs[0].type) || standard ? ""
                                                     : "the output needs scale 1/256 and zero point -128";
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Beta", beta);
    attributes("Axis", -1);
  }
};

template <SoftmaxOptions Options = SoftmaxOptions{}>
struct Softmax {
  static constexpr SoftmaxOptions options = Options;
};

// The int8 form follows TFLite's fixed-point steps. Qm.n has m integer and n fraction bits.
namespace detail {

constexpr std::int32_t to_q31(double value) { return saturate_to_int32(round_to_integer(value * 0x1p31)); }

// exp(x) in Q0.31, for x <= 0 in Q5.26: a polynomial on the last quarter, and a factor per higher bit.
constexpr std::int32_t fixed_point_exp(std::int32_t x) {
  if (x == 0) return INT32_MAX;
  constexpr std::int32_t quarter = 1 << 24;
  constexpr std::int32_t at_centre = to_q31(exp(-0.125));
  constexpr std::int32_t factors[] = {to_q31(exp(-0.25)), to_q31(exp(-0.5)), to_q31(exp(-1)), to_q31(exp(-2)),
                                      to_q31(exp(-4)),    to_q31(exp(-8)),   to_q31(exp(-16))};
  const std::int32_t fraction = (x & (quarter - 1)) - quarter;
  const std::int32_t t = fraction * 32 + (1 << 28);  // the distance from -1/8
  const std::int32_t t2 = multiply_q31(t, t);
  const std::int32_t t3_and_t4 = rounding_shift_right(multiply_q31(t2, t2), 2) + multiply_q31(t2, t);
  const std::int32_t higher = rounding_shift_right(multiply_q31(t3_and_t4, to_q31(1.0 / 3)) + t2, 1);
  std::int32_t result = saturate_to_int32(std::int64_t{at_centre} + multiply_q31(at_centre, t + higher));
  for (int bit = 0; bit < 7; ++bit) {
    if (((fraction - x) & (quarter << bit)) != 0) result = multiply_q31(result, factors[bit]);
  }
  return result;
}

// 1 / (1 + x) for x in [0, 1), both Q0.31, by three Newton steps in Q2.29.
constexpr std::int32_t fixed_point_reciprocal(std::int32_t x) {
  const auto half = static_cast<std::int32_t>((std::int64_t{x} + INT32_MAX + 1) / 2);
  std::int32_t estimate = to_q31(48.0 / 17 / 4) + multiply_q31(half, to_q31(-32.0 / 17 / 4));
  for (int round = 0; round < 3; ++round) {
    estimate += saturating_shift_left(multiply_q31(estimate, (1 << 29) - multiply_q31(half, estimate)), 2);
  }
  return saturating_shift_left(estimate, 1);
}

// exp(beta * scale * -distance) in Q0.31, for an input `distance` below its row's largest.
constexpr std::int32_t softmax_exponential(float beta, float scale, int distance) {
  const Rescale to_q5 = Rescale::of(min(double{beta} * double{scale} * 0x1p26, 0x1p31 - 1));
  if (distance > (std::int64_t{31} << 26 >> max(to_q5.shift, 0))) return 0;
  return fixed_point_exp(to_q5(-distance));
}

// Divides a row's exponentials by their sum.
class SoftmaxNormalizer {
 public:
  // What one exponential adds to the sum, which has 19 fraction bits.
  static constexpr std::int32_t summand(std::int32_t exponential) {
    return rounding_shift_right(exponential, 12);
  }

  constexpr explicit SoftmaxNormalizer(std::uint64_t sum)
      : shift_(static_cast<int>(std::bit_width(sum)) - 20 + 23),
        reciprocal_(
            fixed_point_reciprocal(static_cast<std::int32_t>((sum << std::countl_zero(sum) << 1) >> 33))) {}

  constexpr std::int8_t operator()(std::int32_t exponential) const {
    return OutputRange<>{-128}(rounding_shift_right(multiply_q31(reciprocal_, exponential), shift_));
  }

 private:
  int shift_;
  std::int32_t reciprocal_;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

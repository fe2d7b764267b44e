// Softmax and its logarithm, along one axis.
#pragma once

#include <bit>

#include "ingot/core/fixed_point_functions.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

template <bool Logarithm>
struct SoftmaxOptionsOf {
  float beta = 1;
  int axis = -1;
  bool widens = false;  // a QAsymmS8 input gives QAsymmS16
  INGOT_FIELDS(beta, axis, widens)

  static constexpr const char* name = Logarithm ? "LogSoftmax" : "Softmax";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    if (!(beta > 0) || !detail::is_finite(beta)) return "`beta` must be positive and finite";
    const auto& [type, shape] = inputs[0];
    if (detail::resolve_axis(axis, detail::max(shape.rank, 1)) < 0) return detail::axis_outside;
    if (Logarithm && type == ElementType::qsymm_s16) return "the input must be float, QAsymmS8 or QAsymmU8";
    if (widens && (Logarithm || type != ElementType::qasymm_s8)) return "only a softmax of QAsymmS8 widens";
    return TensorInfo{widens ? ElementType::qasymm_s16 : type, shape};
  }
  [[nodiscard]] constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) const {
    const ElementType type = inputs[0].type;
    const auto has = [output = numbers.output()](float steps, int zero_point) {
      return output.zero_point == zero_point && output.scale * steps > 0.999F &&
             output.scale * steps < 1.001F;
    };
    const int lowest = type == ElementType::qasymm_u8 ? 0 : -128;
    if (!is_quantized(type)) return {};
    if (Logarithm)
      return has(16, lowest + 255) ? "" : "the output needs scale 1/16 and its largest value as zero point";
    if (widens) return has(65536, -32768) ? "" : "the output needs scale 1/65536 and zero point -32768";
    if (type == ElementType::qsymm_s16) return has(32768, 0) ? "" : "the output needs scale 1/32768";
    return has(256, lowest) ? ""
           : lowest == 0    ? "the output needs scale 1/256 and zero point 0"
                            : "the output needs scale 1/256 and zero point -128";
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Beta", beta);
    attributes("Axis", axis);
  }
};

using SoftmaxOptions = SoftmaxOptionsOf<false>;
using LogSoftmaxOptions = SoftmaxOptionsOf<true>;

template <SoftmaxOptions Options = SoftmaxOptions{}>
struct Softmax {
  static constexpr SoftmaxOptions options = Options;
};
template <LogSoftmaxOptions Options = LogSoftmaxOptions{}>
struct LogSoftmax {
  static constexpr LogSoftmaxOptions options = Options;
};

// The 8-bit forms follow TFLite's fixed-point steps.
namespace detail {

constexpr Rescale softmax_to_q5(float beta, float scale) {
  return Rescale::of(min(double{beta} * double{scale} * 0x1p26, 0x1p31 - 1));
}

// exp(beta * scale * -distance) in Q0.31, for an input `distance` below its row's largest.
constexpr std::int32_t softmax_exponential(float beta, float scale, int distance) {
  const Rescale to_q5 = softmax_to_q5(beta, scale);
  if (distance > (std::int64_t{31} << 26 >> max(to_q5.shift, 0))) return 0;
  return fixed_point_exp<Q31>(to_q5(-distance), 5);
}

// What one exponential adds to a row's sum, which has 19 fraction bits.
constexpr std::uint64_t softmax_summand(std::int32_t exponential) {
  return static_cast<std::uint64_t>(rounding_shift_right(exponential, 12));
}

// Divides a row's exponentials by their sum.
template <class T>
class SoftmaxNormalizer {
 public:
  constexpr explicit SoftmaxNormalizer(std::uint64_t sum)
      : shift_(static_cast<int>(std::bit_width(sum)) - 20 + 31 - 8 * int{sizeof(T)}),
        reciprocal_(Q31::enlarge(
            twice_reciprocal<Q31>(static_cast<std::int32_t>((sum << std::countl_zero(sum) << 1) >> 33)), 1)) {
  }

  constexpr T operator()(std::int32_t exponential) const {
    return OutputRange<T>{std::numeric_limits<T>::min()}(
        rounding_shift_right(multiply_q31(reciprocal_, exponential), shift_));
  }

 private:
  int shift_;
  std::int32_t reciprocal_;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

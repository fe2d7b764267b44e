// The layers that combine the elements along some axes.
#pragma once

#include <bit>

#include "ingot/core/layer.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA {

// On bool, the maximum is "any" and the minimum "all".
enum class Reduction : std::uint8_t { mean, sum, max, min, product };

template <Reduction Kind>
struct ReduceOptions {
  Shape axes{};  // negative ones count from the end
  bool keep_dims = false;
  INGOT_FIELDS(axes, keep_dims)

  static constexpr Reduction kind = Kind;
  static constexpr bool picks = Kind == Reduction::max || Kind == Reduction::min;
  static constexpr const char* name() {
    constexpr const char* names[] = {"Mean", "Sum", "ReduceMax", "ReduceMin", "Product"};
    return names[static_cast<int>(Kind)];
  }
  static constexpr Traits traits() { return {.keeps_quantization = picks}; }
  static constexpr Operation operation() {
    using enum Operation;
    constexpr Operation operations[] = {add, add, maximum, minimum, multiply};
    return operations[static_cast<int>(Kind)];
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    const auto& [type, input] = inputs[0];
    if (!detail::is_activation_type(type) && !detail::is_arithmetic_integer(type) &&
        !(picks && type == ElementType::boolean))
      return "the input must be float, integers, QAsymmS8, QAsymmU8 or QSymmS16";
    if (Kind == Reduction::product && is_quantized(type)) return "the input must not be quantized";
    if (axes.rank == 0 || axes.rank > max_rank) return "needs 1 to 6 axes";
    const detail::Axes reduced(axes, input.rank);
    if (!reduced.valid) return detail::axis_outside;
    if (is_quantized(type) && !picks &&
        input.elements() / kept_shape(input).elements() > 1 << (31 - 8 * size_of(type)))
      return "a quantized sum of so many values could overflow";
    return TensorInfo{type, keep_dims ? reduced.kept(input) : reduced.removed(input)};
  }

  [[nodiscard]] constexpr Shape kept_shape(const Shape& input) const {
    return detail::Axes(axes, input.rank).kept(input);
  }

  static constexpr const char* family() { return Kind == Reduction::mean ? "Mean" : "Reduce"; }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    constexpr const char* operations[] = {"", "Sum", "Max", "Min", "Prod"};
    attributes("Axis", axes);
    attributes("KeepDims", keep_dims);
    if (Kind != Reduction::mean) attributes("ReduceOperation", operations[static_cast<int>(Kind)]);
  }
};

template <Reduction Kind, ReduceOptions<Kind> Options>
struct Reduce {
  static constexpr ReduceOptions<Kind> options = Options;
};

using MeanOptions = ReduceOptions<Reduction::mean>;

template <MeanOptions Options>
using Mean = Reduce<Reduction::mean, Options>;
template <ReduceOptions<Reduction::sum> Options>
using Sum = Reduce<Reduction::sum, Options>;
template <ReduceOptions<Reduction::max> Options>
using ReduceMax = Reduce<Reduction::max, Options>;
template <ReduceOptions<Reduction::min> Options>
using ReduceMin = Reduce<Reduction::min, Options>;
template <ReduceOptions<Reduction::product> Options>
using Product = Reduce<Reduction::product, Options>;

namespace detail {

constexpr Status check_ordered_line(Inputs inputs, int axis) {
  if (inputs.count != 1) return "takes one input";
  if (!is_activation_type(inputs[0].type) && !detail::is_arithmetic_integer(inputs[0].type))
    return "the input must be float, integers, QAsymmS8, QAsymmU8 or QSymmS16";
  return resolve_axis(axis, inputs[0].shape.rank) < 0 ? axis_outside : "";
}

}  // namespace detail

// The place of the largest or smallest element on an axis.
template <bool Largest>
struct ArgOptions {
  int axis = -1;
  bool keep_dims = false;
  bool last_of_ties = false;
  bool int64 = false;
  INGOT_FIELDS(axis, keep_dims, last_of_ties, int64)

  static constexpr bool largest = Largest;
  static constexpr const char* name = Largest ? "ArgMax" : "ArgMin";
  static constexpr const char* family() { return "ArgMinMax"; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_ordered_line(inputs, axis); !status.ok()) return status;
    const detail::Axes reduced({axis}, inputs[0].shape.rank);
    return TensorInfo{int64 ? ElementType::int64 : ElementType::int32,
                      keep_dims ? reduced.kept(inputs[0].shape) : reduced.removed(inputs[0].shape)};
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Function", Largest ? "Max" : "Min");
    attributes("Axis", axis);
  }
};

template <bool Largest, ArgOptions<Largest> Options>
struct ArgMinMax {
  static constexpr ArgOptions<Largest> options = Options;
};
template <ArgOptions<true> Options = ArgOptions<true>{}>
using ArgMax = ArgMinMax<true, Options>;
template <ArgOptions<false> Options = ArgOptions<false>{}>
using ArgMin = ArgMinMax<false, Options>;

// Outputs: the `count` largest elements of an axis in order, and their places as int32_t. Ties keep their
// order.
struct TopKOptions {
  int count = 1;
  int axis = -1;
  bool smallest = false;
  INGOT_FIELDS(count, axis, smallest)

  static constexpr const char* name = "TopK";
  static constexpr int output_count() { return 2; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs, int output) const {
    if (const Status status = detail::check_ordered_line(inputs, axis); !status.ok()) return status;
    TensorInfo result{output == 0 ? inputs[0].type : ElementType::int32, inputs[0].shape};
    int& length = result.shape.dims[detail::resolve_axis(axis, result.shape.rank)];
    if (count > length) return "`count` is longer than the axis";
    length = count;
    return result;
  }
  static constexpr Status check_numbers(Inputs /*inputs*/, const OperandNumbers& numbers) {
    return detail::same_quantization(numbers.input(), numbers.output())
               ? ""
               : "the values must keep their scale and zero point";
  }
};

template <TopKOptions Options>
struct TopK {
  static constexpr TopKOptions options = Options;
};

struct CumSumOptions {
  int axis = -1;
  bool exclusive = false;
  bool reverse = false;
  INGOT_FIELDS(axis, exclusive, reverse)

  static constexpr const char* name = "CumSum";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_ordered_line(inputs, axis); !status.ok()) return status;
    return is_quantized(inputs[0].type) ? "the input must not be quantized" : Inference(inputs[0]);
  }
};

template <CumSumOptions Options = CumSumOptions{}>
struct CumSum {
  static constexpr CumSumOptions options = Options;
};

namespace detail {

// Turns a sum of `count` quantized values into their mean.
template <class T>
struct MeanRescale {
  std::int32_t offset = 0;
  Rescale rescale{};
  OutputRange<T> range{};

  // As in TFLite, the division goes into the multiplier, with as many extra bits as fit.
  static constexpr MeanRescale of(const Quantization& input, const Quantization& output, int count) {
    const Rescale ratio = Rescale::of(double{input.scale} / double{output.scale});
    const int extra =
        min(static_cast<int>(std::bit_width(static_cast<unsigned>(count))) - 1, 31 + ratio.shift);
    const auto multiplier = static_cast<std::int32_t>((std::int64_t{ratio.multiplier} << extra) / count);
    return {-input.zero_point * count, {multiplier, ratio.shift - extra}, OutputRange<T>::of(output)};
  }

  constexpr T operator()(std::int32_t sum) const { return range(rescale(sum + offset)); }
};

// The same, to their sum. TFLite does this one in floats.
template <class T>
struct SumRescale {
  float factor = 1;
  float offset = 0;
  std::int32_t zero_point = 0;

  static constexpr SumRescale of(const Quantization& input, const Quantization& output, int count) {
    const float factor = quotient(input.scale, output.scale);
    return {factor,
            product(product(static_cast<float>(-input.zero_point), factor), static_cast<float>(count)),
            output.zero_point};
  }

  constexpr T operator()(std::int32_t sum) const {
    return Quantization{1, zero_point}.quantize<T>(product(static_cast<float>(sum), factor) + offset);
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

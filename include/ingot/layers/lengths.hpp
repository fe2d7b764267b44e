// The layers for axes whose length varies from run to run. Shapes hold the bound of such an axis, and an
// int32_t scalar says how many of its entries are real.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail {
inline constexpr TensorInfo length_tensor{ElementType::int32};
inline constexpr const char* length_past_bound = "the length is past its bound";
inline constexpr const char* length_too_short = "the length is too short";
}  // namespace detail

// The sum of `offset` and each input times its factor, divided by `divisor`, rounded down, and at most `cap`.
// The run fails unless that lies from `least` to `most`.
struct LengthOptions {
  Shape factors{1};
  int offset = 0;
  int divisor = 1;
  int cap = INT32_MAX;
  int least = 0;
  int most = INT32_MAX;
  INGOT_FIELDS(factors, offset, divisor, cap, least, most)

  static constexpr const char* name = "Length";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != factors.rank || factors.rank > max_rank)
      return "takes one input for each of at most 6 factors";
    for (int i = 0; i < inputs.count; ++i) {
      if (inputs[i] != detail::length_tensor) return "the inputs must be int32_t scalars";
      if (factors[i] < -max_elements || factors[i] > max_elements) return "a factor is too large";
    }
    return divisor > 0 ? Inference(detail::length_tensor) : "`divisor` must be 1 or more";
  }
};

enum class Filler : std::uint8_t { zero, one, lowest, highest };

// Inputs: a tensor and a length. It replaces the entries of `axis` from that length on.
struct FillPastOptions {
  int axis = 0;
  Filler filler = Filler::zero;
  INGOT_FIELDS(axis, filler)

  static constexpr const char* name = "FillPast";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  // Of any filler but `zero`, which depends on the quantization.
  template <class T>
  [[nodiscard]] constexpr T value() const {
    if constexpr (std::is_integral_v<T>)
      return filler == Filler::one       ? T{1}
             : filler == Filler::highest ? detail::highest<T>
                                         : std::numeric_limits<T>::min();
    else
      return T(filler == Filler::one       ? 1
               : filler == Filler::highest ? detail::highest<float>
                                           : -detail::highest<float>);
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_movable(inputs, 2); !status.ok()) return status;
    if (inputs[1] != detail::length_tensor) return "the length must be an int32_t scalar";
    const ElementType type = inputs[0].type;
    if (is_floating(type) && size_of(type) == 2) return "the input must not be a 16-bit float";
    if (filler == Filler::one && is_quantized(type))
      return "this filler needs an input that is not quantized";
    return detail::resolve_axis(axis, inputs[0].shape.rank) < 0 ? detail::axis_outside : Inference(inputs[0]);
  }
};

// Inputs: some entries of `axis`, and their position. It writes them to its state, which has `capacity`
// entries, and gives that state without a copy. The run fails if they do not fit.
struct AppendOptions {
  int axis = 0;
  int capacity = 1;
  INGOT_FIELDS(axis, capacity)

  static constexpr const char* name = "Append";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 2 || inputs[1] != detail::length_tensor)
      return "takes a tensor, and its position as an int32_t scalar";
    if (is_quantized(inputs[0].type)) return "the input must not be quantized";
    TensorInfo output = inputs[0];
    const int along = detail::resolve_axis(axis, output.shape.rank);
    if (along < 0) return detail::axis_outside;
    if (capacity < output.shape[along]) return "`capacity` is less than the input's entries";
    output.shape.dims[along] = capacity;
    return output;
  }
};

template <LengthOptions Options = LengthOptions{}>
struct Length {
  static constexpr LengthOptions options = Options;
};

template <FillPastOptions Options = FillPastOptions{}>
struct FillPast {
  static constexpr FillPastOptions options = Options;
};

template <AppendOptions Options = AppendOptions{}>
struct Append {
  static constexpr AppendOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

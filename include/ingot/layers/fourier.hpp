// Fourier transforms along the last axis, and the layers around them. A complex number is two neighbouring
// elements. Integers have TFLite Micro's arithmetic.
#pragma once

#include <bit>

#include "ingot/core/fourier.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// A real transform pads its input with zeros to `length` values, and gives `length / 2 + 1` bins; its inverse
// takes those bins. A complex one takes and gives `length` points. In float only the inverse divides by
// `length`, and in int16 or int32 both directions do.
struct FftOptions {
  int length = 0;
  bool inverse = false;
  bool complex = false;
  INGOT_FIELDS(length, inverse, complex)

  static constexpr const char* name = "Fft";

  [[nodiscard]] constexpr detail::Transform transform() const {
    return {complex ? length : length / 2, inverse};
  }
  [[nodiscard]] constexpr bool is_possible() const {
    return length <= 1 << 20 && (complex || length % 2 == 0) && transform().is_possible();
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || inputs[0].shape.rank == 0) return "takes one input, with at least one axis";
    TensorInfo output = inputs[0];
    if (output.type != ElementType::float32 &&
        (complex || !detail::is_one_of(output.type, ElementType::int16, ElementType::int32)))
      return "the input must be float, or for a real transform also int16 or int32";
    if (!is_possible())
      return "the length must be a product of 2, 3 and 5, up to 2^20; that of a real transform must be even "
             "and above 2";
    int& last = output.shape.dims[output.shape.rank - 1];
    if (complex ? last != 2 * length : inverse ? last != length + 2 : last > length)
      return "the last axis does not fit the length";
    if (!complex) last = inverse ? length : length + 2;
    return output;
  }
};

template <FftOptions Options>
struct Fft {
  static constexpr FftOptions options = Options;
};

namespace detail {

constexpr bool is_list_of(const TensorInfo& tensor, ElementType type) {
  return tensor.type == type && tensor.shape.rank == 1;
}

}  // namespace detail

// Multiplies int16 samples by int16 weights along the last axis, shifts them right, and saturates.
struct TaperOptions {
  int shift = 0;
  INGOT_FIELDS(shift)

  static constexpr const char* name = "Taper";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 2 || inputs[0].type != ElementType::int16 ||
        !detail::is_list_of(inputs[1], ElementType::int16))
      return "takes int16 samples, and a list of int16 weights";
    if (inputs[0].shape.elements() % inputs[1].shape[0] != 0) return "the samples are not whole windows";
    return shift >= 0 && shift < 32 ? Inference(inputs[0]) : "the shift must be from 0 to 31";
  }
  [[nodiscard]] INGOT_INLINE constexpr std::int16_t operator()(std::int16_t sample,
                                                               std::int16_t weight) const {
    return static_cast<std::int16_t>(
        detail::clamp<std::int32_t>((sample * weight) >> shift, INT16_MIN, INT16_MAX));
  }
};

template <TaperOptions Options = TaperOptions{}>
struct Taper {
  static constexpr TaperOptions options = Options;
};

// Shifts int16 samples left until the loudest fills 15 bits. Its second output is that shift.
struct AutoScale {
  static constexpr const char* name = "AutoScale";
  static constexpr int output_count() { return 2; }

  static constexpr Inference infer(Inputs inputs, int output) {
    if (inputs.count != 1 || !detail::is_list_of(inputs[0], ElementType::int16))
      return "takes a list of int16";
    return output == 0 ? inputs[0] : TensorInfo{ElementType::int32};
  }

  // TFLite Micro holds the peak in 16 bits, where that of -32768 wraps. Later samples then replace it.
  static constexpr int shift_for(const std::int16_t* samples, int count) {
    std::int16_t peak = 0;
    for (int i = 0; i < count; ++i) {
      if (samples[i] > peak)
        peak = samples[i];
      else if (-samples[i] > peak)
        peak = static_cast<std::int16_t>(-samples[i]);
    }
    return peak > 0 ? std::countl_zero(static_cast<std::uint16_t>(peak)) - 1 : 0;
  }
};

// The squared magnitude of int16 bins, as uint32. Those outside `begin` to `end` give 0.
struct EnergyOptions {
  int begin = 0;
  int end = 0;
  INGOT_FIELDS(begin, end)

  static constexpr const char* name = "Energy";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || !detail::is_list_of(inputs[0], ElementType::int16) ||
        inputs[0].shape[0] % 2 != 0)
      return "takes a list of int16 pairs";
    const int bins = inputs[0].shape[0] / 2;
    if (begin < 0 || begin > end || end > bins) return "the range lies outside the bins";
    return TensorInfo{ElementType::uint32, {bins}};
  }
  INGOT_INLINE static constexpr std::uint32_t of(const std::int16_t* bin) {
    return static_cast<std::uint32_t>(bin[0] * bin[0]) + static_cast<std::uint32_t>(bin[1] * bin[1]);
  }
};

template <EnergyOptions Options = EnergyOptions{}>
struct Energy {
  static constexpr EnergyOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

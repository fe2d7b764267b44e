// The fixed-point stages from a spectrum's energy to a keyword spotter's features, with TFLite Micro's bits.
#pragma once

#include <bit>

#include "ingot/layers/fourier.hpp"

namespace ingot::inline INGOT_ISA {

// Sums uint32 energies into overlapping uint64 channels. After the energies come five constant lists of
// int16: the weights of the falling slopes and of the rising ones, and for each band its first bin, its first
// weight and its width. Channel c rises over band c and falls over band c + 1.
struct FilterBank {
  static constexpr const char* name = "FilterBank";
  enum Operand : std::uint8_t { energies, falling, rising, first_bins, first_weights, widths };

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 6 || !detail::is_list_of(inputs[0], ElementType::uint32))
      return "takes a list of uint32, and five of int16";
    for (int i = falling; i <= widths; ++i) {
      if (!detail::is_list_of(inputs[i], ElementType::int16) ||
          inputs[i] != inputs[i <= rising ? falling : widths])
        return "needs two equal lists of int16 weights, and three with an entry for each band";
    }
    return TensorInfo{ElementType::uint64, {inputs[widths].shape[0] - 1}};
  }

  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    for (int i = falling; i <= widths; ++i) {
      const Values list = numbers.values(i);
      if (list.size() == 0) return "its weights and bands must be constants";
      for (int at = 0; at < inputs[i].shape[0]; ++at) {
        if (list.at<std::int16_t>(at) < 0) return "its weights and bands must not be negative";
      }
    }
    for (int band = 0; band < inputs[widths].shape[0]; ++band) {
      const auto own = [&](int list) { return numbers.values(list).at<std::int16_t>(band); };
      if (own(first_bins) + own(widths) > inputs[energies].shape[0] ||
          own(first_weights) + own(widths) > inputs[falling].shape[0])
        return "a band lies outside the bins or the weights";
    }
    return {};
  }
};

// The rounded root of each uint64, shifted right by the second input, an int32 from AutoScale.
struct ChannelRoot {
  static constexpr const char* name = "ChannelRoot";

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 2 || inputs[0].type != ElementType::uint64 ||
        inputs[1] != TensorInfo{ElementType::int32})
      return "takes uint64 channels, and one int32 shift";
    return TensorInfo{ElementType::uint32, inputs[0].shape};
  }
  // `root` is the exact one, rounded down. Rounding never gives it more than half of the value's 32 or 64
  // bits.
  INGOT_INLINE static constexpr std::uint32_t finish(std::uint64_t value, std::uint32_t root,
                                                     std::int32_t shift) {
    const bool rounds_up =
        value - std::uint64_t{root} * root > root && root != UINT16_MAX && root != UINT32_MAX;
    return (root + (rounds_up ? 1 : 0)) >> (shift & 31);
  }
};

// Keeps a running mean of each uint32 channel as its noise, and takes that off. The second output is the
// noise, with `smoothing_bits` more bits. The factors have `factor_bits` bits after the point.
struct NoiseReductionOptions {
  int even_smoothing = 0;  // the share of the new value, in channels 0, 2 and so on
  int even_memory = 0;     // the share of the old noise
  int odd_smoothing = 0;
  int odd_memory = 0;
  int least_share = 0;  // of the signal that remains
  int smoothing_bits = 0;
  int factor_bits = 14;
  bool clamps = false;  // the noise never stays above the signal
  INGOT_FIELDS(even_smoothing, even_memory, odd_smoothing, odd_memory, least_share, smoothing_bits,
               factor_bits, clamps)

  static constexpr const char* name = "NoiseReduction";
  static constexpr int output_count() { return 2; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || !detail::is_list_of(inputs[0], ElementType::uint32))
      return "takes a list of uint32";
    if ((even_smoothing | even_memory | odd_smoothing | odd_memory | least_share | smoothing_bits |
         factor_bits) < 0)
      return "its options must not be negative";
    return smoothing_bits < 32 && factor_bits < 32 ? Inference(inputs[0])
                                                   : "a count of bits must be below 32";
  }

  [[nodiscard]] INGOT_INLINE constexpr std::uint32_t operator()(std::uint32_t signal, bool is_odd,
                                                                std::uint32_t& noise) const {
    const auto times = [](std::uint32_t value, int factor) {
      return std::uint64_t{value} * static_cast<std::uint32_t>(factor);
    };
    const std::uint32_t fine = signal << smoothing_bits;
    noise = static_cast<std::uint32_t>((times(fine, is_odd ? odd_smoothing : even_smoothing) +
                                        times(noise, is_odd ? odd_memory : even_memory)) >>
                                       factor_bits);
    const std::uint32_t taken = detail::min(noise, fine);
    if (clamps) noise = taken;
    return detail::max((fine - taken) >> smoothing_bits,
                       static_cast<std::uint32_t>(times(signal, least_share) >> factor_bits));
  }
};

template <NoiseReductionOptions Options = NoiseReductionOptions{}>
struct NoiseReduction {
  static constexpr NoiseReductionOptions options = Options;
};

// Per-channel amplitude normalization. Inputs: uint32 channels, their noise, and the int16 curve of the gain.
// That has the gains for a noise of 0 and 1, and then four places for each bit length, with a parabola in the
// first three.
struct PcanOptions {
  int shift = 0;  // of the signal times its gain, which leaves 12 bits after the point
  INGOT_FIELDS(shift)

  static constexpr const char* name = "Pcan";
  static constexpr int curve_length = 125;

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 3 || !detail::is_list_of(inputs[0], ElementType::uint32) || inputs[1] != inputs[0])
      return "takes two equal lists of uint32, and a curve";
    if (!detail::is_list_of(inputs[2], ElementType::int16) || inputs[2].shape[0] < curve_length)
      return "the curve must have 125 int16 values";
    return shift >= 0 && shift < 64 ? Inference(inputs[0]) : "the shift must be from 0 to 63";
  }

  INGOT_INLINE static constexpr std::int16_t gain(std::uint32_t noise, const std::int16_t* curve) {
    if (noise <= 2) return curve[noise];
    const int bits = static_cast<int>(std::bit_width(noise));
    const std::int16_t* const piece = curve + 4 * bits - 6;
    const auto within = static_cast<std::int32_t>(noise << (32 - bits) >> 21 & 1023);
    const auto slope = static_cast<std::uint32_t>((piece[2] * within >> 5) + piece[1] * 32);
    return static_cast<std::int16_t>(piece[0] +
                                     (static_cast<std::int32_t>(slope * within + (1 << 14)) >> 15));
  }
  // A ratio below 2 gives a quarter of its square, and a larger one loses 1. The result has 6 bits after the
  // point.
  [[nodiscard]] INGOT_INLINE constexpr std::uint32_t operator()(std::uint32_t signal, std::uint32_t noise,
                                                                const std::int16_t* curve) const {
    const auto ratio = static_cast<std::uint32_t>(
        std::uint64_t{signal} * static_cast<std::uint32_t>(gain(noise, curve)) >> shift);
    return ratio < 2 << 12 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
  }
};

template <PcanOptions Options = PcanOptions{}>
struct Pcan {
  static constexpr PcanOptions options = Options;
};

// `scale` times the natural logarithm of uint32 channels that are first shifted left, as int16.
struct ChannelLogOptions {
  int scale = 1;
  int shift = 0;
  INGOT_FIELDS(scale, shift)

  static constexpr const char* name = "ChannelLog";
  static constexpr int knot_count = 129;

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || inputs[0].type != ElementType::uint32) return "takes uint32 channels";
    if (shift < 0 || shift > 31) return "the shift must be from 0 to 31";
    return TensorInfo{ElementType::int16, inputs[0].shape};
  }

  // What log2(1 + x) has above x, with 16 bits after the point.
  static constexpr std::int16_t knot(int index) {
    const double x = index / 128.0;
    return static_cast<std::int16_t>(
        detail::round_to_integer((detail::log(1 + x) / detail::log(2) - x) * 65536));
  }
  [[nodiscard]] INGOT_INLINE constexpr std::int16_t operator()(std::uint32_t value,
                                                               const std::int16_t* knots) const {
    value <<= shift;
    if (value <= 1) return 0;
    const int bits = static_cast<int>(std::bit_width(value));
    const auto fraction = static_cast<std::int32_t>(value << (33 - bits) >> 16);
    const std::int16_t* const around = knots + (fraction >> 9);
    const std::int32_t between = around[0] + ((around[1] - around[0]) * (fraction & 511) >> 16);
    const auto binary = static_cast<std::uint32_t>(((bits - 1) << 16) + fraction + between);
    const auto natural = static_cast<std::uint32_t>((std::uint64_t{binary} * 45426 + 32768) >> 16);
    return static_cast<std::int16_t>(detail::min<std::uint32_t>((natural * scale + 32768) >> 16, INT16_MAX));
  }
};

template <ChannelLogOptions Options = ChannelLogOptions{}>
struct ChannelLog {
  static constexpr ChannelLogOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

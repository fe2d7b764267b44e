// Recurrent layers. docs/state.md gives their equations and lists their inputs.
#pragma once

#include "ingot/layers/activation.hpp"
#include "ingot/layers/input_rounding.hpp"
#include "ingot/layers/weighted.hpp"

namespace ingot::inline INGOT_ISA {

enum class Cell : std::uint8_t { rnn, gru, lstm };

// The sizes of a recurrent layer, and the places of its optional inputs: -1 for those that it lacks.
struct Recurrence {
  int steps = 1;
  int batch = 1;
  int depth = 1;  // of the input
  int units = 1;
  int width = 1;  // of the output, which a projection may change
  int gates = 1;
  bool time_major = false;
  bool backwards = false;
  int peephole = -1;
  int layer_norm = -1;
  int projection = -1;  // its bias follows
  int scales = -1;
  int state = -1;  // an LSTM's cell follows
  int input_count = 4;

  // The row of the input and of the output that an item has in the `step`th step that runs.
  [[nodiscard]] constexpr int row(int step, int item) const {
    const int time = backwards ? steps - 1 - step : step;
    return time_major ? time * batch + item : item * steps + time;
  }
};

template <Cell Kind>
struct RecurrentOptions {
  int units = 0;  // Sequential needs it. Elsewhere it is checked if given.
  bool time_major = false;
  bool backwards = false;
  // The state is the last inputs and further outputs, and the layer keeps none.
  bool external_state = false;
  UnaryOptions activation = Tanh::options;
  // A GRU's reset gate then applies before the recurrent weights, not after them.
  bool resets_first = false;
  // Only an LSTM has these.
  bool coupled_gates = false;  // the input gate is 1 - the forget gate
  bool peephole = false;
  bool layer_norm = false;
  bool projection = false;
  float cell_clip = 0;
  float projection_clip = 0;
  // A float layer can round each vector to 8 bits before 8-bit weights multiply it.
  InputRounding rounding = InputRounding::none;
  INGOT_FIELDS(units, time_major, backwards, external_state, activation, resets_first, coupled_gates,
               peephole, layer_norm, projection, cell_clip, projection_clip, rounding)

  static constexpr Cell cell = Kind;
  static constexpr const char* name = Kind == Cell::rnn ? "Rnn" : Kind == Cell::gru ? "Gru" : "Lstm";
  [[nodiscard]] constexpr int gates() const {
    return Kind == Cell::rnn ? 1 : Kind == Cell::gru || coupled_gates ? 3 : 4;
  }
  [[nodiscard]] constexpr int state_count() const { return !external_state ? 0 : Kind == Cell::lstm ? 2 : 1; }
  [[nodiscard]] constexpr int output_count() const { return 1 + state_count(); }
  [[nodiscard]] constexpr int bias_length(int count) const {
    return (Kind == Cell::gru ? 4 : gates()) * count;
  }

  [[nodiscard]] constexpr Recurrence recurrence(const TensorInfo& input,
                                                const Shape& recurrent_weights) const {
    const Shape& x = input.shape;
    Recurrence sizes{x.rank == 3 ? x[time_major ? 0 : 1] : 1,
                     x[x.rank == 3 && time_major ? 1 : 0],
                     x.back(),
                     recurrent_weights[0] / gates(),
                     recurrent_weights.back(),
                     gates(),
                     time_major,
                     backwards};
    const auto take = [&](int count) { return count == 0 ? -1 : (sizes.input_count += count) - count; };
    sizes.peephole = take(peephole ? 1 : 0);
    sizes.layer_norm = take(layer_norm ? 1 : 0);
    sizes.projection = take(projection ? 2 : 0);
    sizes.scales = take(is_quantized(input.type) ? 1 : 0);
    sizes.state = take(state_count());
    return sizes;
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs, int output) const {
    using enum ElementType;
    if (inputs.count < 4) return "takes an input, weights, recurrent weights and a bias";
    const ElementType type = inputs[0].type;
    const bool quantized = type == qasymm_s8 && Kind == Cell::lstm;
    if (type != float32 && !quantized) return "the input must be float, or for an LSTM QAsymmS8";
    if (inputs[0].shape.rank != 2 && inputs[0].shape.rank != 3)
      return "the input must have 2 or 3 dimensions";
    if (const Status status = check_options(quantized); !status.ok()) return status;
    const Recurrence r = recurrence(inputs[0], inputs[2].shape);
    if (inputs.count != r.input_count) return "the number of inputs does not fit the options";
    if (units != 0 && units != r.units) return "the weights do not fit `units`";

    const auto is = [&](int input, ElementType wanted, const Shape& shape) {
      return input < 0 || inputs[input] == TensorInfo{wanted, shape};
    };
    const auto is_matrix = [&](int input, const Shape& shape) {
      return input < 0 ||
             (detail::check_weight_type(type, inputs[input].type).ok() && inputs[input].shape == shape);
    };
    const ElementType sum = quantized ? int32 : float32;
    const ElementType fine = quantized ? qsymm_s16 : float32;
    const int rows = r.gates * r.units;
    if (!is_matrix(1, {rows, r.depth}) || !is_matrix(2, {rows, projection ? r.width : r.units}))
      return "the weights must be [gates * units, depth], and the recurrent ones [gates * units, outputs]";
    if (rounding != InputRounding::none && !is_quantized(inputs[1].type) && !is_quantized(inputs[2].type))
      return "`rounding` needs 8-bit weights";
    if (!is(3, sum, {bias_length(r.units)})) return "the bias does not fit the weights";
    if (!is(r.peephole, fine, {r.gates - 1, r.units}))
      return "the peephole weights must be [gates - 1, units]";
    if (!is(r.layer_norm, fine, {r.gates, r.units})) return "the layer norm's weights must be [gates, units]";
    if (projection && (!is_matrix(r.projection, {r.width, r.units}) || !is(r.projection + 1, sum, {r.width})))
      return "the projection needs weights of [outputs, units] and a bias";
    if (!is(r.scales, float32, {scale_count})) return "a quantized LSTM needs its 14 scales";
    const TensorInfo state[] = {{type, {r.batch, r.width}}, {fine, {r.batch, r.units}}};
    for (int i = 0; i < state_count(); ++i) {
      if (inputs[r.state + i] != state[i])
        return "the state must be [batch, outputs], and the cell [batch, units]";
    }
    if (output > 0) return state[output - 1];
    return TensorInfo{type, inputs[0].shape.part(0, inputs[0].shape.rank - 1).then({r.width}, 0, 1)};
  }

  // The cell's scale, the hidden value's scale and zero point, and for the gates their sums', their peephole
  // weights' and their layer norm weights'.
  static constexpr int scale_count = 3 + 4 + 3 + 4;

  [[nodiscard]] constexpr Status check_options(bool quantized) const {
    if (Kind != Cell::lstm &&
        (coupled_gates || peephole || layer_norm || projection || cell_clip != 0 || projection_clip != 0))
      return "only an LSTM has these options";
    if (Kind != Cell::gru && resets_first) return "only a GRU has `resets_first`";
    if (quantized && rounding != InputRounding::none) return "only a float layer has `rounding`";
    if (!detail::has_quantized_form(activation.function)) return "it cannot have this activation";
    if (const Status status = activation.check(); !status.ok()) return status;
    if (quantized && (activation.function != Function::tanh || activation.has_coefficients()))
      return "a quantized LSTM's activation must be Tanh";
    return cell_clip >= 0 && projection_clip >= 0 && detail::is_finite(cell_clip + projection_clip)
               ? ""
               : "the clips must be finite, and not negative";
  }

  [[nodiscard]] constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) const {
    const Recurrence r = recurrence(inputs[0], inputs[2].shape);
    for (const int matrix : {1, 2, projection ? r.projection : 1}) {
      const Status status = detail::check_channel_scales(numbers.input(matrix), inputs[matrix].shape[0]);
      if (!status.ok()) return status;
    }
    if (r.scales < 0) return {};
    const Values scales = numbers.values(r.scales);
    if (scales.size() == 0) return "its scales must be a Constant";
    for (int i = 0; i < scale_count; ++i) {
      const auto value = scales.at<float>(i);
      if (i == 2 ? !(value >= -128 && value <= 127) : !(value > 0 && detail::is_finite(value)))
        return "its scales must be positive and finite, and the zero point an int8";
    }
    const detail::Rescale cell_scale = detail::Rescale::of(scales.at<float>(0));
    if (cell_scale.multiplier != 1 << 30 || cell_scale.shift < -14 || cell_scale.shift > -8)
      return "the cell's scale must be a power of two from 2^-15 to 2^-9";
    for (int i = 0; i < state_count(); ++i) {
      const Quantization own = i == 0 ? numbers.output() : Quantization{scales.at<float>(0)};
      if (!detail::same_quantization(numbers.input(r.state + i), own) ||
          !detail::same_quantization(numbers.output(1 + i), own))
        return "the state must have the output's scale, and the cell the first of the scales";
    }
    return {};
  }

  [[nodiscard]] constexpr std::int64_t macs(Inputs inputs, const TensorInfo& /*output*/) const {
    const Recurrence r = recurrence(inputs[0], inputs[2].shape);
    return std::int64_t{r.steps} * r.batch * r.units *
           (r.gates * (r.depth + r.width) + (projection ? r.width : 0));
  }
  [[nodiscard]] constexpr Parameters parameters(const TensorInfo& input) const {
    return {3,
            {"weights", "recurrent", "bias"},
            {{input.type, {gates() * units, input.shape.back()}},
             {input.type, {gates() * units, units}},
             {input.type, {bias_length(units)}}}};
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("TimeMajor", time_major);
    if (Kind != Cell::lstm) return;
    attributes("ClippingThresCell", cell_clip);
    attributes("ClippingThresProj", projection_clip);
    attributes("CifgEnabled", coupled_gates);
    attributes("PeepholeEnabled", peephole);
    attributes("ProjectionEnabled", projection);
    attributes("LayerNormEnabled", layer_norm);
  }
};

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Recurrent {
  static constexpr RecurrentOptions<Kind> options = Options;
};

template <RecurrentOptions<Cell::rnn> Options = RecurrentOptions<Cell::rnn>{}>
using Rnn = Recurrent<Cell::rnn, Options>;
template <RecurrentOptions<Cell::gru> Options = RecurrentOptions<Cell::gru>{}>
using Gru = Recurrent<Cell::gru, Options>;
template <RecurrentOptions<Cell::lstm> Options = RecurrentOptions<Cell::lstm>{}>
using Lstm = Recurrent<Cell::lstm, Options>;

// Inputs: [batch, depth], feature weights of [filters, depth], time weights of [filters, memory], a bias of
// [filters / rank], and if they are quantized the scale of the memory, as one float. An int8 memory may have
// two: its scale and its zero point.
struct SvdfOptions {
  int rank = 1;
  Clamp activation = Clamp::none;
  InputRounding rounding = InputRounding::none;  // of a float input
  INGOT_FIELDS(rank, activation, rounding)

  static constexpr const char* name = "Svdf";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    using enum ElementType;
    const ElementType type = inputs[0].type;
    if (!detail::is_one_of(type, float32, qasymm_s8)) return "the input must be float or QAsymmS8";
    if (type != float32 && rounding != InputRounding::none) return "only a float layer has `rounding`";
    if (inputs.count != (type == float32 ? 4 : 5)) return "has a wrong number of inputs";
    if (const Status status = detail::check_weight_type(type, inputs[1].type); !status.ok()) return status;
    if (rounding != InputRounding::none && !is_quantized(inputs[1].type))
      return "`rounding` needs 8-bit weights";
    const Shape& x = inputs[0].shape;
    const int filters = inputs[1].shape[0];
    if (x.rank != 2 || inputs[1].shape != Shape{filters, x[1]} ||
        inputs[2].shape != Shape{filters, inputs[2].shape[1]})
      return "the weights must be [filters, depth] and [filters, memory]";
    if (rank < 1 || filters % rank != 0) return "`rank` must divide the number of filters";
    if (type == float32 ? inputs[2].type != float32
                        : !detail::is_one_of(inputs[2].type, qsymm_s16, qasymm_s8))
      return "the time weights must be float, or for a quantized input QSymmS16 or QAsymmS8";
    if (inputs[3] != TensorInfo{type == float32 ? float32 : int32, {filters / rank}})
      return "the bias does not fit the weights";
    if (type != float32 && inputs[4] != TensorInfo{float32, {}} &&
        (inputs[4] != TensorInfo{float32, {2}} || inputs[2].type != qasymm_s8))
      return "the memory's scale must be one float, or for QAsymmS8 time weights two, with a zero point";
    return TensorInfo{type, {x[0], filters / rank}};
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    if (inputs.count == 5) {
      const Values scale = numbers.values(4);
      if (scale.size() == 0 || !(scale.at<float>(0) > 0))
        return "the memory's scale must be a positive Constant";
      if (const float zero = scale.size() > 1 ? scale.at<float>(1) : 0;
          !(zero >= -128 && zero <= 127) || detail::floor(zero) != zero)
        return "the memory's zero point must be an int8";
      if (numbers.input(2).zero_point != 0) return "the time weights need a zero point of 0";
    }
    return detail::check_channel_scales(numbers.input(1), inputs[1].shape[0]);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) {
    return std::int64_t{output.shape[0]} * (inputs[1].shape.elements() + inputs[2].shape.elements());
  }
};

template <SvdfOptions Options = SvdfOptions{}>
struct Svdf {
  static constexpr SvdfOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA

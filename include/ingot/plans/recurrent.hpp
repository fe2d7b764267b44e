// The plans of the recurrent layers and SVDF, once for the CPU backends.
//
// A planner supplies `recurrent_kernel`, a name, and `plan_rows(planner, step, rows, plan)`. That declares
// the tables for multiplying a vector with some rows of a matrix, and returns the scratch that this takes.
#pragma once

#include "ingot/layers/recurrent.hpp"
#include "ingot/plans/reference.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct MatrixRows {
  int input = -1;  // of the step, or -1 for no matrix
  int first = 0;
  int count = 0;
  int scales = -1;  // for a projection, the input that holds the zero point of its vector

  // Returns the zero point of the vector that the matrix multiplies.
  [[nodiscard]] constexpr std::int32_t zero_point(const OperandNumbers& numbers) const {
    if (input > 2) return static_cast<std::int32_t>(numbers.values(scales).at<float>(2));
    return (input == 1 ? numbers.input() : numbers.output()).zero_point;
  }
};

constexpr const char* recurrent_kernel(const ReferencePlanner& /*planner*/) { return "reference"; }

constexpr std::size_t plan_rows(const ReferencePlanner& /*planner*/, const StepView& step,
                                const MatrixRows& rows, auto& plan) {
  if (step.is_quantized()) {
    plan.add_item("zero_points", [&](const OperandNumbers& numbers) {
      return ProductEdges<std::int8_t>{rows.zero_point(numbers), numbers.input(rows.input).zero_point, {}};
    });
  } else if (is_quantized(step.input(rows.input).type)) {
    add_weight_scales(plan, rows.input, rows.first + rows.count);
  }
  return 0;
}

// The matrices share the start of the scratch. One that rounds its vector first keeps that after its own
// part.
constexpr void plan_matrices(const auto& planner, const StepView& step, InputRounding rounding,
                             std::initializer_list<MatrixRows> matrices, auto& plan) {
  plan.kernel << recurrent_kernel(planner);
  for (const MatrixRows& rows : matrices) {
    if (rows.input < 0) continue;
    std::size_t bytes = planner.machine.aligned(plan_rows(planner, step, rows, plan));
    if (rounding != InputRounding::none) bytes += sizeof(float) * step.input(rows.input).shape.back();
    plan.scratch_bytes = max(plan.scratch_bytes, planner.machine.aligned(bytes));
    ++plan.part;
  }
  plan.part = 0;
}

template <Cell Kind>
struct RecurrentLayer {
  RecurrentOptions<Kind> options;
  Recurrence sizes;
  ElementType type;

  constexpr RecurrentLayer(const RecurrentOptions<Kind>& own, const TensorInfo& input,
                           const Shape& recurrent_weights)
      : options(own), sizes(own.recurrence(input, recurrent_weights)), type(input.type) {}

  [[nodiscard]] constexpr std::size_t cell_bytes() const {
    return Kind == Cell::lstm
               ? (is_quantized(type) ? sizeof(std::int16_t) : sizeof(float)) * sizes.batch * sizes.units
               : 0;
  }
  [[nodiscard]] constexpr std::size_t hidden_bytes() const {
    return static_cast<std::size_t>(size_of(type)) * sizes.batch * sizes.width;
  }
  [[nodiscard]] constexpr std::size_t state_bytes() const {
    return options.external_state ? 0 : cell_bytes() + hidden_bytes();
  }
  [[nodiscard]] constexpr int rows() const { return sizes.gates * sizes.units; }
  // Returns the room for one vector of sums. The scratch ends in two of them.
  [[nodiscard]] constexpr int spacing() const { return round_up(max(rows(), sizes.width), 16); }

  // Matrix 0 takes the input and 1 the state. 2 is a projection, or the rows of a GRU that wait for its reset
  // gate.
  [[nodiscard]] constexpr MatrixRows matrix(int index) const {
    const int early = options.resets_first ? 2 * sizes.units : rows();
    if (index < 2) return {index + 1, 0, index == 0 ? rows() : early};
    if (options.resets_first) return {2, early, sizes.units};
    return {options.projection ? sizes.projection : -1, 0, sizes.width, sizes.scales};
  }

  // An LSTM's gates are input, forget, candidate and output, in the order of its rows.
  [[nodiscard]] constexpr int forget_gate() const { return options.coupled_gates ? 0 : 1; }
  [[nodiscard]] constexpr int peephole_of(int gate) const {
    return gate == forget_gate() + 2 ? gate - 1 : gate;
  }
};

// The tables of an integer LSTM: one LstmRow for each row of its gates, and its LstmEdges.
struct LstmRow {
  Rescale fresh;
  Rescale recalled;
};

struct LstmEdges {
  Rescale peepholes[4];
  Rescale norms[4];
  std::int32_t least_variances[4];
  Rescale hidden;
  OutputRange<> hidden_range;
  OutputRange<> output_range;
  int cell_whole_bits;
  std::int32_t cell_limit;
  float output_scale;
  float cell_scale;
};

struct IntegerLstmScales {
  const RecurrentLayer<Cell::lstm>* layer;
  const OperandNumbers* numbers;

  [[nodiscard]] constexpr float scale(int index) const {
    return numbers->values(layer->sizes.scales).at<float>(index);
  }
  [[nodiscard]] constexpr float sum_scale(int gate) const {
    return layer->options.layer_norm ? scale(3 + gate) : 0x1p-12F;
  }

  [[nodiscard]] constexpr LstmRow row(int index) const {
    const float sums = sum_scale(index / layer->sizes.units);
    return {Rescale::of(quotient(numbers->input(1).scale_of(index) * numbers->input().scale, sums)),
            Rescale::of(quotient(numbers->input(2).scale_of(index) * numbers->output().scale, sums))};
  }
  [[nodiscard]] constexpr Rescale projected_row(int index) const {
    return Rescale::of(quotient(numbers->input(layer->sizes.projection).scale_of(index) * scale(1),
                                numbers->output().scale));
  }

  [[nodiscard]] constexpr LstmEdges edges() const {
    const Quantization output = numbers->output();
    const float cell = scale(0);
    LstmEdges own{};
    for (int gate = 0; gate < layer->sizes.gates; ++gate) {
      own.peepholes[gate] =
          Rescale::of(quotient(cell * scale(7 + layer->peephole_of(gate)), sum_scale(gate)));
      own.norms[gate] = Rescale::of(double{scale(10 + gate)} * 4096);
      own.least_variances[gate] = static_cast<std::int32_t>(clamp(10000 * scale(10 + gate), 1.0F, 1e9F));
    }
    own.hidden = Rescale::of(static_cast<float>(0x1p-30 / scale(1)));
    own.hidden_range.zero_point = static_cast<std::int32_t>(scale(2));
    own.output_range.zero_point = output.zero_point;
    if (layer->options.projection_clip > 0) {
      const auto limit =
          static_cast<std::int32_t>(min(quotient(layer->options.projection_clip, output.scale), 127.0F));
      if (limit > 0) own.output_range = {output.zero_point, -limit, limit};
    }
    own.cell_whole_bits = 14 + Rescale::of(cell).shift;
    own.cell_limit = static_cast<std::int32_t>(min(quotient(layer->options.cell_clip, cell), 32767.0F));
    own.output_scale = output.scale;
    own.cell_scale = cell;
    return own;
  }
};

template <class P>
concept PlansRows = requires(const P planner) { recurrent_kernel(planner); };

template <Cell Kind>
constexpr void plan_by_rows(const PlansRows auto& planner, const RecurrentOptions<Kind>& options,
                            const StepView& step, auto& plan) {
  const RecurrentLayer<Kind> layer(options, step.input(), step.input(2).shape);
  plan_matrices(planner, step, options.rounding, {layer.matrix(0), layer.matrix(1), layer.matrix(2)}, plan);
  plan.scratch_bytes += 2 * sizeof(float) * layer.spacing();
  plan.state_bytes = layer.state_bytes();
  if constexpr (Kind == Cell::lstm) {
    if (!step.is_quantized()) return;
    plan.packed |= std::uint64_t{1} << layer.sizes.scales;
    plan.quantized_states = options.external_state ? 0 : 2;
    const auto scales = [&](const OperandNumbers& numbers) { return IntegerLstmScales{&layer, &numbers}; };
    plan.add_item("edges", [&](const OperandNumbers& numbers) { return scales(numbers).edges(); });
    plan.add_items("rows", layer.rows(), 100,
                   [&](const OperandNumbers& numbers, int row) { return scales(numbers).row(row); });
    if (!options.projection) return;
    plan.add_items("projected_rows", layer.sizes.width, 60, [&](const OperandNumbers& numbers, int row) {
      return scales(numbers).projected_row(row);
    });
  }
}

template <Cell Kind>
constexpr void plan_step(const PlansRows auto& planner, const RecurrentOptions<Kind>& options,
                         const StepView& step, auto& plan) {
  plan_by_rows(planner, options, step, plan);
}

struct SvdfEdges {
  Rescale to_output;
  OutputRange<> range;
  float memory_scale;
};

// The state is each filter's last results, and the scratch ends in each filter's sum.
constexpr void plan_step(const PlansRows auto& planner, const SvdfOptions& options, const StepView& step,
                         auto& plan) {
  const int filters = step.input(2).shape[0];
  plan_matrices(planner, step, options.rounding, {{1, 0, filters}}, plan);
  plan.scratch_bytes += sizeof(float) * filters;
  plan.state_bytes = step.input().shape[0] * step.input(2).bytes();
  plan.packed |= 0b10000;
  if (!step.is_quantized()) return;
  plan.quantized_states = 1;
  const auto memory_scale = [](const OperandNumbers& numbers) { return numbers.values(4).at<float>(0); };
  plan.add_items("to_memory", filters, 60, [&](const OperandNumbers& numbers, int filter) {
    return Rescale::of(
        quotient(numbers.input().scale * numbers.input(1).scale_of(filter), memory_scale(numbers)));
  });
  if (step.input(4).shape.elements() > 1) {
    plan.add_item("memory_zero", [](const OperandNumbers& numbers) {
      return static_cast<std::int32_t>(numbers.values(4).at<float>(1));
    });
  }
  plan.add_item("edges", [&](const OperandNumbers& numbers) {
    return SvdfEdges{
        Rescale::of(quotient(memory_scale(numbers) * numbers.input(2).scale, numbers.output().scale)),
        OutputRange<>::of(numbers.output(), options.activation), memory_scale(numbers)};
  });
}

}  // namespace ingot::inline INGOT_ISA::detail

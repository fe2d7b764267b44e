// CpuRef's plans for the layers that compute. Other backends build on them.
#pragma once

#include "ingot/layers/add_n.hpp"
#include "ingot/layers/attention.hpp"
#include "ingot/layers/blockwise.hpp"
#include "ingot/layers/detection.hpp"
#include "ingot/layers/dynamic_quantization.hpp"
#include "ingot/layers/indexing.hpp"
#include "ingot/layers/matmul.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/layers/quantized_activation.hpp"
#include "ingot/layers/reduction.hpp"
#include "ingot/layers/resize.hpp"
#include "ingot/layers/softmax.hpp"
#include "ingot/layers/standardize.hpp"
#include "ingot/layers/suppression.hpp"
#include "ingot/layers/volume_convolution.hpp"
#include "ingot/plans/movement.hpp"
#include "ingot/plans/weighted.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The table "edges" of an integer layer that multiplies.
template <class T>
struct ProductEdges {
  std::int32_t input_zero_point;
  std::int32_t weight_zero_point;
  OutputRange<T> range;
};

// What a float layer needs to read quantized weights, for one output channel.
struct WeightScale {
  float scale = 1;
  std::int32_t zero_point = 0;
};

constexpr void add_weight_scales(PlanWriter& plan, int input, int channels) {
  plan.add_items("weight_scales", channels, 16, [&](const OperandNumbers& numbers, int channel) {
    return WeightScale{numbers.input(input).scale_of(channel), numbers.input(input).zero_point};
  });
}

template <class Options>
  requires requires { Options::channel_axis; }
constexpr void plan_step(const ReferencePlanner& /*planner*/, const Options& options, const StepView& step,
                         auto& plan) {
  const WeightedLayer layer{options, &step};
  plan.kernel << "reference";
  if (!step.is_quantized()) {
    if (is_quantized(step.input(1).type)) add_weight_scales(plan, 1, layer.channels());
    return;
  }
  with_narrow_type(step.input().type, [&]<class T>(T) {
    plan.add_item("edges", [&](const OperandNumbers& numbers) {
      return ProductEdges<T>{numbers.input().zero_point, numbers.input(1).zero_point,
                             layer.template range<T>(numbers)};
    });
  });
  plan.add_items("rescales", layer.channels(), 48,
                 [&](const OperandNumbers& numbers, int channel) { return layer.rescale(numbers, channel); });
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const MatMulOptions& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  if (!step.is_quantized()) return;
  with_narrow_type(step.input().type, [&]<class T>(T) {
    plan.add_item("edges", [](const OperandNumbers& numbers) {
      return ProductEdges<T>{
          numbers.input(0).zero_point, numbers.input(1).zero_point, {numbers.output().zero_point}};
    });
  });
  plan.add_item("rescales", [](const OperandNumbers& numbers) {
    return single_scale_rescale(numbers.input(0), numbers.input(1), numbers.output());
  });
}

// The table "entries" gives a chain of 8-bit activations, by the bits of its input.
constexpr void add_activation_entries(const StepView& step, auto& plan) {
  const auto add = [&]<class T>(T) {
    plan.add_items("entries", 256, 300 * step.layer_count, [&](const OperandNumbers& numbers, int bits) {
      auto value = static_cast<T>(bits);
      for (int layer = 0; layer < step.layer_count; ++layer)
        value = activate(step.functions[layer], numbers.input(layer), step.result(numbers, layer), value);
      return value;
    });
  };
  step.input().type == ElementType::qasymm_u8 ? add(std::uint8_t{}) : add(std::int8_t{});
}

// The same, for a conversion of 8-bit values.
constexpr void add_conversion_entries(const ConvertOptions& options, const StepView& step, auto& plan) {
  const auto add = [&]<class From, class To>(From, To) {
    plan.add_items("entries", 256, 300, [&](const OperandNumbers& numbers, int bits) {
      const auto value = static_cast<From>(bits);
      if constexpr (sizeof(To) == 1) {
        if (options.rounding == Rounding::in_float)
          return Conversion<From, To, Rounding::in_float>::of(numbers)(value);
      }
      return Conversion<From, To>::of(numbers)(value);
    });
  };
  const auto add_to = [&](auto to) {
    step.input().type == ElementType::qasymm_u8 ? add(std::uint8_t{}, to) : add(std::int8_t{}, to);
  };
  if (size_of(options.to) < 4)
    with_narrow_type(options.to, add_to);
  else
    is_quantized(options.to) ? add_to(std::int32_t{}) : add_to(float{});
}

constexpr bool has_sigmoid_curve(const UnaryOptions& options) {
  return options.function == Function::sigmoid ||
         (options.function == Function::tanh && !options.has_coefficients());
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const UnaryOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = 1;
  if (!step.is_quantized()) return;
  if (size_of(step.input().type) == 1) {
    add_activation_entries(step, plan);
  } else if (TwoSlopes<std::int16_t>::can_be(options)) {
    plan.add_item("slopes", [&](const OperandNumbers& numbers) {
      return TwoSlopes<std::int16_t>::of(options, numbers.input(), numbers.output());
    });
  } else if (has_sigmoid_curve(options)) {
    plan.add_item("curve", [](const OperandNumbers& numbers) {
      return SigmoidCurve::of(numbers.input().scale, numbers.output().scale);
    });
    plan.add_items("knots", 256, 400,
                   [](const OperandNumbers& /*numbers*/, int i) { return SigmoidCurve::knot(i); });
  } else {
    plan.add_items("knots", knot_count, 900, [&](const OperandNumbers& numbers, int i) {
      return activation_knot(options, numbers.input().scale, numbers.output().scale, i);
    });
  }
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const BinaryOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = gives_bool(options.operation) ? 0 : 0b11;
  plan.can_fail = is_integer(step.input().type) && divides(options.operation);
  if (!step.is_quantized()) return;
  with_narrow_type(step.input().type, [&]<class T>(T) {
    plan.add_item("rescales", [&](const OperandNumbers& numbers) {
      return binary_rescales<T>(options, numbers.input(0), numbers.input(1), numbers.output());
    });
  });
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const AddNOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = ~std::uint64_t{0};
  plan.add_item("rescale", [&](const OperandNumbers& numbers) {
    return TermRescale::of(numbers.input(), numbers.output(),
                           step.input_count + (options.extra_term ? 1 : 0));
  });
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const ConvertOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = 1;
  plan.add_item("scales", &ConversionScales::of);
}

template <Pooling Kind, int Axes>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const PoolOptions<Kind, Axes>& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  if (!step.is_quantized()) return;
  with_narrow_type(step.input().type, [&]<class T>(T) {
    plan.add_item("range", [&](const OperandNumbers& numbers) {
      return OutputRange<T>::of(numbers.output(), options.activation);
    });
  });
  if (options.rescales)
    plan.add_item("rescale", [](const OperandNumbers& numbers) {
      return AverageRescale::of(numbers.input(), numbers.output());
    });
}

template <Reduction Kind>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const ReduceOptions<Kind>& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  if (!step.is_quantized() || options.picks) return;
  const int results = step.output().shape.elements();
  plan.scratch_bytes = results * sizeof(std::int32_t);
  with_narrow_type(step.input().type, [&]<class T>(T) {
    plan.add_item("rescale", [&](const OperandNumbers& numbers) {
      using Own = std::conditional_t<Kind == Reduction::mean, MeanRescale<T>, SumRescale<T>>;
      return Own::of(numbers.input(), numbers.output(), step.input().shape.elements() / results);
    });
  });
}

template <bool Logarithm>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const SoftmaxOptionsOf<Logarithm>& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = 1;
  if (!step.is_quantized()) return;
  if (size_of(step.input().type) == 1) {
    plan.add_items("exponentials", 256, 400, [&](const OperandNumbers& numbers, int below_largest) {
      return softmax_exponential(options.beta, numbers.input().scale, below_largest);
    });
    if constexpr (Logarithm)
      plan.add_item("to_q5", [&](const OperandNumbers& numbers) {
        return softmax_to_q5(options.beta, numbers.input().scale);
      });
    return;
  }
  // As in TFLite: tables of exp(x) from -10 to 0, and of 1 / (1 + x) from 0 to 1.
  plan.add_items("exponentials", knot_count, 400, [](const OperandNumbers& /*numbers*/, int i) {
    return knot_of([](float x) { return static_cast<float>(exp(x)); }, -10, 0, 32768, i);
  });
  plan.add_items("reciprocals", knot_count, 100, [](const OperandNumbers& /*numbers*/, int i) {
    return knot_of([](float x) { return 1 / (1 + x); }, 0, 1, 32768, i);
  });
  plan.add_item("to_table", [&](const OperandNumbers& numbers) {
    return Rescale::of(double{product(numbers.input().scale, options.beta)} / (10.0 / 65535));
  });
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const L2NormOptions& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = 1;
  if (!step.is_quantized()) return;
  plan.add_items("zero_points", 2, 1, [](const OperandNumbers& numbers, int of_output) {
    return (of_output != 0 ? numbers.output() : numbers.input()).zero_point;
  });
}

// The scratch holds one query's scores.
constexpr void plan_step(const ReferencePlanner& /*planner*/, const AttentionOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.scratch_bytes = sizeof(float) * options.key(step.inputs, step.input_count).keys;
}

// The scratch holds a heap of boxes, and the corners of those that were picked.
constexpr void plan_step(const ReferencePlanner& /*planner*/, const SuppressionOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  plan.scratch_bytes = sizeof(float) * (step.input(1).shape[2] + std::size_t{4} * options.most_per_class);
}

// Detection keeps a heap of all anchors, the boxes that it has accepted, and its best candidates.
constexpr int most_kept_boxes(const DetectionOptions& options, int anchors) {
  return min(anchors, options.per_class ? options.detections_per_class : options.max_detections);
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const DetectionOptions& options,
                         const StepView& step, auto& plan) {
  const int anchors = step.input(2).shape[0];
  plan.kernel << "reference";
  const std::size_t ranked_bytes = size_of(step.input(1).type) == 1 && anchors <= UINT16_MAX ? 4 : 8;
  plan.scratch_bytes =
      ranked_bytes * anchors + sizeof(float) * (std::size_t{3} * (options.max_detections + 1) +
                                                std::size_t{4} * most_kept_boxes(options, anchors));
  plan.add_items("scales", 3, 1, [](const OperandNumbers& numbers, int input) {
    return WeightScale{numbers.input(input).scale, numbers.input(input).zero_point};
  });
  if (!is_quantized(step.input(1).type)) return;
  plan.add_item("least_score", [&](const OperandNumbers& numbers) {
    std::int32_t least = INT8_MIN;
    while (least <= UINT8_MAX && numbers.input(1).dequantize(least) < options.score_threshold) ++least;
    return least;
  });
}

template <OneOf<LayerNormOptions, BatchNormOptions, CumSumOptions, Select> Options>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const Options& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "reference";
  plan.in_place = std::is_same_v<Options, Select> ? 0b110 : 1;
}

template <OneOf<NormalizationOptions, ArgOptions<true>, ArgOptions<false>, TopKOptions,
                ResizeOptions<Interpolation::bilinear>, ShapeOf, RankOf, BlockwiseOptions,
                DynamicQuantizationOptions>
              Options>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const Options& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "reference";
}

}  // namespace ingot::inline INGOT_ISA::detail

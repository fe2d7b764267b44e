// The CpuEigen backend: the float matrix layers on fixed-size Eigen matrices. It needs Eigen 3.4, and uses
// nothing but the public interface of a backend.
#pragma once

#include "ingot/backends/recurrent_step.hpp"
#include "ingot/eigen.hpp"
#include "ingot/layers/fully_connected.hpp"
#include "ingot/layers/matmul.hpp"

namespace ingot::inline INGOT_ISA {

struct CpuEigen {
  static constexpr const char* name = "CpuEigen";

  // Eigen's blocked product may allocate, so these workloads go a row at a time.
  template <int Rows, int Columns, bool Transposed>
  static void multiply_row(const auto& row, const float* matrix, float* output) {
    if constexpr (Transposed)
      as_matrix<1, Columns>(output).noalias() = row * as_matrix<Columns, Rows>(matrix).transpose();
    else
      as_matrix<1, Columns>(output).noalias() = row * as_matrix<Rows, Columns>(matrix);
  }

  static constexpr Status all_float(const NodeView& node) {
    for (int i = 0; i < node.inputs.count; ++i) {
      if (node.inputs[i].type != ElementType::float32) return "it takes only float";
    }
    return {};
  }
};

template <FullyConnectedOptions Options>
struct Implementation<CpuEigen, FullyConnected<Options>> {
  static constexpr Status claim(const NodeView& node) { return CpuEigen::all_float(node); }

  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "eigen";
    static constexpr int units = S::input(1).shape[0];
    static constexpr int depth = S::input(1).shape[1];

    static void run(const auto& arguments) {
      for (int row = 0; row < S::input().shape.elements() / depth; ++row) {
        float* output = arguments.output() + row * units;
        CpuEigen::multiply_row<depth, units, true>(as_matrix<1, depth>(arguments.input() + row * depth),
                                                   arguments.template input<1>(), output);
        auto sums = as_array<units>(output);
        if constexpr (S::input_count > 2) sums += as_array<units>(arguments.template input<2>());
        constexpr auto limits = UnaryOptions{.bounds = Options.activation}.limits();
        if constexpr (limits.has_low()) sums = sums.max(limits.low);
        if constexpr (limits.has_high()) sums = sums.min(limits.high);
      }
    }
  };
};

template <MatMulOptions Options>
struct Implementation<CpuEigen, MatMul<Options>> {
  static constexpr Status claim(const NodeView& node) { return CpuEigen::all_float(node); }

  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "eigen";
    static constexpr auto sizes = Options.product(S::input(0).shape, S::input(1).shape);
    static constexpr std::size_t scratch_bytes = sizeof(float) * sizes.depth;

    static void run(const auto& arguments) {
      float* output = arguments.output();
      auto left = as_matrix<1, sizes.depth>(reinterpret_cast<float*>(arguments.scratch));
      for (int item = 0; item < sizes.batch.elements(); ++item) {
        for (int row = 0; row < sizes.rows; ++row, output += sizes.columns) {
          for (int k = 0; k < sizes.depth; ++k)
            left(k) = arguments.input()[sizes.a_start(item) + sizes.in_a(row, k)];
          CpuEigen::multiply_row<sizes.depth, sizes.columns, Options.transpose_b>(
              left, arguments.template input<1>() + sizes.b_start(item), output);
        }
      }
    }
  };
};

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Implementation<CpuEigen, Recurrent<Kind, Options>> {
  static constexpr Status claim(const NodeView& node) {
    if (Options.coupled_gates || Options.peephole || Options.layer_norm || Options.projection ||
        Options.cell_clip > 0 || Options.resets_first || Options.activation.function != Function::tanh ||
        Options.activation.has_coefficients() || Options.rounding != InputRounding::none)
      return "it has kernels only for the plain cells";
    if (!node.is_constant(1) || !node.is_constant(2)) return "the weights must be Constant nodes";
    return CpuEigen::all_float(node);
  }

  template <class S>
  struct For : RecurrentWorkload<S> {
    static constexpr const char* kernel = "eigen";
    static constexpr int units = For::sizes.units;
    static constexpr int rows = For::sizes.gates * units;
    static constexpr std::size_t scratch_bytes = 2 * sizeof(float) * rows;

    // Stored by columns, a matrix multiplies a vector without sums across lanes.
    static constexpr float by_columns(const Values& matrix, int columns, int index) {
      return matrix.at<float>(index % rows * columns + index / rows);
    }
    static constexpr float weight(const OperandNumbers& numbers, int index) {
      return by_columns(numbers.values(1), For::sizes.depth, index);
    }
    static constexpr float recurrent_weight(const OperandNumbers& numbers, int index) {
      return by_columns(numbers.values(2), units, index);
    }
    using Tables =
        std::tuple<Table<&weight, rows * For::sizes.depth, 24>, Table<&recurrent_weight, rows * units, 24>>;
    static constexpr std::uint64_t packed = 0b110;

    static void run(const auto& arguments) {
      constexpr int depth = For::sizes.depth;
      auto* fresh = reinterpret_cast<float*>(arguments.scratch);
      float* recalled = fresh + rows;
      const float* bias = arguments.template input<3>();
      const auto gate = [](auto* sums, int index) { return as_array<units>(sums + index * units); };
      For::each_step(arguments, [&](const float* input, float* hidden, [[maybe_unused]] float* cell) {
        CpuEigen::multiply_row<depth, rows, false>(as_matrix<1, depth>(input), arguments.template table<0>(),
                                                   fresh);
        CpuEigen::multiply_row<units, rows, false>(as_matrix<1, units>(hidden), arguments.template table<1>(),
                                                   recalled);
        as_array<rows>(fresh) += as_array<rows>(bias);
        const auto sum = [&](int index) { return gate(fresh, index) + gate(recalled, index); };
        if constexpr (Kind == Cell::lstm) {
          gate(cell, 0) = sum(1).logistic() * gate(cell, 0) + sum(0).logistic() * sum(2).tanh();
          gate(hidden, 0) = sum(3).logistic() * gate(cell, 0).tanh();
        } else if constexpr (Kind == Cell::gru) {
          gate(fresh, 2) = (gate(fresh, 2) + sum(1).logistic() * (gate(recalled, 2) + gate(bias, 3))).tanh();
          gate(hidden, 0) = gate(fresh, 2) + sum(0).logistic() * (gate(hidden, 0) - gate(fresh, 2));
        } else {
          gate(hidden, 0) = sum(0).tanh();
        }
      });
    }
  };
};

}  // namespace ingot::inline INGOT_ISA

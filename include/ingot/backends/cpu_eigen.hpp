// The CpuEigen backend: the float matrix layers on fixed-size Eigen matrices. It needs Eigen 3.4.
#pragma once

#include "ingot/backends/planned.hpp"
#include "ingot/backends/recurrent/step.hpp"
#include "ingot/eigen.hpp"
#include "ingot/plans/cpu_eigen.hpp"

namespace ingot::inline INGOT_ISA {

struct CpuEigen {
  static constexpr const char* name = "CpuEigen";
  static constexpr int packing_version = detail::EigenPlanner::packing_version;

  // Eigen's blocked product may allocate, so these workloads go a row at a time.
  template <int Rows, int Columns, bool Transposed>
  static void multiply_row(const auto& row, const float* matrix, float* output) {
    if constexpr (Transposed)
      as_matrix<1, Columns>(output).noalias() = row * as_matrix<Columns, Rows>(matrix).transpose();
    else
      as_matrix<1, Columns>(output).noalias() = row * as_matrix<Rows, Columns>(matrix);
  }
};

template <FullyConnectedOptions Options>
struct Implementation<CpuEigen, FullyConnected<Options>>
    : detail::Claims<detail::EigenPlanner, FullyConnected<Options>> {
  template <class S>
  struct For : detail::Planned<detail::EigenPlanner, S> {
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
struct Implementation<CpuEigen, MatMul<Options>> : detail::Claims<detail::EigenPlanner, MatMul<Options>> {
  template <class S>
  struct For : detail::Planned<detail::EigenPlanner, S> {
    static constexpr auto sizes = Options.product(S::input(0).shape, S::input(1).shape);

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
struct Implementation<CpuEigen, Recurrent<Kind, Options>>
    : detail::Claims<detail::EigenPlanner, Recurrent<Kind, Options>> {
  template <class S>
  struct For : RecurrentWorkload<S, detail::Planned<detail::EigenPlanner, S>> {
    static constexpr int units = For::sizes.units;
    static constexpr int rows = For::sizes.gates * units;

    static void run(const auto& arguments) {
      constexpr int depth = For::sizes.depth;
      auto* fresh = reinterpret_cast<float*>(arguments.scratch);
      float* recalled = fresh + rows;
      const float* bias = arguments.template input<3>();
      const auto gate = [](auto* sums, int index) { return as_array<units>(sums + index * units); };
      For::each_step(arguments, [&](const float* input, float* hidden, [[maybe_unused]] float* cell) {
        CpuEigen::multiply_row<depth, rows, false>(as_matrix<1, depth>(input),
                                                   detail::table<"weights", float>(arguments), fresh);
        CpuEigen::multiply_row<units, rows, false>(
            as_matrix<1, units>(hidden), detail::table<"recurrent_weights", float>(arguments), recalled);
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
